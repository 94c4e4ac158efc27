"""resize: the geometry of each axis, handed to the resampling or the gathering kernel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import checks
from .._arrays.checks import FloatPair, IntPair
from .._arrays.images import Array, Image, Result
from .._arrays.limits import MAX_SIDE
from .._arrays.memo import remembered
from .._arrays.quantized import Quantized
from .._arrays.signatures import image_operator
from .._arrays.view import View, as_view, finish, output_like
from .._kernels.common import taps
from .._options import INTERPOLATIONS, NEAREST, Interpolation, LayoutName
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .filters import FILTERS
from .light import Light, as_light, check_light

Box = tuple[float, float, float, float]
Kept = tuple[int, int, int, int]
Indices = NDArray[np.intp]
# Down and across: the taps, unless the method is a nearest one, and the pixels to copy, if nothing
# is blended. Linear shrinks by 3 so, and area grows by 2.
Plan = tuple[tuple[taps.Taps, taps.Taps] | None, tuple[Indices, Indices] | None]

_KEPT_PIXELS = 16384  # on an axis, before and after: keeps the caches of plans to megabytes


class Axis(NamedTuple):
    """The stretch from `start` to `stop` of `n` pixels becomes `m` pixels."""

    n: int
    m: int
    start: float
    stop: float
    method: Interpolation
    antialias: bool
    align_corners: bool


@image_operator
def resize(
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
    out: Array | Quantized | None = None,
) -> Result:
    """Resample an image to another size.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch. Channels are resized independently.
    shape, width, height, scale
        The new size: exactly one of `shape` (height, width), `scale` (a factor, or a (y, x)
        pair), or `width` and/or `height`. A side left out keeps the aspect ratio.
    interpolation : str
        nearest, nearest_exact, linear, cubic, catmull_rom, area, lanczos3 or lanczos4.
    antialias : bool
        Widen the kernel when shrinking, as Pillow does, so that every source pixel counts.
    box : (left, top, right, bottom), optional
        The part to resize, in pixel edges; fractions are allowed. `scale` and the aspect ratio
        then refer to it.
    align_corners : bool
        Map the centres of the corner pixels onto each other, as PyTorch can.
    premultiply : bool
        The last channel is straight alpha: weigh the colours by it.
    linear_light : bool
        The values are sRGB: filter the intensities that they stand for.
    layout, out
        As for every operator; see docs/conventions.md.

    Returns
    -------
    ndarray or Quantized
        In the layout and dtype of `image`; `out` itself when given.

    Examples
    --------
    >>> resize(np.array([[0, 100]], np.uint8), (1, 4))
    array([[  0,  25,  75, 100]], dtype=uint8)
    """
    src = as_view(image, layout)
    down, across, plan = _prepare(
        src.height,
        src.width,
        shape,
        width,
        height,
        scale,
        interpolation,
        antialias,
        box,
        align_corners,
    )
    return resample(src, down, across, check_light(src, premultiply, linear_light), out, plan)


@partial(remembered, size=16)
def _prepare(height: int, width: int, *options: Any) -> tuple[Axis, Axis, Plan | None]:
    """A large plan is not kept, and waits until its result is known to fit in memory."""
    down, across = resize_axes(height, width, options[:4], *options[4:])
    is_small = max(down.n + down.m, across.n + across.m) <= _KEPT_PIXELS
    return down, across, _plan(down, across, None) if is_small else None


def resample(
    src: View,
    down: Axis,
    across: Axis,
    light: Light | None,
    out: object = None,
    plan: Plan | None = None,
    kept: Kept | None = None,
) -> Result:
    """The resized image, or only the box `kept` of it, which then has the very same values."""
    if down.method not in NEAREST:
        src.require_computable(', or use interpolation="nearest_exact"')
    if kept:
        dst = output_like(src, kept[3] - kept[1], kept[2] - kept[0], out)
    else:
        dst = output_like(src, down.m, across.m, out)
    blend, copy = plan or _plan(down, across, kept)
    if kept and blend:
        whole = axis_taps(down), axis_taps(across)
        rows, columns = whole[0].reads(*kept[1::2]), whole[1].reads(*kept[::2])
        part = src.part(slice(*rows), slice(*columns))
    else:
        part = src
    if light and blend:
        with as_light(part, dst, light) as views:
            kernels.resample.resample(*views, *blend, get_num_threads())
    elif copy:
        kernels.take.take(part, dst, copy[0], copy[1], get_num_threads())
    elif blend:
        kernels.resample.resample(part, dst, blend[0], blend[1], get_num_threads())
    return finish(src, dst)


def _plan(down: Axis, across: Axis, kept: Kept | None) -> Plan:
    left, top, right, bottom = kept or (0, 0, across.m, down.m)
    if down.method in NEAREST:
        return None, (nearest_indices(down)[top:bottom], nearest_indices(across)[left:right])
    vertical, horizontal = axis_taps(down), axis_taps(across)
    if kept:
        vertical, horizontal = taps.part(vertical, top, bottom), taps.part(horizontal, left, right)
    if not (vertical.only_copies() and horizontal.only_copies()):
        return (vertical, horizontal), None
    rows, columns = np.empty(bottom - top, np.intp), np.empty(right - left, np.intp)
    vertical.fill_copied(rows)
    horizontal.fill_copied(columns)
    return (vertical, horizontal), (rows, columns)


def resize_axes(
    height: int,
    width: int,
    sizing: Sequence[object],
    interpolation: object,
    antialias: object,
    box: object,
    align_corners: object,
) -> tuple[Axis, Axis]:
    """Down and across, for an image of this size. `sizing` is (shape, width, height, scale)."""
    method, widen, edges, align = check_resize_options(interpolation, antialias, box, align_corners)
    if edges:
        checks.box_inside(edges, height, width)
    left, top, right, bottom = edges or (0, 0, width, height)
    rows, columns = output_size(bottom - top, right - left, *sizing)
    return (
        Axis(height, rows, top, bottom, method, widen, align),
        Axis(width, columns, left, right, method, widen, align),
    )


def check_resize_options(
    interpolation: object, antialias: object, box: object, align_corners: object
) -> tuple[Interpolation, bool, Box | None, bool]:
    """The checks that need no image."""
    method = checks.choice("interpolation", interpolation, INTERPOLATIONS)
    widen = checks.flag("antialias", antialias)
    align = checks.flag("align_corners", align_corners)
    edges = None if box is None else checks.box(box, checks.finite)
    if align and (widen or edges or method not in FILTERS):
        other = "antialias" if widen else "box" if edges else f"interpolation {method}"
        raise ValueError(
            f"align_corners cannot be used with {other}; it needs one of {', '.join(FILTERS)}, "
            "without antialias or box"
        )
    return method, widen, edges, align


def output_size(
    height: float, width: float, shape: object, new_width: object, new_height: object, scale: object
) -> tuple[int, int]:
    """The (height, width) that resize's sizing arguments ask for, from this height and width."""
    by_sides = new_width is not None or new_height is not None
    if (shape is not None) + (scale is not None) + by_sides != 1:
        given = {"shape": shape, "width": new_width, "height": new_height, "scale": scale}
        names = " and ".join(name for name, value in given.items() if value is not None)
        raise ValueError(
            f"give exactly one of shape, scale, or width and/or height; got {names or 'none'}"
        )
    if isinstance(shape, float):
        raise TypeError(checks.wrong("shape", "whole numbers (a factor is scale=)", shape))
    if shape is not None:
        return checks.pair("shape", shape, checks.integer)
    if scale is not None:
        y, x = checks.pair("scale", scale, checks.positive)
        return _rounded_side(height * y), _rounded_side(width * x)
    rows = None if new_height is None else checks.integer("height", new_height)
    columns = None if new_width is None else checks.integer("width", new_width)
    return (
        rows or _rounded_side(height * (columns or 0) / width),
        columns or _rounded_side(width * (rows or 0) / height),
    )


def _rounded_side(size: float) -> int:
    if size > MAX_SIDE:
        raise ValueError(f"the result's sides must be at most {MAX_SIDE} pixels, got {size:.6g}")
    return max(1, math.floor(size + 0.5))


def nearest_indices(axis: Axis) -> Indices:
    indices = np.empty(axis.m, np.intp)
    taps.fill_nearest(indices, axis.n, axis.start, axis.stop, axis.method == "nearest_exact")
    return indices


def _make_taps(axis: Axis) -> taps.Taps:
    n, m, start, stop, method, antialias, align_corners = axis
    whole_pixels = stop - start == m and start % 1 == 0  # every method copies; area has one tap
    if method == "area" or whole_pixels:
        return taps.area(n, m, start, stop)
    if align_corners:
        return taps.corner_aligned(FILTERS[method], n, m)
    return taps.centred(FILTERS[method], n, m, start, stop, antialias)


_remembered_taps = lru_cache(maxsize=16)(_make_taps)


def axis_taps(axis: Axis) -> taps.Taps:
    return _remembered_taps(axis) if axis.n + axis.m <= _KEPT_PIXELS else _make_taps(axis)
