"""Sampling an image at the positions that matrices or maps give."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._arrays.borders import BORDER_TAGS, fill_pixel
from .._arrays.images import Array
from .._arrays.layouts import PLANES
from .._arrays.matrix import Matrices
from .._arrays.spec import ImageSpec, Region, Size
from .._arrays.view import View, allocate, copied
from .._kernels.common.pixels import Sample, has_packed_rows
from .._kernels.common.taps import Filter
from .._machine import require_memory
from .._options import Border, Sampler
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .adjoints import narrowed, work_dtype
from .axis_aligned import AxisAligned, may_be_axis_aligned, plan_axis_aligned
from .filters import FILTERS
from .light import Light, as_light, pixel_amounts
from .plan import Effect, Plan
from .pyramid import Pyramid, pyramid_for

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
# What the sampler reads in place of each dtype that it is not written for.
_STAND_INS: dict[Sample, np.dtype[np.generic]] = {
    **dict.fromkeys([Sample.I8, Sample.I16, Sample.F16, Sample.BF16], _FLOAT32),
    **dict.fromkeys([Sample.U32, Sample.I32], _FLOAT64),
}
_Box = tuple[int, int, int, int]
_KEPT_REGIONS = 256
_ONE_IMAGE = np.arange(1)
_TAPS = {None: 1, Filter.LINEAR: 2, Filter.CUBIC: 4, Filter.CATMULL_ROM: 4}
_TAPS |= {Filter.LANCZOS3: 6, Filter.LANCZOS4: 8}


class Geometry(NamedTuple):
    """Where each result reads."""

    coordinates: Array
    """A stack of matrices or of maps: one in all, or one for each result."""
    size: Size
    images: Array | None = None
    """The source of each result, unless each image has one at its own place in the batch."""


class _Parts(NamedTuple):
    """What the views hold while a region is made."""

    region: Region
    held: Region
    """Of the source."""
    copies: Sequence[Region | None]
    """Of each of its smaller copies."""


class WarpPlan(Plan):
    """`run` returns the flags of the routes that it took; `kernels.warp.ROUTES` names them."""

    def __init__(
        self,
        source: ImageSpec,
        geometry: Geometry,
        interpolation: Sampler,
        antialias: bool,
        border: Border,
        border_value: object,
        light: Light | None,
    ) -> None:
        self._filter = FILTERS.get(interpolation)
        if self._filter is not None:
            source.require_computable(', or use interpolation="nearest_exact"')
            self.effect = Effect.BLENDS
        self.coordinates, self._size, self._images = geometry
        self._ties_up = interpolation == "nearest_exact"  # as in `resize`
        self._antialias = antialias and self._filter is not None
        self._border, self._fill = BORDER_TAGS[border], fill_pixel(border_value, source)
        self._pyramid = self._plan_pyramid(source.size) if self._antialias else None
        self._found: dict[Region, _Parts] = {}
        self._light = None if self._filter is None else light
        self.paints, self.draws_over = border == "constant", border == "transparent"
        self.source, self.output = source, source.resized(*self._size, self.paints)
        if self._images is not None:
            self.output = self.output.with_batch(len(self._images))

    def _plan_pyramid(self, size: Size) -> Pyramid | None:
        shrink = kernels.warp.most_shrink(self.coordinates, *self._size)
        return pyramid_for(size, shrink, self._border) if shrink > 1 + 1e-9 else None

    def at(self, coordinates: Array) -> "WarpPlan":
        """The same for other coordinates of that shape, with far less work than a new plan."""
        other = object.__new__(WarpPlan)
        other.__dict__ = self.__dict__.copy()
        other.coordinates, other._found = coordinates, {}
        if self._antialias:
            other._pyramid = other._plan_pyramid(self.source.size)
        return other

    def scaled(self, factor: float) -> Plan | None:
        if self._light or self.draws_over or self._filter is None:
            return None
        other = self.at(self.coordinates)
        other._fill = self._fill * self._fill.dtype.type(factor)
        return other

    @property
    def matrix(self) -> Matrices | None:
        return self.coordinates[0] if self.coordinates.shape == (1, 3, 3) else None

    def needs(self, region: Region) -> Region:
        """It is the same with and without `premultiply`, so that one input serves both."""
        return self._parts(region).held

    def _parts(self, region: Region) -> _Parts:
        """A region is asked about and then run, and the search costs a sixth of the run."""
        if (parts := self._found.get(region)) is None:
            if len(self._found) >= _KEPT_REGIONS:
                self._found.clear()
            parts = self._found[region] = self._find_parts(region)
        return parts

    def _find_parts(self, region: Region, roughly: bool = False) -> _Parts:
        size, coordinates, pyramid = self.source.size, self.coordinates, self._pyramid
        levels, how = pyramid.levels if pyramid else [], (self._filter, self._border, bool(pyramid))
        read = kernels.warp.needs(size, levels, coordinates, self._size, region, *how, roughly)
        boxes = [None if box is None else Region(*box) for box in read]
        held, *copies = pyramid.needs(boxes) if pyramid else boxes
        if not pyramid and may_be_axis_aligned(coordinates, self._size):
            for matrix in coordinates:
                if (aligned := self._axis_aligned(matrix)) and (box := aligned.needs(region)):
                    held = box.union(held)
        held, taps = held or Region(0, 0, 1, 1), _TAPS[self._filter]
        rows, columns = _at_least(taps, held.rows, size[0]), _at_least(taps, held.columns, size[1])
        return _Parts(region, Region.of(rows, columns), copies)

    def run(self, src: View, dst: View, region: Region | None = None) -> int:
        coordinates, images, fill = self.coordinates, self._sources(), self._fill
        if not len(images):
            return 0
        parts = None if region is None else self._parts(region)
        if parts and ((src.height, src.width), (dst.height, dst.width)) != (
            parts.held.size,
            parts.region.size,
        ):
            raise ValueError(f"the views must hold just {parts.held} and {parts.region}")
        if dst.origin is not None and np.may_share_memory(coordinates, dst.array):
            coordinates = copied(coordinates)
        if self._light and not self._weighs_bytes(src):
            with as_light(src, dst, self._light) as (source, target):
                fill = pixel_amounts(fill, self._light)
                return self._sample(source, target, coordinates, images, fill, parts)
        if self._light:
            fill = fill if fill[0, 3] else np.zeros_like(fill)  # what is clear has no colour
            return self._sample(src, dst, coordinates, images, fill, parts)

        target = unfolded(dst, dst.array.dtype) if dst.folded else dst
        if self._pyramid or not may_be_axis_aligned(coordinates, self._size):
            routes = self._sample(src, target, coordinates, images, fill, parts)
        elif self._images is None and len(coordinates) == 1 and not src.folded:
            routes = self._scale_and_shift(src, target, coordinates, images, parts)
        else:  # one by one, so that a result does not depend on the others in its batch
            sources, targets, routes = src.planes(), target.planes(), 0
            for place, image in enumerate(images):
                source = View(sources[image, None], PLANES, None)
                result = View(targets[place, None], PLANES, None)
                matrix = coordinates[place % len(coordinates), None]
                routes |= self._scale_and_shift(source, result, matrix, _ONE_IMAGE, parts)
        if target is not dst:
            dst.planes()[...] = target.array
        return routes

    def _weighs_bytes(self, src: View) -> bool:
        """Whether the sampler can weigh colours by alpha itself, and so needs no copy in floats."""
        is_rgba = src.sample == Sample.U8 and src.lanes == src.channels == 4 and not src.folded
        return is_rgba and self._light == (True, False) and not (self._pyramid or self.draws_over)

    def _axis_aligned(self, matrix: Array) -> AxisAligned | None:
        how = self._filter, self._ties_up, self._border
        return plan_axis_aligned(matrix, self.source.size, self._size, *how)

    def _scale_and_shift(
        self, src: View, dst: View, matrix: Array, images: Array, parts: _Parts | None
    ) -> int:
        """By one matrix, with resize's kernels as far as it only scales and shifts."""
        aligned = self._axis_aligned(matrix)
        if aligned is None:
            return self._sample(src, dst, matrix, images, self._fill, parts)
        routes: int = kernels.warp.ROUTES["axis_aligned"]
        if parts is None:
            aligned.draw(src, dst)
        elif not aligned.draw_region(src, parts.held, dst, parts.region):
            routes = 0
        if aligned.box == (0, 0, self._size[1], self._size[0]):
            return routes
        return routes | self._sample(src, dst, matrix, images, self._fill, parts, aligned.box)

    def _sample(
        self,
        src: View,
        dst: View,
        coordinates: Array,
        images: Array,
        fill: Array,
        parts: _Parts | None,
        done: Region | None = None,
    ) -> int:
        """Run the sampler on all but the box that is `done`. `dst` is not folded."""
        dtype, pyramid = fill.dtype, self._pyramid
        if self._filter is not None and (src.sample in _STAND_INS or not dtype.isnative):
            dtype = _STAND_INS.get(src.sample, dtype).newbyteorder("=")
            fill = fill.astype(dtype)
        must_copy = not _is_ready(src, dtype) or (self._light is not None and dtype.kind == "f")
        held: _Box | None = None  # of the source, unless the kernel gets all of it
        dst_part = parts and (parts.region.top, parts.region.left, *self._size)
        if parts:
            held = parts.held
            src = _copy_of(src, (0, 0, src.width, src.height), dtype) if must_copy else src
        elif pyramid and (pyramid.levels or must_copy):
            parts = self._parts_of_whole(pyramid)
            held = parts.held
            src = _copy_of(src, held, dtype) if must_copy else src.part(*parts.held.slices)
        elif must_copy:
            held = self._box_that_is_read(coordinates)
            src = _copy_of(src, held, dtype)
        src_part = held and (held[1], held[0], *self.source.size)
        if self._light and dtype.kind == "u":  # see _weighs_bytes
            src = View(src.array, src.layout, None)
            src.see_as_light(True)
        copies = pyramid.build(src, parts.held, parts.copies) if pyramid and parts else []
        how = self._filter, self._ties_up, self._border, fill, pyramid is not None
        routes: int = kernels.warp.warp(
            src, copies, dst, coordinates, images, *how, done, get_num_threads(), src_part, dst_part
        )
        return routes

    def _is_search_dear(self) -> bool:
        """Whether a visit to each pixel of the output costs more than it can save of the source."""
        visits = len(self.coordinates) * math.prod(self._size)
        return 4 * visits > self.source.batch * math.prod(self.source.size)

    def _parts_of_whole(self, pyramid: Pyramid) -> _Parts:
        if self._is_search_dear() and self.coordinates[:, 2, :2].any():  # under perspective
            return _Parts(self.output.whole, self.source.whole, pyramid.whole)
        return self._find_parts(self.output.whole, roughly=True)

    def _box_that_is_read(self, coordinates: Array) -> _Box:
        """Of the source, by the whole output, without antialiasing."""
        size, (height, width) = self.source.size, self._size
        if coordinates.ndim == 4 and self._is_search_dear():
            return self.source.whole
        how = (0, 0, width, height), self._filter, self._border, False, True
        return kernels.warp.needs(size, (), coordinates, self._size, *how)[0] or self.source.whole

    def _sources(self) -> Array:
        if self._images is not None:
            return self._images
        if (count := self.source.batch) == 1:
            return _ONE_IMAGE
        require_memory(8 * count, "the list of the batch's images")
        return np.arange(count)

    def adjoint(self, dy: View, src: View) -> Array:
        self._refuse_antialias()
        dtype, images = work_dtype(dy.array), self._sources()
        dx = View(allocate(src.array.shape, dtype, zeroed=True), src.layout, None)
        if len(images):
            sums, how = unfolded(dx, dtype), (self._filter, self._ties_up, self._border)
            given, threads = unfolded(dy, dtype), get_num_threads()
            kernels.warp.scatter(sums, given, self.coordinates, images, *how, threads)
            if sums is not dx:
                dx.planes()[...] = sums.array
        return narrowed(dx.array, dy.array.dtype)

    def coordinates_gradient(self, dy: View, src: View) -> Array:
        """The float64 gradient of each result's matrix or map."""
        self._refuse_antialias()
        images, coordinates = self._sources(), self.coordinates
        shape = (dy.height, 3, 3) if coordinates.ndim == 3 else coordinates.shape[1:]
        result = allocate((len(images), *shape), np.dtype(np.float64), zeroed=True)
        if self._filter is not None and len(images):
            src.spec.require_computable()
            dtype = work_dtype(dy.array, src.array)
            views = unfolded(src, dtype), unfolded(dy, dtype)
            how = self._filter, self._border, self._fill.astype(dtype)
            kernels.warp.slopes(*views, coordinates, images, *how, result, get_num_threads())
        return result.sum(axis=1) if coordinates.ndim == 3 else result

    def _refuse_antialias(self) -> None:
        if self._antialias:
            raise ValueError("antialias has no gradient in a warp; resize with antialias first")


def _at_least(count: int, span: tuple[int, int], n: int) -> tuple[int, int]:
    """`span` widened to `count` of an axis's `n` pixels, as the kernel needs a whole window."""
    stop = min(max(span[1], span[0] + count), n)
    return max(min(span[0], stop - count), 0), stop


def _is_ready(view: View, dtype: np.dtype[np.generic]) -> bool:
    return view.array.dtype == dtype and not view.folded and has_packed_rows(view)


def unfolded(view: View, dtype: np.dtype[np.generic]) -> View:
    """`view`, or a copy if need be, with packed rows of `dtype` and its images apart."""
    return view if _is_ready(view, dtype) else View(copied(view.planes(), dtype), PLANES, None)


def _copy_of(view: View, box: _Box, dtype: np.dtype[np.generic]) -> View:
    """As `unfolded`, for a box. A view that is seen as light gives its light."""
    left, top, right, bottom = box
    if view.sample == Sample.OPAQUE:
        return unfolded(view.part(slice(top, bottom), slice(left, right)), dtype)
    if view.folded:
        view = View(view.planes(), PLANES, None)
    shape = view.layout.resized(view.array.shape, bottom - top, right - left)
    copy = View(allocate(shape, dtype), view.layout, None)
    kernels.warp.copy_box(view, top, left, copy, get_num_threads())
    return copy
