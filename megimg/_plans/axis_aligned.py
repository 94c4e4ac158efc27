"""Warps that only scale and shift. Their axes are independent, so resize's kernels are quicker."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._arrays.images import Array
from .._arrays.spec import Region, Size
from .._arrays.view import View
from .._kernels.common import taps
from .._kernels.common.pixels import Border
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .move import copy

_LEAST_PIXELS = 128 * 128  # of one result; fewer do not repay the planning
_LONGEST_SIDE = 16384  # keeps the cache of plans to megabytes
_FARTHEST = 2**29


class AxisAligned(NamedTuple):
    """The part of a result that another kernel makes. The sampler makes the frame around it."""

    box: Region
    rows: Any  # a slice, indices, or taps
    columns: Any

    def needs(self, region: Region) -> Region | None:
        """What the box reads for this region of the result, if they meet."""
        part = self._part(region)
        return part and Region.of(
            _reads(self.rows, *part.rows), _reads(self.columns, *part.columns)
        )

    def draw(self, src: View, dst: View) -> None:
        left, top, right, bottom = self.box
        if (bottom - top, right - left) != (dst.height, dst.width):
            dst = dst.part(slice(top, bottom), slice(left, right))
        if type(self.rows) is taps.Taps:
            kernels.resample.resample(src, dst, self.rows, self.columns, get_num_threads())
        elif type(self.rows) is not slice:
            kernels.take.take(src, dst, self.rows, self.columns, get_num_threads())
        else:
            if (dst.height, dst.width) != (src.height, src.width):
                src = src.part(self.rows, self.columns)
            copy(src, dst)

    def draw_region(self, src: View, held: Region, dst: View, region: Region) -> bool:
        """The views hold these parts of their images. False if the box lies outside the region."""
        if not ((part := self._part(region)) and (reads := self.needs(region))):
            return False
        box = part.shifted(self.box.top - region.top, self.box.left - region.left)
        alone = AxisAligned(box, _cut(self.rows, *part.rows), _cut(self.columns, *part.columns))
        alone.draw(src.part(*reads.shifted(-held.top, -held.left).slices), dst)
        return True

    def _part(self, region: Region) -> Region | None:
        """Of the box, counted from its corner."""
        box = self.box
        part = Region(*map(max, box[:2], region[:2]), *map(min, box[2:], region[2:]))
        return part.shifted(-box.top, -box.left) if min(part.size) > 0 else None


def _reads(axis: Any, start: int, stop: int) -> tuple[int, int]:
    """The first pixel that these outputs of one axis read, and the one after the last."""
    if type(axis) is taps.Taps:
        return axis.reads(start, stop)
    if type(axis) is slice:
        return axis.start + start, axis.start + stop
    return int(axis[start:stop].min()), int(axis[start:stop].max()) + 1


def _cut(axis: Any, start: int, stop: int) -> Any:
    """Just these outputs, from a source that holds just what they read."""
    if type(axis) is taps.Taps:
        return taps.part(axis, start, stop)
    if type(axis) is slice:
        return slice(0, stop - start)
    return axis[start:stop] - axis[start:stop].min()


def may_be_axis_aligned(coordinates: Array, size: Size) -> bool:
    """A quick test of whether any of a stack is worth planning."""
    if coordinates.ndim != 3 or size[0] * size[1] < _LEAST_PIXELS or max(size) > _LONGEST_SIDE:
        return False
    return not (coordinates.item(1) if len(coordinates) == 1 else coordinates[:, 0, 1].all())


def plan_axis_aligned(
    matrix: Array,
    source: Size,
    size: Size,
    filter: taps.Filter | None,
    ties_up: bool,
    border: Border,
) -> AxisAligned | None:
    """None unless the 3x3 `matrix` only scales and shifts, and the box is worth planning."""
    x_step, x_shear, x_start, y_shear, y_step, y_start, *last = matrix.ravel().tolist()
    if x_shear or y_shear or last != [0, 0, 1]:
        return None
    y, x = (source[0], size[0], y_step, y_start), (source[1], size[1], x_step, x_start)
    return _plan(y, x, filter, ties_up, border)


_Axis = tuple[int, int, float, float]  # pixels in and out; output i reads at step * i + start


@lru_cache(maxsize=16)
def _plan(
    y: _Axis, x: _Axis, filter: taps.Filter | None, ties_up: bool, border: Border
) -> AxisAligned | None:
    if not all(abs(step) * m + abs(start) < _FARTHEST for _, m, step, start in (y, x)):
        return None
    if all(number % 1 == 0 for number in y[2:] + x[2:]):
        filter = None
    elif filter is not None and min(y[2], x[2]) <= 0:
        return None
    top, bottom, rows = _plan_axis(*y, filter, ties_up, border)
    left, right, columns = _plan_axis(*x, filter, ties_up, border)
    if filter is None and _in_order(rows) and _in_order(columns):
        rows, columns = (slice(int(axis[0]), int(axis[-1]) + 1) for axis in (rows, columns))
    if (bottom - top) * (right - left) < _LEAST_PIXELS // 4:
        return None
    return AxisAligned(Region(left, top, right, bottom), rows, columns)


def _plan_axis(
    n: int,
    m: int,
    step: float,
    start: float,
    filter: taps.Filter | None,
    ties_up: bool,
    border: Border,
) -> tuple[int, int, Any]:
    """The first output that the other kernel can make, the one after its last, and their plan."""
    indices = np.empty(m, np.intp)
    first, end = kernels.warp.follow_axis(indices, n, step, start, filter, ties_up, border)
    if filter is None or first == end:
        return first, end, indices[first:end]
    low, high = start + 0.5 + step * (first - 0.5), start + 0.5 + step * (end - 0.5)
    return first, end, taps.centred(filter, n, end - first, low, high, False)


def _in_order(indices: Array) -> bool:
    return len(indices) > 0 and bool((indices[1:] - indices[:-1] == 1).all())
