"""A job whose input or result is too large to hold: it is read, made and written a part at a time.

The notices, the metadata and the pixels are those of a whole run.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple

import numpy as np

from .._arrays.canvas import BAND_BYTES, Canvas, bands_of
from .._arrays.images import Array
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View
from .._engine.pictures import foreseen_spec, spec_of, view_of
from .._files import convert, numbers
from .._files.canvases import spans_of
from .._files.codecs.base import Part
from .._files.decode import Decoder
from .._files.disk import set_aside
from .._files.encode import storable
from .._files.encoding import Encoding
from .._files.errors import Notify, file_errors
from .._files.formats import TIFF
from .._files.metadata import Metadata
from .._files.npy import npy_header
from .._files.picture import Picture
from .._files.raw_arrays import RawArray, write_at
from .._plans.chain import Chain
from .._plans.plan import Effect
from .._runtime.pieces import in_order

Write = Callable[[IO[bytes]], None]
"""It fills an empty file."""


class PageCanvas(Canvas):
    """A TIFF's page, upright."""

    def __init__(self, decoder: Decoder, index: int, source: object, notify: Notify) -> None:
        self._decoder, self._index, self._source, self._notify = decoder, index, source, notify
        size, self.metadata = decoder.form(index, True, notify)
        spec = foreseen_spec(replace(decoder.header(index), metadata=self.metadata))
        self.spec = spec._replace(shape=(*size, spec.channels))

    def read(self, region: Region) -> View:
        with file_errors("read", self._source):
            return view_of(self._decoder.part(self._index, region, self._notify))

    def learn(self, chain: Chain) -> None:
        """Settle what its spec says of all its values, if the steps may depend on that."""
        if chain.effect is Effect.MOVES and not chain.paints:
            return
        spec = self.spec
        if spec.has_alpha and spec.is_opaque:
            parts = (Picture(band.array, self.metadata) for _, band in self.bands())
            self.spec = spec = spec._replace(is_opaque=all(part.is_opaque for part in parts))
        may_matter = chain.paints or any(plan.effect is Effect.MAPS for plan in chain.plans)
        if spec.dtype.kind == "f" and not spec.is_data and may_matter:
            least, greatest = math.nan, math.nan
            for _, band in self.bands():
                least = np.fmin(least, np.fmin.reduce(band.array, axis=None))
                greatest = np.fmax(greatest, np.fmax.reduce(band.array, axis=None))
                if greatest > 1.5:
                    break
            probe = np.array([[[least] * spec.channels, [greatest] * spec.channels]])
            self.spec = spec._replace(is_data=spec_of(Picture(probe, self.metadata)).is_data)


class Result(NamedTuple):
    """One page or array, before any of it is made."""

    spec: ImageSpec
    metadata: Metadata
    canvas: Callable[[], Canvas]
    """It makes the surveys that steps need."""
    finish: Callable[[Array], None]
    """What is done to each part of the pixels."""

    def picture(self, canvas: Canvas, region: Region) -> Picture:
        view = canvas.read(region)
        self.finish(view.array)
        pixels, mask = (None if own is None else own.planes()[0, 0] for own in (view, view.mask))
        assert pixels is not None
        return Picture(pixels, self.metadata, mask=None if mask is None else mask.view(bool))

    def model(self) -> Picture:
        """One pixel of its kind."""
        pixel = np.zeros((1, 1, self.spec.channels), self.spec.dtype.name)
        mask = np.ones(pixel.shape, bool) if self.spec.is_masked else None
        return Picture(pixel, self.metadata, mask=mask)


def gather(canvas: Canvas, whole: View, work: int) -> None:
    """Fill a view with all of it. The more bytes the `work` reads, the more pieces it takes."""
    height, width = canvas.spec.size
    rows = min(bands_of(canvas.spec)[0].bottom, max(height // max(work // (4 * BAND_BYTES), 1), 32))

    def fill(top: int) -> None:
        band = Region(0, top, width, min(top + rows, height))
        made, place = canvas.read(band), whole.part(*band.slices)
        place.array[...] = made.array
        if place.mask and made.mask:
            place.mask.array[...] = made.mask.array

    deque(in_order(fill, range(0, height, rows)), 0)


def tiff_writer(
    results: Sequence[Result], encoding: Encoding, notify: Notify
) -> tuple[Write, bool]:
    """With whether the file will hold a position."""
    from .._files.codecs import tiff

    models = []
    for result in results:
        TIFF.check_size(*result.spec.size)
        models.append(storable(result.model(), result.spec.size, encoding, notify))

    def page_of(result: Result, model: Picture, made: list[Canvas]) -> tiff.Page:
        def read(region: Region) -> Part:
            part = convert.finished(result.picture(made[0], region), encoding, notify)
            if model.mask is None or part.mask is None:
                return numbers.with_one_marking(part, notify).pixels, None
            return part.pixels, np.asarray(part.mask.any(axis=2, keepdims=True))

        def start() -> None:
            made[:] = [result.canvas()]

        return tiff.Page(model, read, start)

    def write(file: IO[bytes]) -> None:
        made: list[Canvas] = []  # Only one page's tables are kept at a time.
        pages = [page_of(*pair, made) for pair in zip(results, models, strict=True)]
        folder = os.path.dirname(file.name) or "." if isinstance(file.name, str) else None
        tiff.write(tiff.Sink(file.fileno()), pages, encoding, notify, folder)

    return write, encoding.keep_location and any(m.metadata.has_location for m in models)


def npy_writer(
    results: Sequence[Result], spec: ImageSpec, arranged: Callable[[View], Array]
) -> Write:
    """The results are the images of an array of this spec, or the one is all of it."""
    header = npy_header(spec.shape, spec.dtype)
    array = RawArray(spec.shape, spec.dtype, len(header))

    def put(file: IO[bytes], number: int, canvas: Canvas, band: Region) -> None:
        view, spans = canvas.read(band), spans_of(spec, band)
        results[number].finish(view.array)
        if len(results) > 1:
            spans[spec.layout.axes[0]] = number, number + 1
        array.write(file.fileno(), spans, arranged(view))

    def write(file: IO[bytes]) -> None:
        write_at(file.fileno(), header, 0)
        set_aside(file.fileno(), len(header), math.prod(spec.shape) * spec.dtype.itemsize)
        for number, result in enumerate(results):
            deque(in_order(partial(put, file, number, result.canvas()), bands_of(result.spec)), 0)

    return write
