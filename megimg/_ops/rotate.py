"""rotate: quarter turns move pixels, and other angles are affine warps."""

from __future__ import annotations

import math

import numpy as np

from .._arrays import checks
from .._arrays.borders import BorderValue, fill_pixel
from .._arrays.quantized import Quantized
from .._arrays.view import Array, Image, Result, View, as_view, finish, output_like
from .._kernels.pixels import has_packed_rows
from .._options import Border, LayoutName, Sampler
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .move import take_flipped
from .sampling import check_sampling, sample

_ALL, _REVERSED = slice(None), slice(None, None, -1)


def rotate(
    image: Image,
    degrees: float,
    *,
    expand: bool = True,
    interpolation: Sampler = "linear",
    border: Border = "constant",
    border_value: BorderValue = 0,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Turn an image counter-clockwise about its centre.

    With `expand` the result grows to hold all of it, and multiples of 90 only move pixels.
    Without, it keeps its size. The other arguments are those of `warp_affine`.

    Examples
    --------
    >>> rotate(np.array([[1, 2, 3]], np.uint8), 90)
    array([[3],
           [2],
           [1]], dtype=uint8)
    """
    src, degrees = as_view(image, layout), checks.finite("degrees", degrees)
    sampling = check_sampling(interpolation, border, border_value)
    height, width = rotated_size(src.height, src.width, degrees, checks.flag("expand", expand))

    if degrees % 90 == 0:
        if (height, width) == rotated_size(src.height, src.width, degrees, True):
            fill_pixel(sampling.border_value, src)  # unused, but checked as at any other angle
            dst = output_like(src, height, width, out, keep=sampling.border == "transparent")
            _turn(src, dst, int(degrees % 360) // 90)
            return finish(src, dst)
        if (src.height - src.width) % 2 == 0:  # centres fall on centres
            sampling = sampling._replace(interpolation="nearest")

    cos, sin = cos_sin(degrees)
    x, y = (width - 1) / 2, (height - 1) / 2
    matrix = [
        [cos, -sin, (src.width - 1) / 2 - cos * x + sin * y],
        [sin, cos, (src.height - 1) / 2 - sin * x - cos * y],
        [0, 0, 1],
    ]
    return sample(src, np.array([matrix], np.float64), (height, width), sampling, out)


def cos_sin(degrees: float) -> tuple[float, float]:
    """Exact at multiples of 90."""
    if degrees % 90 == 0:
        return ((1, 0), (0, 1), (-1, 0), (0, -1))[int(degrees % 360) // 90]
    angle = math.radians(math.fmod(degrees, 360))
    return math.cos(angle), math.sin(angle)


def rotated_size(height: int, width: int, degrees: float, expand: bool) -> tuple[int, int]:
    if not expand:
        return height, width
    cos, sin = (abs(part) for part in cos_sin(degrees))
    sides = (height * cos + width * sin, width * cos + height * sin)
    return checks.pair("the result's sides", [math.ceil(s - 1e-6) for s in sides], checks.integer)


def _turn(src: View, dst: View, quarters: int) -> None:
    if quarters % 2 == 0:
        take_flipped(src, dst, horizontal=quarters == 2, vertical=quarters == 2)
        return
    if not has_packed_rows(src):
        src = View(src.array.copy(), src.layout, None)
    if quarters == 1:
        dst = dst.part(_REVERSED, _ALL)
    else:
        src = src.part(_REVERSED, _ALL)
    kernels.turn.transpose_pixels(src, dst, get_num_threads())
