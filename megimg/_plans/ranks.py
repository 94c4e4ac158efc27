"""Filters that choose one of a window's values: medians, maxima and minima."""

import math
from typing import Any

import numpy as np

from .._arrays.dtypes import range_of
from .._arrays.images import Array
from .._arrays.spec import ImageSpec, Region, Size
from .._arrays.view import View, blank
from .._kernels.common.pixels import Sample
from .._options import Border
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .plan import Effect
from .window import WindowPlan, packed


class _RankPlan(WindowPlan):
    """The kernels compare four dtypes. The others are converted to one that holds them."""

    effect, is_linear = Effect.SELECTS, False
    _may_find_nothing = False
    """Whether a window may hold no pixel. It then gets the end of the dtype's range."""

    def __init__(self, source: ImageSpec, size: Size, border: Border, value: object = None) -> None:
        if source.dtype.kind == "c" or source.dtype.itemsize > 8:
            raise TypeError(f"image must hold real numbers of up to 64 bits, got {source.dtype}")
        super().__init__(source, size, border, value)
        self._dtype: np.dtype[Any] = np.dtype(
            np.uint8
            if source.sample is Sample.U8 or source.dtype.kind == "b"
            else np.uint16
            if source.sample is Sample.U16
            else np.float32
            if source.sample <= Sample.F32
            else np.float64
        )

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        dtype = src.array.dtype
        if dtype.kind == "b":
            src, dst = (View(view.array.view(np.uint8), view.layout, None) for view in (src, dst))
        elif (
            src.sample is Sample.OPAQUE and max(int(src.array.max()), -int(src.array.min())) > 2**53
        ):
            raise ValueError(f"an image of {dtype} must hold values that float64 can hold exactly")
        is_direct = dst.array.dtype == self._dtype
        made = dst if is_direct else blank(dst.spec._replace(dtype=self._dtype))
        route = self._choose(packed(src, self._dtype), made, region)
        if dtype.kind in "biu" and self._may_find_nothing:
            low, high = range_of(dtype)
            made.array.clip(max(low, -(2**53)), min(high, 2**53), out=made.array)
        if not is_direct:
            dst.array[...] = made.array
        return route

    def _choose(self, src: View, dst: View, region: Region | None) -> object:
        raise NotImplementedError


class MedianPlan(_RankPlan):
    neutral = math.nan

    def __init__(
        self, source: ImageSpec, size: Size, border: Border, value: object, skips_nan: bool = False
    ) -> None:
        super().__init__(source, size, border, value)
        self._skips_nan = skips_nan

    def _choose(self, src: View, dst: View, region: Region | None) -> str:
        rest = self._size, self._skips_nan, get_num_threads()
        route: str = kernels.rank.median(src, dst, *self._placing(region), *rest)
        return route


Footprint = Size | Array
"""The size of a rectangle, or bools."""


class ExtremePlan(_RankPlan):
    def __init__(
        self, source: ImageSpec, footprint: Footprint, is_max: bool, is_mirrored: bool = False
    ) -> None:
        """A footprint that `is_mirrored` is so about its anchor."""
        size = footprint if isinstance(footprint, tuple) else footprint.shape
        # What reaches past the far side of the image is never used.
        (up, down), (left, right) = (
            (min(k // 2, n - 1), min((k - 1) // 2, n - 1))
            for k, n in zip(size, source.size, strict=True)
        )
        mask = None
        if not isinstance(footprint, tuple):
            y, x = size[0] // 2, size[1] // 2
            mask = footprint[y - up : y + down + 1, x - left : x + right + 1]
        if is_mirrored:
            up, down, left, right = down, up, right, left
            mask = None if mask is None else mask[::-1, ::-1]
        super().__init__(source, (2 * max(up, down) + 1, 2 * max(left, right) + 1), "replicate")
        self._reach, self._is_max = (up, down, left, right), is_max
        self._mask = None if mask is None or mask.all() else mask
        self._runs = None if self._mask is None else _runs_of(self._mask, up, left)
        self._may_find_nothing = self._mask is not None and not self._mask[up, left]
        self.neutral = -math.inf if is_max else math.inf

    def shares(self) -> tuple[Array, Array | None]:
        """Weights for the mean under the footprint, centred: a grid, or a column and a row."""
        up, down, left, right = self._reach
        y, x = self._size[0] // 2, self._size[1] // 2
        rows, columns = (y - up, y - down), (x - left, x - right)
        if self._mask is not None:
            return np.pad(self._mask / max(self._mask.sum(), 1), (rows, columns)), None
        height, width = up + down + 1, left + right + 1
        column, row = np.full(height, 1 / height), np.full(width, 1 / width)
        return np.pad(column, rows)[:, None], np.pad(row, columns)

    def _choose(self, src: View, dst: View, region: Region | None) -> str:
        rest = self._reach, self._runs, self._is_max, get_num_threads()
        kernels.rank.extremes(src, dst, self._placing(region)[0], *rest)
        return "rectangle" if self._runs is None else "runs"


def _runs_of(mask: Array, up: int, left: int) -> Array:
    """Rows of (y, x, length), counted from the anchor."""
    if not mask.any():  # All of it lay beyond the image, as this does.
        return np.array([[-(2**30), 0, 1]], np.intp)
    changes = np.diff(mask.astype(np.int8), axis=1, prepend=0, append=0)
    (rows, starts), (_, ends) = np.nonzero(changes > 0), np.nonzero(changes < 0)
    return np.column_stack([rows - up, starts - left, ends - starts]).astype(np.intp)
