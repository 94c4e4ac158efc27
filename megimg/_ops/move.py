"""flip, crop and pad, which only move pixels and so take any dtype."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._arrays import checks
from .._arrays.borders import (
    BORDER_TAGS,
    BorderValue,
    check_border_value,
    choose_border,
    fill_pixel,
)
from .._arrays.checks import IntPair
from .._arrays.images import Array, Image, Result
from .._arrays.limits import MAX_SIDE
from .._arrays.memo import remembered
from .._arrays.quantized import Quantized
from .._arrays.signatures import image_operator
from .._arrays.view import View, as_view, finish, output_like
from .._kernels.common.pixels import fill_border_indices
from .._machine import require_memory
from .._options import BORDERS, Border, LayoutName
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads

Padding = IntPair | Sequence[Sequence[int]]
Margins = tuple[int, int]


@image_operator
def flip(
    image: Image,
    *,
    horizontal: bool = False,
    vertical: bool = False,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Mirror an image: `horizontal` exchanges left and right, and `vertical` top and bottom.

    Examples
    --------
    >>> flip(np.array([[1, 2, 3]]), horizontal=True)
    array([[3, 2, 1]])
    """
    src = as_view(image, layout)
    horizontal, vertical = checks.flag("horizontal", horizontal), checks.flag("vertical", vertical)
    dst = output_like(src, src.height, src.width, out)
    take_flipped(src, dst, horizontal, vertical)
    return finish(src, dst)


@image_operator
def crop(
    image: Image,
    box: Sequence[int],
    *,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Copy out the `box` (left, top, right, bottom), which must lie inside the image.

    Examples
    --------
    >>> crop(np.array([[1, 2, 3], [4, 5, 6]]), (1, 0, 3, 1))
    array([[2, 3]])
    """
    src = as_view(image, layout)
    left, top, right, bottom = edges = check_crop_box(box)
    checks.box_inside(edges, src.height, src.width)
    dst = output_like(src, bottom - top, right - left, out)
    take_flipped(src.part(slice(top, bottom), slice(left, right)), dst)
    return finish(src, dst)


@image_operator
def pad(
    image: Image,
    padding: Padding,
    *,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Extend an image by its border, which is constant by default.

    `padding` is one number, a (y, x) pair, or ((top, bottom), (left, right)).

    Examples
    --------
    >>> pad(np.array([[1, 2, 3]]), (0, 2), border="reflect")
    array([[2, 1, 1, 2, 3, 3, 2]])
    """
    src = as_view(image, layout)
    border = choose_border(border, border_value, "constant", BORDERS)
    (top, bottom), (left, right) = check_padding(padding)
    fill = fill_pixel(check_border_value(border_value), src)
    sides = top + src.height + bottom, left + src.width + right
    height, width = checks.pair("the result's sides", sides, checks.integer)
    dst = output_like(src, height, width, out, keep=border == "transparent")

    if border not in ("constant", "transparent"):
        rows, columns = np.empty(height, np.intp), np.empty(width, np.intp)
        fill_border_indices(rows, -top, src.height, BORDER_TAGS[border])
        fill_border_indices(columns, -left, src.width, BORDER_TAGS[border])
        kernels.take.take(src, dst, rows, columns, get_num_threads())
        return finish(src, dst)

    bottom, right = top + src.height, left + src.width
    take_flipped(src, dst.part(slice(top, bottom), slice(left, right)))
    if border == "constant":
        # From a whole row, as NumPy is slow to repeat a short pixel.
        require_memory(fill.nbytes * width, "a row of the border")
        planes, row = dst.planes(), fill[:, None, None].repeat(width, axis=2)
        planes[:, :, :top] = planes[:, :, bottom:] = row
        planes[:, :, top:bottom, :left] = row[:, :, :left]
        planes[:, :, top:bottom, right:] = row[:, :, right:]
    return finish(src, dst)


@remembered
def check_crop_box(box: object) -> tuple[int, int, int, int]:
    return checks.box(box, partial(checks.integer, low=-(2**62), high=2**62))


@remembered
def check_padding(padding: object) -> tuple[Margins, Margins]:
    """((top, bottom), (left, right))"""

    def margins(name: str, value: Any) -> Margins:
        return checks.pair(name, value, partial(checks.integer, low=0, high=MAX_SIDE))

    if checks.is_sequence(padding):
        checks.items("padding", padding, 2, "a number, (y, x) or ((top, bottom), (left, right))")
    return checks.pair("padding", padding, margins)


def take_flipped(src: View, dst: View, horizontal: bool = False, vertical: bool = False) -> None:
    kernels.take.flip(src, dst, horizontal, vertical, get_num_threads())
