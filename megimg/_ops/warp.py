"""warp_affine, warp_perspective and remap: their coordinates, checked and handed to the sampler."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.borders import BorderValue
from .._arrays.checks import IntPair
from .._arrays.images import Array, Image, Result
from .._arrays.limits import MAX_SIDE
from .._arrays.matrix import Matrices, as_matrices, inverted
from .._arrays.points import as_rectangular
from .._arrays.quantized import Quantized
from .._arrays.signatures import image_operator
from .._arrays.view import View, as_view, copied
from .._options import DIRECTIONS, Border, Direction, LayoutName, Sampler
from .sampling import Geometry, Sampling, each_image, sample
from .sampling import check_sampling as check_sampling


@image_operator
def warp_affine(
    image: Image,
    matrix: ArrayLike,
    shape: IntPair | None = None,
    *,
    direction: Direction = "dst_to_src",
    interpolation: Sampler = "linear",
    antialias: bool = False,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    image_index: Sequence[int] | Array | None = None,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Move, turn, scale and shear an image.

    Parameters
    ----------
    image : array_like or Quantized
    matrix : array_like
        2x3, or a stack with one for each result. Output pixel (x, y) reads the source at
        `matrix @ (x, y, 1)`. `megimg.matrices` builds such matrices.
    shape : (height, width), optional
        Of the result; the image's by default.
    direction : str
        "src_to_dst" takes a matrix that maps the other way, as OpenCV's builders give.
    interpolation : str
        nearest, nearest_exact, linear, cubic, catmull_rom, lanczos3 or lanczos4.
    antialias : bool
        Widen the filter wherever the map shrinks. Nearest ignores it.
    image_index : sequence of int, optional
        The image of the batch that each result shows. With none, the result is an empty batch.
    premultiply : bool
        The last channel is straight alpha: weigh the colours by it.
    border, border_value
        What lies outside the image: replicate by default, or constant if a value is given.
    layout, out
        As for every operator; see docs/conventions.md.

    Examples
    --------
    >>> warp_affine(np.array([[1, 2, 3]], np.uint8), [[1, 0, 1], [0, 1, 0]], border="constant")
    array([[2, 3, 0]], dtype=uint8)
    """
    sampling = check_sampling(interpolation, border, border_value, premultiply)
    src, matrices = as_view(image, layout), as_matrices(matrix, affine=True)
    return _warp(src, matrices, shape, direction, sampling, antialias, image_index, out)


@image_operator
def warp_perspective(
    image: Image,
    matrix: ArrayLike,
    shape: IntPair | None = None,
    *,
    direction: Direction = "dst_to_src",
    interpolation: Sampler = "linear",
    antialias: bool = False,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    image_index: Sequence[int] | Array | None = None,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """See an image from another angle. The arguments are those of `warp_affine`.

    `matrix` is 3x3: with (U, V, W) = `matrix @ (x, y, 1)`, output pixel (x, y) reads the source
    at (U/W, V/W). Where that is not finite, the pixel is `border_value`.
    """
    sampling = check_sampling(interpolation, border, border_value, premultiply)
    src, matrices = as_view(image, layout), as_matrices(matrix, affine=False)
    return _warp(src, matrices, shape, direction, sampling, antialias, image_index, out)


@image_operator
def remap(
    image: Image,
    map_xy: ArrayLike,
    *,
    interpolation: Sampler = "linear",
    border: Border | None = None,
    border_value: BorderValue | None = None,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Read each output pixel from wherever a map says.

    `map_xy` is (height, width, 2), or a stack with one for each image, and holds source positions
    in pixels, x first. Where one is not finite, the pixel is `border_value`. The other arguments
    are those of `warp_affine`.

    Examples
    --------
    >>> remap(np.array([[0, 100]], np.uint8), [[[1, 0], [0.25, 0]]])
    array([[100,  25]], dtype=uint8)
    """
    sampling = check_sampling(interpolation, border, border_value, premultiply)
    src = as_view(image, layout)
    return sample(src, map_geometry(src, map_xy), sampling, out)


def map_geometry(src: View, map_xy: ArrayLike) -> Geometry:
    images = each_image(src)
    maps = _stack("map_xy", check_map(map_xy), 3, len(images), "image")
    return Geometry(maps, (maps.shape[1], maps.shape[2]), images)


def check_map(map_xy: ArrayLike) -> Array:
    """A map or a stack of them, as contiguous float32 or float64."""
    maps = as_rectangular("map_xy", map_xy)
    if maps.dtype.kind not in "iuf" and maps.dtype.name != "bfloat16":
        raise TypeError(f"map_xy must hold real numbers, got dtype {maps.dtype}")
    if maps.ndim not in (3, 4) or maps.shape[-1] != 2 or not maps.size:
        raise ValueError(
            f"map_xy must be (height, width, 2), or a stack of such, got shape {maps.shape}"
        )
    if max(maps.shape[-3:]) > MAX_SIDE:
        raise ValueError(f"map_xy's sides must be at most {MAX_SIDE}, got shape {maps.shape}")
    single = maps.itemsize <= (4 if maps.dtype.kind == "f" else 2)
    dtype = np.float32 if single else np.float64
    is_ready = maps.dtype == dtype and maps.flags.c_contiguous and maps.flags.aligned
    return maps if is_ready else copied(maps, dtype)


def _warp(
    src: View,
    matrices: Matrices,
    shape: object,
    direction: object,
    sampling: Sampling,
    antialias: object,
    image_index: object,
    out: object,
) -> Result:
    geometry = matrix_geometry(src, matrices, shape, direction, image_index)
    shrink = _most_shrink(*geometry[:2]) if checks.flag("antialias", antialias) else 0
    return sample(src, geometry, sampling, out, shrink if shrink > 1 + 1e-9 else 0)


def matrix_geometry(
    src: View, matrices: Matrices, shape: object, direction: object, image_index: object
) -> Geometry:
    size = (src.height, src.width) if shape is None else checks.pair("shape", shape, checks.integer)
    if checks.choice("direction", direction, DIRECTIONS) == "src_to_dst":
        matrices = inverted(matrices)
    in_order = image_index is None
    images = each_image(src) if in_order else _check_image_index(image_index, src)
    matrices = _stack("matrix", matrices, 2, len(images), "image" if in_order else "image_index")
    return Geometry(matrices, size, images, in_order)


def _stack(name: str, array: Array, rank: int, count: int, each: str) -> Array:
    """`array` with a leading axis. One of rank `rank` serves all; a stack must hold `count`."""
    if array.ndim == rank:
        return array[None]
    if len(array) != count:
        raise ValueError(
            f"{name} must be a single one, or a stack with one for each {each} ({count}), "
            f"got a stack of {len(array)}"
        )
    return array


def _check_image_index(image_index: object, src: View) -> Array:
    images, batch = as_rectangular("image_index", image_index), len(each_image(src))
    if images.ndim != 1:
        raise ValueError(checks.wrong("image_index", "a list of indices", image_index))
    if images.size and images.dtype.kind not in "iu":
        raise TypeError(checks.wrong("image_index", "whole numbers", image_index))
    if images.size and (images.min() < 0 or images.max() >= batch):
        raise ValueError(checks.wrong("image_index", f"from 0 to {batch - 1}", images.tolist()))
    if src.axes[0] < 0 and len(images) != 1:
        raise ValueError(
            f"layout {src.layout.name} holds one image, but image_index asks for {len(images)}: "
            "add a batch axis, as in NHWC"
        )
    return images.astype(np.intp)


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
