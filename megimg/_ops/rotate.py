"""rotate: quarter turns move pixels, and other angles are affine warps."""

from __future__ import annotations

import math

import numpy as np

from .._arrays import checks
from .._arrays.borders import BorderValue, fill_pixel
from .._arrays.images import Array, Image, Result
from .._arrays.memo import remembered
from .._arrays.quantized import Quantized
from .._arrays.signatures import image_operator
from .._arrays.view import View, as_view, copied, finish, output_like
from .._kernels.common.pixels import has_packed_rows
from .._options import Border, LayoutName, Sampler
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .move import take_flipped
from .sampling import Geometry, check_sampling, each_image, sample


@image_operator
def rotate(
    image: Image,
    degrees: float,
    *,
    expand: bool = True,
    interpolation: Sampler = "linear",
    border: Border | None = None,
    border_value: BorderValue | None = None,
    premultiply: bool = False,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Turn an image counter-clockwise about its centre.

    With `expand` the result grows to hold all of it, and multiples of 90 only move pixels.
    Without, it keeps its size. The other arguments are those of `warp_affine`, but the border is
    constant by default.

    Examples
    --------
    >>> rotate(np.array([[1, 2, 3]], np.uint8), 90)
    array([[3],
           [2],
           [1]], dtype=uint8)
    """
    src = as_view(image, layout)
    degrees, size, quarters = _plan(src.height, src.width, degrees, expand)
    sampling = check_sampling(interpolation, border, border_value, premultiply, "constant")
    if quarters is not None:
        if sampling.border_value != (0,):
            fill_pixel(sampling.border_value, src)  # unused, but checked as at any other angle
        dst = output_like(src, size[0], size[1], out, sampling.border == "transparent")
        _turn(src, dst, quarters)
        return finish(src, dst)
    if degrees % 90 == 0 and (src.height - src.width) % 2 == 0:  # centres fall on centres
        sampling = sampling._replace(interpolation="nearest")
    return sample(src, rotation_geometry(src, degrees, size), sampling, out)


@remembered
def _plan(
    height: int, width: int, degrees: object, expand: object
) -> tuple[float, tuple[int, int], int | None]:
    """The angle, the result's size, and the number of quarter turns if that is all there is."""
    angle = checks.finite("degrees", degrees)
    size = rotated_size(height, width, angle, checks.flag("expand", expand))
    return angle, size, int(angle % 360) // 90 if only_turns(height, width, angle, size) else None


def only_turns(height: int, width: int, degrees: float, size: tuple[int, int]) -> bool:
    """Whether a result of this size holds just the image's pixels, rearranged."""
    return degrees % 90 == 0 and size == rotated_size(height, width, degrees, True)


def rotation_geometry(src: View, degrees: float, size: tuple[int, int]) -> Geometry:
    cos, sin = cos_sin(degrees)
    x, y = (size[1] - 1) / 2, (size[0] - 1) / 2
    matrix = [
        [cos, -sin, (src.width - 1) / 2 - cos * x + sin * y],
        [sin, cos, (src.height - 1) / 2 - sin * x - cos * y],
        [0, 0, 1],
    ]
    return Geometry(np.array([matrix], np.float64), size, each_image(src))


def cos_sin(degrees: float) -> tuple[float, float]:
    """Exact at multiples of 90."""
    if degrees % 90 == 0:
        return ((1, 0), (0, 1), (-1, 0), (0, -1))[int(degrees % 360) // 90]
    angle = math.radians(math.fmod(degrees, 360))
    return math.cos(angle), math.sin(angle)


def rotated_size(height: int, width: int, degrees: float, expand: bool) -> tuple[int, int]:
    if not expand:
        return height, width
    if degrees % 90 == 0:
        return (width, height) if degrees % 180 else (height, width)
    cos, sin = (abs(part) for part in cos_sin(degrees))
    sides = (height * cos + width * sin, width * cos + height * sin)
    return checks.pair("the result's sides", [math.ceil(s - 1e-6) for s in sides], checks.integer)


def _turn(src: View, dst: View, quarters: int) -> None:
    if quarters % 2 == 0:
        take_flipped(src, dst, horizontal=quarters == 2, vertical=quarters == 2)
        return
    if not has_packed_rows(src):
        src = View(copied(src.array), src.layout, None)
    kernels.turn.transpose_pixels(src, dst, quarters, get_num_threads())
