"""What the filters share whose window is the same at every pixel."""

from typing import Any

import numpy as np

from .._arrays.borders import BORDER_TAGS, fill_lanes
from .._arrays.images import Array
from .._arrays.spec import ImageSpec, Region, Size
from .._arrays.view import View, copied
from .._kernels.common.pixels import Border as BorderTag
from .._kernels.common.pixels import has_packed_rows
from .._options import Border
from .plan import Effect, Plan


class WindowPlan(Plan):
    """The window is anchored at `size // 2`.

    For a region, kernels take the part that it needs for an image. That gives the bits of a whole
    run, since taps leave the part only where they leave the whole.
    """

    effect = Effect.BLENDS

    def __init__(self, source: ImageSpec, size: Size, border: Border, value: object = None) -> None:
        self.paints = border == "constant"
        self.source, self.output = source, source.resized(*source.size, self.paints)
        self._size, self._border = size, border
        # A value that no tap reads is checked all the same.
        self._fill = fill_lanes(value, source) if self.paints or value else None

    def needs(self, region: Region) -> Region:
        axes = zip((region.rows, region.columns), self._size, self.source.size, strict=True)
        return Region.of(*(pixels_read(span, k // 2, n, self._border) for span, k, n in axes))

    def _placing(self, region: Region | None) -> tuple[Size, BorderTag, Array | None]:
        """Where the region lies in what it needs, and what lies beyond."""
        given = region and self.needs(region)
        origin = (region.top - given.top, region.left - given.left) if region and given else (0, 0)
        return origin, BORDER_TAGS[self._border], self._fill


def pixels_read(span: tuple[int, int], halo: int, n: int, border: str) -> tuple[int, int]:
    """The least span of an axis of `n` that holds what `span` and its halo show."""
    start, end = span[0] - halo, span[1] + halo
    if border == "wrap" and (start < 0 or end > n):
        return 0, n
    if border in ("reflect", "reflect_101"):
        skipped = border == "reflect_101"
        start, end = min(start, 2 * n - skipped - end), max(end, skipped - start)
    return max(start, 0), min(end, n)


def packed(view: View, dtype: np.dtype[Any]) -> View:
    """`view`, or a copy if need be, with packed rows of `dtype`."""
    if view.array.dtype == dtype and has_packed_rows(view):
        return view
    return View(copied(view.array, dtype), view.layout, None)
