"""A PDF or a TIFF of any number of pages, of which only a few are held at a time."""

import os
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any, NamedTuple

import numpy as np

from .._arrays.spec import Region, Size
from .._files.codecs.base import Part
from .._files.encode import has_location, prepared, within_budget
from .._files.encoding import Encoding
from .._files.errors import Notify, codec_errors
from .._files.formats import PDF, Format
from .._files.picture import Picture
from .._files.ranges import OnDisk
from .._files.raw_arrays import RawArray, bytes_of, write_at
from .._runtime.pieces import in_order
from .job import Made


class _Waiting(NamedTuple):
    """A page whose pixels are in the temporary file."""

    model: Picture
    stored: RawArray

    def part(self, file: OnDisk, region: Region) -> Part:
        spans, mask = (region.rows, region.columns, (0, self.stored.shape[2])), self.model.mask
        return self.stored.read(file, spans), None if mask is None else mask[region.slices]

    def picture(self, file: OnDisk) -> Picture:
        height, width, _ = self.stored.shape
        return replace(self.model, pixels=self.part(file, Region(0, 0, width, height))[0])


class Binder:
    """A PDF's pages are compressed at once. Others wait on disk, as all must be known first."""

    def __init__(self, format: Format, encoding: Encoding) -> None:
        self._format, self._encoding = format, encoding.with_default(format.quality)
        self._waits = format != PDF or encoding.max_bytes is not None
        self._lock, self._end, self._has_location = Lock(), 0, False
        self._spool = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def kept(self, pictures: Iterable[Picture], notify: Notify) -> list[Any]:
        """Several threads may call it."""
        pages = []
        for picture in pictures:
            if picture.metadata.delays:
                notify(f"{self._format.label} holds no animation, so its delays were left out")
                picture = replace(picture, metadata=replace(picture.metadata, delays=None))
            [page] = prepared([picture], self._format, self._encoding, notify)
            self._has_location |= has_location([page], self._encoding)
            pages.append(self._put(page) if self._waits else _sheet(page, self._encoding, notify))
        return pages

    def _put(self, page: Picture) -> _Waiting:
        pixels = np.ascontiguousarray(page.pixels)
        with self._lock:
            offset, self._end = self._end, self._end + pixels.nbytes
        write_at(self._spool.fileno(), bytes_of(pixels), offset)
        model = replace(page, pixels=np.broadcast_to(pixels[:1, :1].copy(), pixels.shape))
        return _Waiting(model, RawArray(pixels.shape, pixels.dtype, offset))

    def made(self, pages: Sequence[Any], size: Size, notices: list[str]) -> Made:
        codec, spool, notify = self._format.codec(), OnDisk(self._spool), notices.append

        def as_pdf(encoding: Encoding) -> bytes:
            def sheet(page: _Waiting) -> object:
                return _sheet(page.picture(spool), encoding, notify)

            return bytes(codec.bound(in_order(sheet, pages) if self._waits else pages))

        def as_tiff(file: IO[bytes], encoding: Encoding = self._encoding) -> None:
            parts = [codec.Page(page.model, partial(page.part, spool)) for page in pages]
            folder = os.path.dirname(file.name) or "." if isinstance(file.name, str) else None
            codec.write(codec.Sink(file.fileno()), parts, encoding, notify, folder)

        def as_held_tiff(encoding: Encoding) -> bytes:
            with TemporaryFile() as file:
                as_tiff(file, encoding)
                file.seek(0)
                return file.read()

        if self._format != PDF and not self._encoding.seeks_tiff_quality:
            return Made((), *size, notices, self._has_location, as_tiff)
        coded = as_pdf if self._format == PDF else as_held_tiff
        data = within_budget(coded, self._format, self._encoding, notify)
        return Made((data,), *size, notices, self._has_location)


def _sheet(page: Picture, encoding: Encoding, notify: Notify) -> object:
    with codec_errors("the PDF encoder failed"):
        return PDF.codec().sheet_of(page, encoding, notify)
