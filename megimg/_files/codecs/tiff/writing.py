"""Writing a TIFF, a block at a time.

tifffile lays out the directories, with empty segments. They come first, and a pyramid's smallest
level follows them, as in a cloud-optimised GeoTIFF. The segments are compressed on all cores, and
their places are filled in at the end.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import IO, NamedTuple

import numpy as np

from ...._arrays.spec import Region
from ...._runtime.pieces import in_order
from ...encoding import Encoding
from ...errors import Notify
from ...picture import Picture
from ...ranges import OnDisk
from ...raw_arrays import RawArray, bytes_of
from ..base import Part
from . import directories
from .directories import Planned
from .segments import Coding, Data, Sink


class Page(NamedTuple):
    model: Picture
    """Its pixels have the page's shape and type, and need not be its values."""
    read: Callable[[Region], Part]
    start: Callable[[], None] = lambda: None
    """It is called before any part is read."""


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    def page_of(frame: Picture) -> Page:
        mask = frame.mask
        return Page(
            frame, lambda r: (frame.pixels[r.slices], None if mask is None else mask[r.slices])
        )

    write(sink := Sink(None), [*map(page_of, frames)], encoding, notify, None)
    return sink.joined()


def write(
    sink: Sink, pages: Sequence[Page], encoding: Encoding, notify: Notify, folder: str | None
) -> None:
    """A pyramid's levels wait in temporary files in `folder`."""
    head, planned = directories.laid_out([page.model for page in pages], encoding, notify)
    sink.reserve(len(head))
    for page, levels in zip(pages, planned, strict=True):
        page.start()
        if len(levels) == 1:
            _write_level(sink, levels[0], page.read, None)
        else:
            _write_pyramid(sink, page, levels, folder)
    for level in (part for levels in planned for parts in levels for part in parts):
        level.fill_in(head)
    sink.put(bytes(head), 0)


def _write_level(
    sink: Sink,
    level: Sequence[Planned],
    read: Callable[[Region], Part],
    also: Callable[[Region, Part], None] | None,
) -> None:
    """The directories of its pixels and of any mask."""
    for planned in level:
        if planned.coding.compression == "none":  # so each thread can write its own
            planned.lengths[:] = planned.coding.raw_lengths()
            starts = planned.lengths.cumsum() - planned.lengths
            planned.offsets[:] = sink.reserve_much(int(planned.lengths.sum())) + starts

    def code(block: Region) -> list[tuple[Planned, int, Data]]:
        pixels, mask = part = read(block)
        if also:
            also(block, part)
        made = []
        for planned, values in zip(
            level, (pixels, None if mask is None else ~mask[..., :1]), strict=False
        ):
            coding, shown = planned.coding, planned.stored(values, block, mask)
            for index, segments in coding.rows_of(block, shown):
                if coding.compression == "none":
                    sink.put(bytes_of(coding.packed(segments)), int(planned.offsets[index]))
                else:
                    made += [
                        (planned, index + i, coding.compressed(s)) for i, s in enumerate(segments)
                    ]
        return made

    for made in in_order(code, level[0].coding.blocks()):
        start = sink.end
        for planned, index, data in made:
            planned.offsets[index], planned.lengths[index] = sink.reserve(len(data)), len(data)
        if made:
            sink.put(b"".join(data for _, _, data in made), start)


def _write_pyramid(
    sink: Sink, page: Page, levels: Sequence[Sequence[Planned]], folder: str | None
) -> None:
    from tempfile import TemporaryFile

    with ExitStack() as files:
        spool, read = files.enter_context(TemporaryFile(dir=folder)), page.read
        waiting = Sink(spool.fileno())
        for level, following in zip(levels, [*levels[1:], None], strict=True):
            half = following and _Half(
                page.model, following[0].coding, files.enter_context(TemporaryFile(dir=folder))
            )
            _write_level(waiting, level, read, half.put if half else None)
            read = half.reader() if half else read
        stored = OnDisk(spool)
        for level in reversed(levels):
            for planned in level:
                for index, (offset, length) in enumerate(
                    zip(planned.offsets.tolist(), planned.lengths.tolist(), strict=True)
                ):
                    planned.offsets[index] = place = sink.reserve(length)
                    sink.put(stored[offset : offset + length], place)


class _Half:
    """The next level of a pyramid, in a temporary file."""

    def __init__(self, model: Picture, coding: Coding, file: IO[bytes]) -> None:
        self._model, self._file, shape = model, file, (*coding.size, model.pixels.shape[2])
        self._values = RawArray(shape, model.pixels.dtype, 0)
        length = int(np.prod(shape)) * model.pixels.itemsize
        self._mask = (
            None if model.mask is None else RawArray((*coding.size, 1), np.dtype(bool), length)
        )

    def put(self, block: Region, part: Part) -> None:
        pixels, mask = halved(replace(self._model, pixels=part[0], mask=part[1]))
        top, left = block.top // 2, block.left // 2
        spans = (top, top + len(pixels)), (left, left + pixels.shape[1])
        self._values.write(self._file.fileno(), (*spans, (0, pixels.shape[2])), pixels)
        if self._mask and mask is not None:
            self._mask.write(self._file.fileno(), (*spans, (0, 1)), mask[..., :1])

    def reader(self) -> Callable[[Region], Part]:
        stored, values, mask = OnDisk(self._file), self._values, self._mask

        def read(region: Region) -> Part:
            spans = region.rows, region.columns
            pixels = values.read(stored, (*spans, (0, values.shape[2])))
            return pixels, mask.read(stored, (*spans, (0, 1))) if mask else None

        return read


def halved(picture: Picture) -> Part:
    """The mean of each 2x2, weighed by alpha and without missing samples; or of labels, one."""
    from ...._ops.functions import pad, resize

    pixels, mask, nodata = picture.pixels, picture.mask, picture.nodata
    if picture.metadata._colormap or (pixels.dtype.kind in "iu" and pixels.itemsize > 4):
        return pixels[::2, ::2], None if mask is None else mask[::2, ::2]
    values = (
        pixels if mask is None else np.ma.MaskedArray(pixels, np.broadcast_to(mask, pixels.shape))
    )
    if len(pixels) % 2 or pixels.shape[1] % 2:
        margins = (0, len(pixels) % 2), (0, pixels.shape[1] % 2)
        values = pad(values, margins, border="replicate", layout="HWC")
    is_weighed = picture.channels in ("LA", "RGBA") and mask is None and nodata is None
    half = resize(
        values, scale=0.5, interpolation="area", premultiply=is_weighed, nodata=nodata, layout="HWC"
    )
    return np.asarray(half), None if mask is None else np.ma.getmaskarray(half)[..., :1]
