"""What warps, remap and rotation share: readying an image for the sampler, and running it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays import checks
from .._arrays.borders import BORDER_TAGS, check_border_value, choose_border, fill_pixel
from .._arrays.images import Array, Result
from .._arrays.layouts import PLANES, Shape
from .._arrays.memo import remembered
from .._arrays.view import View, copied, finish, output, output_like
from .._kernels.common import taps
from .._kernels.common.pixels import Border as BorderTag
from .._kernels.common.pixels import Sample, has_packed_rows
from .._machine import require_memory
from .._options import BORDERS, SAMPLERS, Border, Sampler
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .filters import FILTERS
from .light import amounts, as_light, check_light, pixel_amounts
from .pyramid import pyramid
from .upright import may_be_upright, plan_upright

# What the sampler reads in place of each dtype that it is not written for.
_STAND_INS: dict[Sample, np.dtype[np.generic]] = {
    **dict.fromkeys([Sample.I8, Sample.I16, Sample.F16, Sample.BF16], np.dtype(np.float32)),
    **dict.fromkeys([Sample.U32, Sample.I32], np.dtype(np.float64)),
}
_ONE_IMAGE = np.arange(1)


class Sampling(NamedTuple):
    interpolation: Sampler
    border: Border
    border_value: tuple[float, ...]
    premultiply: bool

    @property
    def ties_up(self) -> bool:
        """Whether a position midway between two pixels reads the later, as in `resize`."""
        return self.interpolation == "nearest_exact"


class Geometry(NamedTuple):
    """Where each result reads."""

    coordinates: Array  # a stack of matrices or of maps: one in all, or one for each result
    size: tuple[int, int]
    images: Array  # the source of each result
    in_order: bool = True  # each image has one result, at its own place in the batch

    def result_shape(self, src: View) -> Shape:
        shape = list(src.layout.resized(src.array.shape, *self.size))
        if src.axes[0] >= 0:
            shape[src.axes[0]] = len(self.images)
        return tuple(shape)


def each_image(src: View) -> Array:
    count = src.array.shape[src.axes[0]] if src.axes[0] >= 0 else 1
    if count == 1:
        return _ONE_IMAGE
    require_memory(8 * count, "the list of the batch's images")
    return np.arange(count)


@remembered
def check_sampling(
    interpolation: object,
    border: object,
    border_value: object,
    premultiply: object,
    default_border: Border = "replicate",
) -> Sampling:
    return Sampling(
        checks.choice("interpolation", interpolation, SAMPLERS),
        choose_border(border, border_value, default_border, BORDERS),
        check_border_value(border_value),
        checks.flag("premultiply", premultiply),
    )


def sample(
    src: View, geometry: Geometry, sampling: Sampling, out: object, shrink: float = 0
) -> Result:
    """`shrink`, if not 0, asks for antialiasing, and is the most by which the matrices shrink."""
    coordinates, size, images, in_order = geometry
    interpolation, border_name, border_value, premultiply = sampling
    filter, border = FILTERS.get(interpolation), BORDER_TAGS[border_name]
    ties_up = sampling.ties_up
    if filter is None:
        shrink = 0
    else:
        src.require_computable(', or use interpolation="nearest_exact"')
    fill = fill_pixel(border_value, src)

    keep = border_name == "transparent"
    if in_order:
        dst = output_like(src, size[0], size[1], out, keep)
    else:
        dst = output(src, geometry.result_shape(src), src.layout, out, keep)
    if out is not None and np.may_share_memory(coordinates, dst.array):
        coordinates = copied(coordinates)

    light = premultiply and check_light(src, premultiply)
    if not len(images):
        return finish(src, dst)
    if light and filter is not None:
        with as_light(src, dst, light) as (source, target):
            fill = pixel_amounts(fill, light)
            source = amounts(source)
            _warp(source, target, coordinates, images, filter, False, border, fill, shrink, None)
        return finish(src, dst)

    target = unfolded(dst, dst.array.dtype) if dst.folded else dst
    if shrink or coordinates.ndim != 3 or not may_be_upright(coordinates, size):
        _warp(src, target, coordinates, images, filter, ties_up, border, fill, shrink, None)
    elif in_order and len(coordinates) == 1 and not src.folded:
        _warp_upright(src, target, coordinates, images, filter, ties_up, border, fill)
    else:  # one by one, so that a result does not depend on the others in its batch
        sources, targets = src.planes(), target.planes()
        for place, image in enumerate(images):
            one = View(sources[image, None], PLANES, None), View(targets[place, None], PLANES, None)
            matrix = coordinates[place % len(coordinates), None]
            _warp_upright(*one, matrix, _ONE_IMAGE, filter, ties_up, border, fill)
    if target is not dst:
        dst.planes()[...] = target.array
    return finish(src, dst)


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
