"""Ever smaller copies of an image, from which antialiased warps read their large footprints."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays.view import View, allocate
from .._kernels.common import taps
from .._kernels.common.pixels import Border
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads

_FILTER = taps.Filter.CATMULL_ROM
_MARGIN = 2  # pixels of a copy, so that its outermost lie beyond the filter's reach


class Grid(NamedTuple):
    """Along one axis, pixel i of a copy lies at `first + i * step` in the source."""

    first: float
    step: float


class Level(NamedTuple):
    view: View
    across: Grid
    down: Grid


def pyramid(source: View, shrink: float, border: Border) -> list[Level]:
    """The source's halvings, until the filter need not be stretched four times or more.

    The halvings are floats, since the filter overshoots and nothing may be clamped on the way.
    """
    view, side = source, max(source.height, source.width)
    across = down = Grid(0, 1)
    levels = []
    dtype = np.result_type(source.array.dtype, np.float32)
    while shrink >= 4 and side > 1:
        across, columns = _halved(view.width, across, border)
        down, rows = _halved(view.height, down, border)
        shape = view.layout.resized(view.array.shape, len(rows), len(columns))
        smaller = View(allocate(shape, dtype), view.layout, None)
        kernels.resample.resample(view, smaller, rows, columns, get_num_threads())
        levels.append(Level(smaller, across, down))
        view, shrink, side = smaller, shrink / 2, (side + 1) // 2
    return levels


def _halved(n: int, grid: Grid, border: Border) -> tuple[Grid, taps.Taps]:
    """About half of `n` pixels, placed so that the border shows the same around the copy."""
    count = (n + 1) // 2
    if border == Border.REPLICATE:  # it must repeat the edge itself, and no blend with the inside
        count, step = count + 2 * _MARGIN, 2.0
    elif border == Border.REFLECT_101 and n > 1:  # its mirrors stand on the outermost centres
        count = n // 2 + 1
        step = (n - 1) / (count - 1)
    else:  # reflected taps keep the mean, and unlike wrapped ones they lie side by side
        step, border = n / count, Border.REFLECT
    first = (n - 1 - (count - 1) * step) / 2
    halved = Grid(grid.first + first * grid.step, step * grid.step)
    return halved, taps.spaced(_FILTER, n, count, first, step, border)
