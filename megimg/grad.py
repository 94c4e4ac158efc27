# Written by tools/generate.py. Do not edit.
"""The gradient of each operator.

Each function takes `grad_output`, which is shaped like the forward result, and then the forward
call's arguments, less `out`. It returns the gradient of whatever `wrt` names: "image", and for
warps "matrix" or for remap "map_xy"; or a tuple of gradients for a tuple of names. The image's
has the dtype of `grad_output`, and a matrix's or map's has its own. Every pixel that ties for a
window's maximum gets all of that window's gradient.

Examples
--------
>>> import numpy as np
>>> resize(np.ones((1, 4)), np.zeros((1, 2)), (1, 4))
array([[2., 2.]])"""

from collections.abc import Sequence

from numpy.typing import ArrayLike, DTypeLike

from ._arrays.checks import FloatPair, IntPair
from ._arrays.images import Array, Image
from ._arrays.signatures import BorderValue, KernelSize, Margins, PerChannel, Sigma
from ._ops.expand import repeat_gradient, tile_gradient
from ._ops.gradients import Gradients, Wrt, gradient
from ._options import (
    BlurBorder,
    Border,
    Direction,
    Interpolation,
    LayoutName,
    PoolMode,
    Sampler,
    WindowKind,
)

__all__ = [
    "adaptive_pool",
    "box_blur",
    "correlate",
    "crop",
    "cvt_color",
    "flip",
    "gaussian_blur",
    "normalize",
    "pad",
    "pool",
    "remap",
    "repeat",
    "resize",
    "rotate",
    "sharpen",
    "tile",
    "warp_affine",
    "warp_perspective",
]


def adaptive_pool(
    grad_output: ArrayLike,
    image: Image,
    shape: IntPair,
    *,
    mode: PoolMode = "average",
    windows: WindowKind = "uniform",
    nodata: float | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.adaptive_pool`."""
    return gradient("adaptive_pool", grad_output, image, layout, wrt, shape, mode, windows, nodata)


def box_blur(
    grad_output: ArrayLike,
    image: Image,
    ksize: IntPair,
    *,
    nodata: float | None = None,
    border: BlurBorder | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.box_blur`."""
    return gradient(
        "box_blur", grad_output, image, layout, wrt, ksize, nodata, border, border_value
    )


def correlate(
    grad_output: ArrayLike,
    image: Image,
    kernel: ArrayLike,
    *,
    dtype: DTypeLike | None = None,
    premultiply: bool = False,
    nodata: float | None = None,
    border: BlurBorder | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.correlate`."""
    return gradient(
        "correlate",
        grad_output,
        image,
        layout,
        wrt,
        kernel,
        dtype,
        premultiply,
        nodata,
        border,
        border_value,
    )


def crop(
    grad_output: ArrayLike,
    image: Image,
    box: Sequence[int],
    *,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.crop`."""
    return gradient("crop", grad_output, image, layout, wrt, box)


def cvt_color(
    grad_output: ArrayLike,
    image: Image,
    code: str,
    *,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.cvt_color`."""
    return gradient("cvt_color", grad_output, image, layout, wrt, code)


def flip(
    grad_output: ArrayLike,
    image: Image,
    *,
    horizontal: bool = False,
    vertical: bool = False,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.flip`."""
    return gradient("flip", grad_output, image, layout, wrt, horizontal, vertical)


def gaussian_blur(
    grad_output: ArrayLike,
    image: Image,
    sigma: Sigma | None = None,
    *,
    ksize: KernelSize | None = None,
    premultiply: bool = False,
    linear_light: bool = False,
    nodata: float | None = None,
    border: BlurBorder | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.gaussian_blur`."""
    return gradient(
        "gaussian_blur",
        grad_output,
        image,
        layout,
        wrt,
        sigma,
        ksize,
        premultiply,
        linear_light,
        nodata,
        border,
        border_value,
    )


def normalize(
    grad_output: ArrayLike,
    image: Image,
    mean: PerChannel,
    std: PerChannel,
    *,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.normalize`."""
    return gradient("normalize", grad_output, image, layout, wrt, mean, std)


def pad(
    grad_output: ArrayLike,
    image: Image,
    padding: Margins,
    *,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.pad`."""
    return gradient("pad", grad_output, image, layout, wrt, padding, border, border_value)


def pool(
    grad_output: ArrayLike,
    image: Image,
    window: IntPair,
    *,
    mode: PoolMode = "max",
    stride: IntPair | None = None,
    padding: IntPair = 0,
    nodata: float | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.pool`."""
    return gradient("pool", grad_output, image, layout, wrt, window, mode, stride, padding, nodata)


def remap(
    grad_output: ArrayLike,
    image: Image,
    map_xy: ArrayLike,
    *,
    interpolation: Sampler = "linear",
    premultiply: bool = False,
    nodata: float | None = None,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.remap`."""
    return gradient(
        "remap",
        grad_output,
        image,
        layout,
        wrt,
        map_xy,
        interpolation,
        premultiply,
        nodata,
        border,
        border_value,
    )


repeat = repeat_gradient


def resize(
    grad_output: ArrayLike,
    image: Image,
    shape: IntPair | None = None,
    *,
    width: int | None = None,
    height: int | None = None,
    scale: FloatPair | None = None,
    box: Sequence[float] | None = None,
    align_corners: bool = False,
    interpolation: Interpolation = "linear",
    antialias: bool = False,
    premultiply: bool = False,
    linear_light: bool = False,
    nodata: float | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.resize`."""
    return gradient(
        "resize",
        grad_output,
        image,
        layout,
        wrt,
        shape,
        width,
        height,
        scale,
        box,
        align_corners,
        interpolation,
        antialias,
        premultiply,
        linear_light,
        nodata,
    )


def rotate(
    grad_output: ArrayLike,
    image: Image,
    degrees: float,
    *,
    expand: bool = True,
    interpolation: Sampler = "linear",
    premultiply: bool = False,
    nodata: float | None = None,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.rotate`."""
    return gradient(
        "rotate",
        grad_output,
        image,
        layout,
        wrt,
        degrees,
        expand,
        interpolation,
        premultiply,
        nodata,
        border,
        border_value,
    )


def sharpen(
    grad_output: ArrayLike,
    image: Image,
    sigma: Sigma = 1.0,
    *,
    amount: float = 1.0,
    threshold: float = 0,
    premultiply: bool = False,
    nodata: float | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.sharpen`."""
    return gradient(
        "sharpen", grad_output, image, layout, wrt, sigma, amount, threshold, premultiply, nodata
    )


tile = tile_gradient


def warp_affine(
    grad_output: ArrayLike,
    image: Image,
    matrix: ArrayLike,
    shape: IntPair | None = None,
    *,
    direction: Direction = "dst_to_src",
    antialias: bool = False,
    image_index: Sequence[int] | Array | None = None,
    interpolation: Sampler = "linear",
    premultiply: bool = False,
    nodata: float | None = None,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.warp_affine`."""
    return gradient(
        "warp_affine",
        grad_output,
        image,
        layout,
        wrt,
        matrix,
        shape,
        direction,
        antialias,
        image_index,
        interpolation,
        premultiply,
        nodata,
        border,
        border_value,
    )


def warp_perspective(
    grad_output: ArrayLike,
    image: Image,
    matrix: ArrayLike,
    shape: IntPair | None = None,
    *,
    direction: Direction = "dst_to_src",
    antialias: bool = False,
    image_index: Sequence[int] | Array | None = None,
    interpolation: Sampler = "linear",
    premultiply: bool = False,
    nodata: float | None = None,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.warp_perspective`."""
    return gradient(
        "warp_perspective",
        grad_output,
        image,
        layout,
        wrt,
        matrix,
        shape,
        direction,
        antialias,
        image_index,
        interpolation,
        premultiply,
        nodata,
        border,
        border_value,
    )
