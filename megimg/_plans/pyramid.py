"""Ever smaller copies of an image, from which antialiased warps read their large footprints.

The whole image fixes where the pixels of each copy lie, so a part of a copy has the bits of that
part of the whole copy.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from .._arrays.images import Array
from .._arrays.spec import Region, Size
from .._arrays.view import View, allocate
from .._kernels.common import taps
from .._kernels.common.pixels import Border
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads

_FILTER = taps.Filter.CATMULL_ROM
_REACH = 4  # pixels from a centre to the filter's end, at a step of two
_MARGIN = 2  # pixels of a copy, so that its outermost lie beyond the filter's reach
_LONGEST_KEPT = 16384  # side; keeps the cache to megabytes


class Grid(NamedTuple):
    """Along one axis, pixel i of a copy lies at `first + i * step` in the source."""

    first: float
    step: float


class Level(NamedTuple):
    """A copy, as the kernel takes it."""

    view: View | None
    part: tuple[int, int, int, int]
    """The view's top and left in the whole copy, and that copy's height and width."""
    columns: Grid
    rows: Grid


class _Halving:
    """About half of `n` pixels, placed so that the border shows the same around the copy."""

    def __init__(self, n: int, grid: Grid, border: Border) -> None:
        count = (n + 1) // 2
        if border == Border.REPLICATE:  # it must repeat the edge itself, not a blend with the rest
            count, step = count + 2 * _MARGIN, 2.0
        elif border == Border.REFLECT_101 and n > 1:  # its mirrors stand on the outermost centres
            count = n // 2 + 1
            step = (n - 1) / (count - 1)
        else:  # a constant is applied to the copy, and reflected taps keep the mean until then
            step, border = n / count, border if border == Border.WRAP else Border.REFLECT
        first = (n - 1 - (count - 1) * step) / 2
        self.count, self.grid = count, Grid(grid.first + first * grid.step, step * grid.step)
        self._n, self._first, self._step, self._border = n, first, step, border
        # A table's taps lie side by side, so wrapped ones are read from a padded copy.
        self._padding = _REACH if border == Border.WRAP else 0

    @cached_property
    def table(self) -> taps.Taps:
        n, first = self._n + 2 * self._padding, self._first + self._padding
        border = Border.REPLICATE if self._padding else self._border
        return taps.spaced(_FILTER, n, self.count, first, self._step, border)

    def reads(self, outputs: tuple[int, int]) -> tuple[int, int]:
        """The pixels under these outputs' windows. Wrapped ones lie beyond the image."""
        start, stop = self.table.reads(*outputs)
        return start - self._padding, stop - self._padding

    def needs(self, outputs: tuple[int, int]) -> tuple[int, int]:
        start, stop = self.reads(outputs)
        return (start, stop) if start >= 0 and stop <= self._n else (0, self._n)

    def indices(self, outputs: tuple[int, int]) -> Array:
        return np.arange(*self.reads(outputs)) % self._n


class Pyramid:
    """So many halvings of an image."""

    def __init__(self, size: Size, depth: int, border: Border) -> None:
        (height, width), rows, columns = size, Grid(0, 1), Grid(0, 1)
        self._halvings: list[tuple[_Halving, _Halving]] = []
        self.levels: list[Level] = []
        """Without views."""
        for _ in range(depth):
            y, x = _Halving(height, rows, border), _Halving(width, columns, border)
            height, width, rows, columns = y.count, x.count, y.grid, x.grid
            self._halvings.append((y, x))
            self.levels.append(Level(None, (0, 0, height, width), columns, rows))

    @property
    def whole(self) -> list[Region]:
        return [Region(0, 0, x.count, y.count) for y, x in self._halvings]

    def needs(self, read: Sequence[Region | None]) -> list[Region | None]:
        """From what is read of the source and of each copy, what must be at hand of each."""
        boxes = list(read)
        for above, (y, x) in reversed(list(enumerate(self._halvings))):
            if box := boxes[above + 1]:
                boxes[above] = Region.of(y.needs(box.rows), x.needs(box.columns)).union(
                    boxes[above]
                )
        return boxes

    def build(self, view: View, held: Region, boxes: Sequence[Region | None]) -> list[Level]:
        """These boxes of the copies, from a view that holds that part of the source.

        They are floats, since the filter overshoots and nothing may be clamped on the way.
        """
        levels, threads = list(self.levels), get_num_threads()
        dtype = np.result_type(view.array.dtype, np.float32)
        for i, ((y, x), box) in enumerate(zip(self._halvings, boxes, strict=True)):
            if box is None:
                break
            reads = Region.of(y.reads(box.rows), x.reads(box.columns))
            if held.union(reads) == held:
                larger = view.part(*reads.shifted(-held.top, -held.left).slices)
            else:
                larger = _like(view, reads.size, view.array.dtype)
                indices = y.indices(box.rows) - held.top, x.indices(box.columns) - held.left
                kernels.take.take(view, larger, *indices, threads)
            view, held = _like(view, box.size, dtype), box
            tables = taps.part(y.table, *box.rows), taps.part(x.table, *box.columns)
            kernels.resample.resample(larger, view, *tables, threads)
            levels[i] = Level(view, (box.top, box.left, y.count, x.count), x.grid, y.grid)
        return levels


def pyramid_for(size: Size, shrink: float, border: Border) -> Pyramid:
    """The halvings of an image, until the filter need not be stretched four times or more."""
    depth, side = 0, max(size)
    while shrink >= 4 and side > 1:
        depth, shrink, side = depth + 1, shrink / 2, (side + 1) // 2
    return (_kept if max(size) <= _LONGEST_KEPT else Pyramid)(size, depth, border)


# With their tables, since each crop of a frame has a new plan.
_kept = lru_cache(maxsize=8)(Pyramid)


def _like(view: View, size: Size, dtype: np.dtype[np.generic]) -> View:
    return View(allocate(view.layout.resized(view.array.shape, *size), dtype), view.layout, None)
