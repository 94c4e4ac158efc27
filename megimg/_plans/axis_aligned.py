"""Warps that only scale and shift. Their axes are independent, so resize's kernels are quicker."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._arrays.images import Array
from .._arrays.view import View
from .._kernels.common import taps
from .._kernels.common.pixels import Border
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .move import copy

_LEAST_PIXELS = 128 * 128  # of one result; fewer do not repay the planning
_LONGEST_SIDE = 16384  # keeps the cache of plans to megabytes
_FARTHEST = 2**29


class Upright(NamedTuple):
    """The part of a result that another kernel makes. The sampler makes the frame round it."""

    box: tuple[int, int, int, int]  # left, top, right, bottom
    rows: Any  # a slice, indices, or taps
    columns: Any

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


def may_be_upright(matrices: Array, size: tuple[int, int]) -> bool:
    """A quick test of whether any of a stack is worth planning."""
    if size[0] * size[1] < _LEAST_PIXELS or max(size) > _LONGEST_SIDE:
        return False
    return not (matrices.item(1) if len(matrices) == 1 else matrices[:, 0, 1].all())


def plan_upright(
    matrix: Array,
    src: View,
    size: tuple[int, int],
    filter: taps.Filter | None,
    ties_up: bool,
    border: Border,
) -> Upright | None:
    """None unless the 3x3 `matrix` is upright, and leaves enough of the result to do so."""
    x_step, x_shear, x_start, y_shear, y_step, y_start, *last = matrix.ravel().tolist()
    if x_shear or y_shear or last != [0, 0, 1]:
        return None
    down, across = (src.height, size[0], y_step, y_start), (src.width, size[1], x_step, x_start)
    return _plan(down, across, filter, ties_up, border)


_Axis = tuple[int, int, float, float]  # pixels in and out; output i reads at step * i + start


@lru_cache(maxsize=16)
def _plan(
    down: _Axis, across: _Axis, filter: taps.Filter | None, ties_up: bool, border: Border
) -> Upright | None:
    if not all(abs(step) * m + abs(start) < _FARTHEST for _, m, step, start in (down, across)):
        return None
    if all(number % 1 == 0 for number in down[2:] + across[2:]):
        filter = None
    elif filter is not None and min(down[2], across[2]) <= 0:
        return None
    top, bottom, rows = _plan_axis(*down, filter, ties_up, border)
    left, right, columns = _plan_axis(*across, filter, ties_up, border)
    if filter is None and _in_order(rows) and _in_order(columns):
        rows, columns = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    if (bottom - top) * (right - left) < _LEAST_PIXELS // 4:
        return None
    return Upright((left, top, right, bottom), rows, columns)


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
