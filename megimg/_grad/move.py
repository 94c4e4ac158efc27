"""The gradients of flip, crop and pad."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.borders import BorderValue, check_border_value, choose_border, fill_pixel
from .._arrays.images import Array, Image
from .._arrays.view import View, copied
from .._ops import move
from .._options import BORDERS, Border, LayoutName
from .common import (
    Gradients,
    Wrt,
    answer,
    narrowed,
    output_view,
    refuse_transparent,
    source_view,
    work_dtype,
)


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
    src = source_view(image, layout)
    dy = output_view(grad_output, src, src.height, src.width).array
    return answer(
        wrt, image=lambda: move.flip(dy, horizontal=horizontal, vertical=vertical, layout=layout)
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
    src = source_view(image, layout)
    left, top, right, bottom = edges = move.check_crop_box(box)
    checks.box_inside(edges, src.height, src.width)
    dy = output_view(grad_output, src, bottom - top, right - left).array
    margins = (top, src.height - bottom), (left, src.width - right)
    return answer(wrt, image=lambda: move.pad(dy, margins, layout=layout))


def pad(
    grad_output: ArrayLike,
    image: Image,
    padding: move.Padding,
    *,
    border: Border | None = None,
    border_value: BorderValue | None = None,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.pad`."""
    refuse_transparent(border)
    src = source_view(image, layout)
    border = choose_border(border, border_value, "constant", BORDERS)
    fill_pixel(check_border_value(border_value), src)  # only checked: it passes no gradient
    (top, bottom), (left, right) = move.check_padding(padding)
    dy = output_view(grad_output, src, top + src.height + bottom, left + src.width + right)

    def of_image() -> Array:
        if border == "constant":
            box = left, top, left + src.width, top + src.height
            return np.asarray(move.crop(dy.array, box, layout=layout))
        sums = View(copied(dy.array, work_dtype(dy.array)), dy.layout, None)
        return narrowed(fold_margins(sums, src, top, left, border), dy.array.dtype)

    return answer(wrt, image=of_image)


def fold_margins(padded: View, src: View, top: int, left: int, border: Border) -> Array:
    """The part of `padded` that is `src`'s, with its margins added to the pixels that they show.

    `padded` is spoilt.
    """
    values = padded.array
    for axis, first, n in (
        (src.layout.y_axis, top, src.height),
        (src.layout.x_axis, left, src.width),
    ):
        lines = np.moveaxis(values, axis, 0)
        inside = lines[first : first + n]
        _fold(inside, lines[:first], -first, border)
        _fold(inside, lines[first + n :], n, border)
        values = np.moveaxis(inside, 0, axis)
    return copied(values)


def _fold(inside: Array, margin: Array, start: int, border: Border) -> None:
    """Add each line of `margin`, the first of which lies at `start`, to the line that it shows."""
    n = len(inside)
    if border == "replicate" or n == 1:
        inside[0 if start < 0 else -1] += margin.sum(axis=0)
        return
    period = {"wrap": n, "reflect": 2 * n}.get(border, 2 * n - 2)
    if len(margin) > period:  # lines a period apart show the same
        rest = len(margin) % period
        whole = margin[rest:].reshape(-1, period, *margin.shape[1:]).sum(axis=0)
        _fold(inside, whole, start + rest, border)
        margin = margin[:rest]
    while len(margin):
        place = start % period
        count = min(len(margin), (n if place < n else period) - place)
        if place < n:
            inside[place : place + count] += margin[:count]
        else:
            end = period - place + (border != "reflect")
            inside[end - count : end] += margin[:count][::-1]
        margin, start = margin[count:], start + count
