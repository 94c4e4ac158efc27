"""Sampling an image at the positions that matrices or maps give."""

import math
from typing import NamedTuple

import numpy as np

from .._arrays.borders import BORDER_TAGS, fill_pixel
from .._arrays.images import Array
from .._arrays.layouts import PLANES
from .._arrays.matrix import Matrices
from .._arrays.spec import ImageSpec, Region, Size
from .._arrays.view import View, allocate, copied
from .._kernels.common import taps
from .._kernels.common.pixels import Border as BorderTag
from .._kernels.common.pixels import Sample, has_packed_rows
from .._machine import require_memory
from .._options import Border, Sampler
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .adjoints import narrowed, work_dtype
from .axis_aligned import may_be_upright, plan_upright
from .filters import FILTERS
from .light import Light, amounts, as_light, pixel_amounts
from .plan import Effect, Plan
from .pyramid import pyramid

# What the sampler reads in place of each dtype that it is not written for.
_STAND_INS: dict[Sample, np.dtype[np.generic]] = {
    **dict.fromkeys([Sample.I8, Sample.I16, Sample.F16, Sample.BF16], np.dtype(np.float32)),
    **dict.fromkeys([Sample.U32, Sample.I32], np.dtype(np.float64)),
}
_ONE_IMAGE = np.arange(1)


class Geometry(NamedTuple):
    """Where each result reads."""

    coordinates: Array
    """A stack of matrices or of maps: one in all, or one for each result."""
    size: Size
    images: Array | None = None
    """The source of each result, unless each image has one at its own place in the batch."""


class WarpPlan(Plan):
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
        self.coordinates, size, self._images = self._geometry = geometry
        self._ties_up = interpolation == "nearest_exact"  # as in `resize`
        self._antialias = antialias and self._filter is not None
        shrink = _most_shrink(self.coordinates, size) if self._antialias else 0
        self._shrink = shrink if shrink > 1 + 1e-9 else 0
        self._border, self._fill = BORDER_TAGS[border], fill_pixel(border_value, source)
        self._light = None if self._filter is None else light
        self.paints, self.draws_over = border == "constant", border == "transparent"
        self.source, self.output = source, source.resized(*size, self.paints)
        if self._images is not None:
            self.output = self.output.with_batch(len(self._images))

    @property
    def matrix(self) -> Matrices | None:
        return self.coordinates[0] if self.coordinates.shape == (1, 3, 3) else None

    def needs(self, region: Region) -> Region:
        return self.source.whole

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        if region:
            return self.run_and_crop(src, dst, region)
        coordinates, size, order = self._geometry
        images, filter, ties_up = self._sources(), self._filter, self._ties_up
        border, fill, shrink = self._border, self._fill, self._shrink
        if not len(images):
            return None
        if dst.origin is not None and np.may_share_memory(coordinates, dst.array):
            coordinates = copied(coordinates)
        if self._light:
            with as_light(src, dst, self._light) as (source, target):
                fill, source = pixel_amounts(fill, self._light), amounts(source)
                _warp(
                    source, target, coordinates, images, filter, False, border, fill, shrink, None
                )
            return None

        target = unfolded(dst, dst.array.dtype) if dst.folded else dst
        if shrink or coordinates.ndim != 3 or not may_be_upright(coordinates, size):
            _warp(src, target, coordinates, images, filter, ties_up, border, fill, shrink, None)
        elif order is None and len(coordinates) == 1 and not src.folded:
            _warp_upright(src, target, coordinates, images, filter, ties_up, border, fill)
        else:  # one by one, so that a result does not depend on the others in its batch
            sources, targets = src.planes(), target.planes()
            for place, image in enumerate(images):
                one = (
                    View(sources[image, None], PLANES, None),
                    View(targets[place, None], PLANES, None),
                )
                matrix = coordinates[place % len(coordinates), None]
                _warp_upright(*one, matrix, _ONE_IMAGE, filter, ties_up, border, fill)
        if target is not dst:
            dst.planes()[...] = target.array
        return None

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


def _warp_upright(
    src: View,
    dst: View,
    matrix: Array,
    images: Array,
    filter: taps.Filter | None,
    ties_up: bool,
    border: BorderTag,
    fill: Array,
) -> None:
    """By one matrix, with resize's kernels as far as it only scales and shifts."""
    done, size = None, (dst.height, dst.width)
    if upright := plan_upright(matrix, src, size, filter, ties_up, border):
        upright.draw(src, dst)
        done = upright.box
    if done != (0, 0, size[1], size[0]):
        _warp(src, dst, matrix, images, filter, ties_up, border, fill, 0, done)


def _warp(
    src: View,
    dst: View,
    coordinates: Array,
    images: Array,
    filter: taps.Filter | None,
    ties_up: bool,
    border: BorderTag,
    fill: Array,
    shrink: float,
    done: tuple[int, int, int, int] | None,
) -> None:
    """Run the sampler on all but the box that is `done`. `dst` is not folded."""
    dtype, threads = fill.dtype, get_num_threads()
    if filter is not None and (src.sample in _STAND_INS or not dtype.isnative):
        dtype = _STAND_INS.get(src.sample, dtype).newbyteorder("=")
        fill = fill.astype(dtype)
    source = unfolded(src, dtype)
    copies = pyramid(source, shrink, border) if shrink else []
    how = filter, ties_up, border, fill, shrink > 0
    kernels.warp.warp(source, copies, dst, coordinates, images, *how, done, threads)


def unfolded(view: View, dtype: np.dtype[np.generic]) -> View:
    """`view`, or a copy if need be, with packed rows of `dtype` and its images apart."""
    if view.array.dtype == dtype and not view.folded and has_packed_rows(view):
        return view
    return View(copied(view.planes(), dtype), PLANES, None)


def _most_shrink(matrices: Matrices, size: tuple[int, int]) -> float:
    """A bound on the source pixels that a step of one output pixel crosses, anywhere."""
    bottom, right = size[0] - 1, size[1] - 1
    corners = np.array([[0, 0, 1], [right, 0, 1], [0, bottom, 1], [right, bottom, 1]])
    m = matrices[:, None]
    with np.errstate(all="ignore"):
        uvw = m @ corners[..., None]
        w = uvw[..., 2, 0]
        # The Jacobian is this over W². It is linear in x and y, so it is largest at a corner.
        scaled = m[..., :2, :2] * w[..., None, None] - uvw[..., :2, :] * m[..., 2:, :2]
        a, b, c, d = scaled.reshape(*w.shape, 4).transpose(2, 0, 1)
        stretch = (np.hypot(a + d, b - c) + np.hypot(a - d, b + c)).max(axis=1) / 2
        bound = float((stretch / np.abs(w).min(axis=1) ** 2).max(initial=0))
        horizon = (w.min(axis=1) * w.max(axis=1) <= 0).any()
    return math.inf if horizon or math.isnan(bound) else bound
