"""An image whose pixels are had a part at a time, from wherever they are."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

from .layouts import PLANES
from .spec import ImageSpec, Region
from .view import View

BAND_BYTES = 1 << 22


class Canvas(ABC):
    spec: ImageSpec

    @abstractmethod
    def read(self, region: Region) -> View:
        """Several threads may call it at once. The pixels must not be changed."""

    def bands(self) -> Iterator[tuple[Region, View]]:
        """All of it, as whole rows from the top down."""
        for region in bands_of(self.spec):
            yield region, self.read(region)


class Held(Canvas):
    """One that is in memory."""

    def __init__(self, view: View, spec: ImageSpec) -> None:
        self._view, self.spec = view, spec

    def read(self, region: Region) -> View:
        return self._view if region == self.spec.whole else self._view.part(*region.slices)

    def bands(self) -> Iterator[tuple[Region, View]]:
        yield self.spec.whole, self._view


class OneOfBatch(Canvas):
    def __init__(self, batch: Canvas, number: int) -> None:
        self._batch, self._images = batch, slice(number, number + 1)
        self.spec = batch.spec._replace(shape=(1, *batch.spec.extents[1:]), layout=PLANES)

    def read(self, region: Region) -> View:
        return as_planes(self._batch.read(region), self._images)

    def bands(self) -> Iterator[tuple[Region, View]]:
        return ((region, as_planes(view, self._images)) for region, view in self._batch.bands())


def images_of(batch: Canvas) -> list[Canvas]:
    """None of their views is folded."""
    if batch.spec.batch == 1 and batch.spec.layout.name != "CHWN4":
        return [batch]
    return [OneOfBatch(batch, number) for number in range(batch.spec.batch)]


def as_planes(view: View, images: slice = slice(None)) -> View:
    other = View(view.planes()[images], PLANES, None)
    other.mask = view.mask and as_planes(view.mask, images)
    return other


def pixel_bytes(spec: ImageSpec) -> int:
    """Of one place in all the images of a batch."""
    return math.prod(spec.shape) // math.prod(spec.size) * (spec.dtype.itemsize + spec.is_masked)


def bands_of(spec: ImageSpec, multiple: int = 1) -> list[Region]:
    height, width = spec.size
    rows = max(BAND_BYTES // (width * pixel_bytes(spec)) // multiple, 1) * multiple
    return [Region(0, top, width, min(top + rows, height)) for top in range(0, height, rows)]
