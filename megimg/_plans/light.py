"""`premultiply` and `linear_light`: seeing stored values as the light that they stand for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from .._arrays.images import Array
from .._arrays.layouts import PLANES
from .._arrays.signatures import Premultiply
from .._arrays.spec import ImageSpec
from .._arrays.view import View, allocate, copied
from .._kernels.common.pixels import Sample, convert
from .._runtime.isa import kernels

Light = tuple[bool, bool]


def light_for(
    spec: ImageSpec, premultiply: Premultiply, linear_light: bool = False, paints: bool = False
) -> Light | None:
    """None if neither is wanted.

    "auto" weighs by a file's alpha, unless the picture is opaque, which is quicker without. Even
    then it does if a border may be clear, or if alpha must be kept out of linear light.
    """
    if premultiply == "auto":
        premultiply = spec.has_alpha and (paints or linear_light or not spec.is_opaque)
    if not (premultiply or linear_light):
        return None
    if spec.quantized:
        raise ValueError("premultiply and linear_light do not apply to a Quantized image")
    if premultiply and spec.channels in (1, 3):
        got = "one channel" if spec.channels == 1 else "three channels, as RGB has"
        raise ValueError(f"premultiply needs an image whose last channel is alpha, got {got}")
    return bool(premultiply), linear_light


@contextmanager
def as_light(src: View, dst: View, light: Light) -> Iterator[tuple[View, View]]:
    """Views through which a kernel reads and writes light. With alpha, a pixel's channels must lie
    together, so planar and blocked layouts are stood in for by copies."""
    source, target = (_together(view, light) for view in (src, dst))
    yield source, target
    if not np.may_share_memory(target.array, dst.array):
        planes = dst.planes()
        batch, groups, height, width, lanes = planes.shape
        planes[...] = np.moveaxis(target.array.reshape(batch, height, width, groups, lanes), 3, 1)


def _together(view: View, light: Light) -> View:
    planes = view.planes()
    if view.folded or planes.shape[1] > 1:
        pixels = copied(np.moveaxis(planes, 1, 3))
        planes = pixels.reshape(len(pixels), 1, view.height, view.width, -1)
    return _seen_as(planes, light)


def _seen_as(planes: Array, light: Light) -> View:
    premultiply, linear_light = light
    view = View(planes, PLANES, None)
    view.see_as_light(premultiply, kernels.colour.SRGB_CURVE if linear_light else None)
    return view


def amounts(view: View) -> View:
    """A float copy of a view that is seen as light."""
    dtype = np.dtype("f4" if view.sample <= Sample.F32 else "f8")
    floats = View(allocate(view.array.shape, dtype), view.layout, None)
    convert(view, floats)
    return floats


def pixel_amounts(pixel: Array, light: Light) -> Array:
    """The light of one stored pixel, as (1, channels)."""
    return amounts(_seen_as(pixel.reshape(1, 1, 1, 1, -1), light)).array.reshape(1, -1)
