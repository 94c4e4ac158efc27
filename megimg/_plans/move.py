"""Plans that only move pixels, and so take any dtype."""

from functools import cached_property

import numpy as np

from .._arrays.borders import BORDER_TAGS, fill_pixel
from .._arrays.images import Array
from .._arrays.matrix import Matrices
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, blank, copied
from .._kernels.common.pixels import fill_border_indices, has_packed_rows
from .._options import Border
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .adjoints import fold_margins, narrowed, work_dtype
from .plan import Plan, scaling

Padding = tuple[tuple[int, int], tuple[int, int]]
"""((top, bottom), (left, right))"""

_CACHED_INDICES = 1 << 14


def copy(src: View, dst: View) -> None:
    kernels.take.flip(src, dst, False, False, get_num_threads())


def gather(src: View, dst: View, rows: Array, columns: Array) -> None:
    """Copy these rows and columns of an image, of which `src` holds just their `bounds`."""
    kernels.take.take(src, dst, rows - rows.min(), columns - columns.min(), get_num_threads())


def bounds(rows: Array, columns: Array) -> Region:
    return Region(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)


def applied(plan: Plan, src: View) -> Array:
    dst = blank(plan.output)
    plan.run(src, dst)
    return dst.array


class _Rigid(Plan):
    """Its matrix takes rectangles of whole pixels to others."""

    def needs(self, region: Region) -> Region:
        left, top, right, bottom = region
        assert self.matrix is not None
        x, y, _ = self.matrix @ [[left, right - 1], [top, bottom - 1], [1, 1]]
        return bounds(y, x)


class FlipPlan(_Rigid):
    def __init__(self, source: ImageSpec, horizontal: bool, vertical: bool) -> None:
        self.source = self.output = source
        self._horizontal, self._vertical = horizontal, vertical

    @property
    def matrix(self) -> Matrices:
        (height, width), y, x = self.source.size, self._vertical, self._horizontal
        return scaling(1 - 2 * y, y * (height - 1), 1 - 2 * x, x * (width - 1))

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        kernels.take.flip(src, dst, self._horizontal, self._vertical, get_num_threads())

    def adjoint(self, dy: View, src: View) -> Array:
        return applied(FlipPlan(dy.spec, self._horizontal, self._vertical), dy)


class QuarterTurnPlan(_Rigid):
    """One quarter counter-clockwise, or three."""

    def __init__(self, source: ImageSpec, quarters: int) -> None:
        self.source, self.output = source, source.resized(*source.size[::-1])
        self._quarters = quarters

    @property
    def matrix(self) -> Matrices:
        bottom, right = self.source.size[0] - 1, self.source.size[1] - 1
        rows = [[0, -1, right], [1, 0, 0]] if self._quarters == 1 else [[0, 1, 0], [-1, 0, bottom]]
        return np.array([*rows, [0, 0, 1]], np.float64)

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        if not has_packed_rows(src):
            src = View(copied(src.array), src.layout, None)
        kernels.transpose.transpose_pixels(src, dst, self._quarters, get_num_threads())

    def adjoint(self, dy: View, src: View) -> Array:
        return applied(QuarterTurnPlan(dy.spec, 4 - self._quarters), dy)


class CropPlan(Plan):
    only_crops = True

    def __init__(self, source: ImageSpec, box: Region) -> None:
        self.source, self.output = source, source.resized(*box.size)
        self._box, self._slices = box, box.slices

    @property
    def matrix(self) -> Matrices:
        return scaling(1, self._box.top, 1, self._box.left)

    def needs(self, region: Region) -> Region:
        return region.shifted(self._box.top, self._box.left)

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        copy(src if region else src.part(*self._slices), dst)

    def adjoint(self, dy: View, src: View) -> Array:
        left, top, right, bottom = self._box
        margins = (top, src.height - bottom), (left, src.width - right)
        return applied(PadPlan(dy.spec, margins, "constant", 0), dy)


class PadPlan(Plan):
    def __init__(self, source: ImageSpec, padding: Padding, border: Border, value: object) -> None:
        (height, width), ((top, bottom), (left, right)) = source.size, padding
        self.paints, self.draws_over = border == "constant", border == "transparent"
        self.source = source
        self.output = source.resized(top + height + bottom, left + width + right, self.paints)
        self._inside = source.whole.shifted(top, left)
        self._border, pixel = border, fill_pixel(value, source)
        pixel = np.tile(pixel, source.batch) if source.layout.name == "CHWN4" else pixel
        self._fill = pixel.view(np.uint8)

    @property
    def matrix(self) -> Matrices:
        return scaling(1, -self._inside.top, 1, -self._inside.left)

    def needs(self, region: Region) -> Region:
        return bounds(*self._indices(region))

    def _indices(self, region: Region) -> tuple[Array, Array]:
        """The row and the column that each shows. Those of a constant border get the nearest."""
        tag = BORDER_TAGS["replicate" if self.paints or self.draws_over else self._border]
        (height, width), (rows, columns) = (
            self.source.size,
            (np.empty(n, np.intp) for n in region.size),
        )
        fill_border_indices(rows, region.top - self._inside.top, height, tag)
        fill_border_indices(columns, region.left - self._inside.left, width, tag)
        return rows, columns

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        if not (self.paints or self.draws_over):
            if region or sum(self.output.size) > _CACHED_INDICES:
                gather(src, dst, *self._indices(region or self.output.whole))
            else:
                kernels.take.take(src, dst, *self._all_indices, get_num_threads())
            return
        left, top, right, bottom = box = self._inside
        if region:
            edges = self._inside.shifted(-region.top, -region.left)
            left, top, right, bottom = box = np.clip(edges, 0, region.size[::-1] * 2).tolist()
        if left < right and top < bottom:
            kernels.take.place(src, dst, top, left, get_num_threads())
        if self.paints:
            kernels.take.paint_around(dst, box, self._fill)

    @cached_property
    def _all_indices(self) -> tuple[Array, Array]:
        return self._indices(self.output.whole)

    def adjoint(self, dy: View, src: View) -> Array:
        if self.paints:
            return applied(CropPlan(dy.spec, self._inside), dy)
        sums = View(copied(dy.array, work_dtype(dy.array)), dy.layout, None)
        return narrowed(fold_margins(sums, self._inside, self._border), dy.array.dtype)
