"""The gradients of resize and gaussian_blur."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._arrays.borders import (
    BORDER_TAGS,
    BorderValue,
    check_border_value,
    choose_border,
    fill_lanes,
    fill_pixel,
)
from .._arrays.checks import FloatPair, IntPair
from .._arrays.images import Array, Image
from .._arrays.view import View, output_like
from .._kernels.common import taps
from .._ops.blur import KernelSize, Sigma, check_gaussians, half_kernel
from .._ops.move import pad
from .._ops.resize import Axis, axis_taps, nearest_indices, resize_axes
from .._options import BLUR_BORDERS, BlurBorder, Interpolation, LayoutName
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .common import (
    Gradients,
    Wrt,
    answer,
    blank_gradient,
    narrowed,
    output_view,
    refuse_light,
    refuse_transparent,
    source_view,
    through_transposes,
    work_dtype,
)
from .move import fold_margins


def resize(
    grad_output: ArrayLike,
    image: Image,
    shape: IntPair | None = None,
    *,
    width: int | None = None,
    height: int | None = None,
    scale: FloatPair | None = None,
    interpolation: Interpolation = "linear",
    antialias: bool = False,
    box: Sequence[float] | None = None,
    align_corners: bool = False,
    premultiply: bool = False,
    linear_light: bool = False,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.resize`."""
    refuse_light(premultiply, linear_light)
    src, sizing = source_view(image, layout), (shape, width, height, scale)
    down, across = resize_axes(
        src.height, src.width, sizing, interpolation, antialias, box, align_corners
    )
    dy = output_view(grad_output, src, down.m, across.m)

    def of_image() -> Array:
        return through_transposes(dy, blank_gradient(dy, src), _taps(down), _taps(across))

    return answer(wrt, image=of_image)


def _taps(axis: Axis) -> taps.Taps:
    if not axis.method.startswith("nearest"):
        return axis_taps(axis)
    indices = nearest_indices(axis)
    return taps.weighed_windows(indices, indices + 1, np.ones(axis.m), axis.n)


def gaussian_blur(
    grad_output: ArrayLike,
    image: Image,
    sigma: Sigma = None,
    *,
    ksize: KernelSize = None,
    border: BlurBorder | None = None,
    border_value: BorderValue | None = None,
    premultiply: bool = False,
    linear_light: bool = False,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.gaussian_blur`."""
    refuse_light(premultiply, linear_light)
    refuse_transparent(border)
    src = source_view(image, layout)
    border = choose_border(border, border_value, "reflect_101", BLUR_BORDERS)
    fill_pixel(check_border_value(border_value), src)  # only checked: it passes no gradient
    dy = output_view(grad_output, src, src.height, src.width)
    gaussians = check_gaussians(sigma, ksize)

    def weights() -> list[Array]:
        return [
            half_kernel(g, n, border)
            for g, n in zip(gaussians, (src.height, src.width), strict=True)
        ]

    def blurred(view: View, outside: BlurBorder) -> View:
        dst, zeros = output_like(view, view.height, view.width, None), fill_lanes((0,), view)
        down, across = weights()
        kernels.blur.blur(view, dst, down, across, BORDER_TAGS[outside], zeros, get_num_threads())
        return dst

    def of_image() -> Array:
        if border in ("constant", "reflect", "wrap"):  # the blur is then its own transpose
            return blurred(dy, border).array
        top, left = (len(half) - 1 for half in weights())
        values = narrowed(dy.array, work_dtype(dy.array))
        padded = View(pad(values, (top, left), layout=layout), dy.layout, None)
        dx = fold_margins(blurred(padded, "constant"), src, top, left, border)
        return narrowed(dx, dy.array.dtype)

    return answer(wrt, image=of_image)
