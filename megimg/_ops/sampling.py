"""What warps, remap and rotation share: readying an image for the sampler, and running it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays import checks
from .._arrays.borders import BORDER_TAGS, check_border_value, fill_pixel
from .._arrays.layouts import PLANES, Shape
from .._arrays.light import amounts, as_light, check_light, pixel_amounts
from .._arrays.view import Array, Result, View, allocate, copied, finish, output
from .._kernels import taps
from .._kernels.pixels import Sample, has_packed_rows
from .._machine import require_memory
from .._options import BORDERS, SAMPLERS, Border, Sampler
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .filters import FILTERS

# What the sampler reads in place of each dtype that it is not written for.
_STAND_INS: dict[Sample, np.dtype[np.generic]] = {
    **dict.fromkeys([Sample.I8, Sample.I16, Sample.F16, Sample.BF16], np.dtype(np.float32)),
    **dict.fromkeys([Sample.U32, Sample.I32], np.dtype(np.float64)),
}


class Sampling(NamedTuple):
    interpolation: Sampler
    border: Border
    border_value: tuple[float, ...]
    premultiply: bool


class Geometry(NamedTuple):
    """Where each result reads."""

    coordinates: Array  # a stack of matrices or of maps: one in all, or one for each result
    size: tuple[int, int]
    images: Array  # the source of each result

    def result_shape(self, src: View) -> Shape:
        shape = list(src.layout.resized(src.array.shape, *self.size))
        if src.axes[0] >= 0:
            shape[src.axes[0]] = len(self.images)
        return tuple(shape)


def each_image(src: View) -> Array:
    count = src.array.shape[src.axes[0]] if src.axes[0] >= 0 else 1
    require_memory(8 * count, "the list of the batch's images")
    return np.arange(count)


def check_sampling(
    interpolation: object, border: object, border_value: object, premultiply: object
) -> Sampling:
    return Sampling(
        checks.choice("interpolation", interpolation, SAMPLERS),
        checks.choice("border", border, BORDERS),
        check_border_value(border_value),
        checks.flag("premultiply", premultiply),
    )


def sample(
    src: View, geometry: Geometry, sampling: Sampling, out: object, shrink: float = 0
) -> Result:
    """`shrink`, if not 0, asks for antialiasing, and is the most by which the matrices shrink."""
    filter = FILTERS.get(sampling.interpolation)
    if filter is not None:
        src.require_computable(', or use interpolation="nearest"')
    fill = fill_pixel(sampling.border_value, src)

    coordinates, _, images = geometry
    transparent = sampling.border == "transparent"
    dst = output(src, geometry.result_shape(src), src.layout, out, keep=transparent)
    if np.may_share_memory(coordinates, dst.array):
        coordinates = copied(coordinates)

    def run(source: View, target: View, fill: Array) -> None:
        antialias = filter is not None and shrink > 0
        levels = _pyramid(source, shrink) if antialias else [source]
        border, threads = BORDER_TAGS[sampling.border], get_num_threads()
        kernels.warp.warp(
            levels, target, coordinates, images, filter, border, fill, antialias, threads
        )

    light = check_light(src, sampling.premultiply)
    if light and filter is not None:
        with as_light(src, dst, light) as (source, target):
            run(amounts(source), target, pixel_amounts(fill, light))
        return finish(src, dst)

    dtype = src.array.dtype
    if filter is not None:
        dtype = _STAND_INS.get(src.sample, dtype).newbyteorder("=")
    target = unfolded(dst, dst.array.dtype)
    run(unfolded(src, dtype), target, fill.astype(dtype))
    if target is not dst:
        dst.planes()[...] = target.array
    return finish(src, dst)


def unfolded(view: View, dtype: np.dtype[np.generic]) -> View:
    """`view`, or a copy if need be, with packed rows of `dtype` and its images apart."""
    if view.array.dtype == dtype and not view.folded and has_packed_rows(view):
        return view
    return View(copied(view.planes(), dtype), PLANES, None)


def _pyramid(source: View, shrink: float) -> list[View]:
    """The source and its halvings, until the filter need not be stretched four times or more."""
    levels = [source]
    while shrink >= 4 and (source.height > 1 or source.width > 1):
        sides = [(n, (n + 1) // 2) for n in (source.height, source.width)]
        shape = source.layout.resized(source.array.shape, *(half for _, half in sides))
        smaller = View(allocate(shape, source.array.dtype), source.layout, None)
        down, across = (taps.centred(taps.Filter.CATMULL_ROM, n, m, 0, n, True) for n, m in sides)
        kernels.resample.resample(source, smaller, down, across, get_num_threads())
        levels.append(source := smaller)
        shrink /= 2
    return levels
