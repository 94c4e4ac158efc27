"""The `border` and `border_value` arguments."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from .._kernels.common.pixels import Border
from .._options import BORDERS
from . import checks
from .checks import Name
from .dtypes import round_half_away
from .images import Array
from .quantized import STORAGE, Quantized
from .view import View, allocate

BorderValue = float | Sequence[float]
BORDER_TAGS = {name: Border[name.upper()] for name in BORDERS}


def choose_border(border: object, value: object, default: Name, names: Collection[Name]) -> Name:
    """The border that the two arguments ask for: a value alone means a constant one."""
    if border is None:
        border = default if value is None else "constant"
    return checks.choice("border", border, names)


def check_border_value(value: Any) -> tuple[float, ...]:
    """One number or several; 0 for None. Integers stay integers, which keeps large labels exact."""
    if value is None:
        return (0,)
    if type(value) is int:
        return (value,)
    return tuple(
        int(number) if isinstance(number, Integral) else checks.real("border_value", number)
        for number in (value if checks.is_sequence(value) else (value,))
    )


def fill_pixel(values: tuple[float, ...], src: View) -> Array:
    """The constant border's pixel in the image's dtype, as (groups, lanes)."""
    shape, (_, group_axis, _, _, lane_axis) = (*src.array.shape, 1), src.axes
    groups, lanes = shape[group_axis], shape[lane_axis]  # an absent axis is -1
    if len(values) not in (1, groups * lanes):
        raise ValueError(
            f"border_value must be one number or one for each of {groups * lanes} channels, "
            f"got {len(values)}"
        )
    dtype = src.array.dtype
    pixel = allocate((groups, lanes), dtype, zeroed=True)
    if any(values):
        stored = _stored_integer if dtype.kind in "biu" else _stored_float
        pixel.reshape(-1)[:] = np.array([stored(value, src) for value in values], dtype)
    return pixel


def stored_range(image: object, dtype: np.dtype[Any]) -> tuple[int, int]:
    """The least and the greatest value that an image of integers or bools may hold."""
    if isinstance(image, Quantized):
        return STORAGE[image.kind][1:]
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


def _stored_integer(value: float, src: View) -> int:
    kind = src.origin.kind if isinstance(src.origin, Quantized) else src.array.dtype.name
    low, high = stored_range(src.origin, src.array.dtype)
    if isinstance(value, float):
        if math.isnan(value):
            raise ValueError(f"border_value must not be NaN for an image of {kind}")
        if value == float(high):  # which for 64 bits is one more
            return high
        if math.isfinite(value) and low <= (whole := int(round_half_away(np.array(value)))) <= high:
            return whole
    elif low <= value <= high:
        return value
    raise _unheld(value, f"from {low} to {high}", kind)


def _stored_float(value: float, src: View) -> float:
    number, dtype = checks.real("border_value", value), src.array.dtype
    with np.errstate(over="ignore"):
        if np.isinf(dtype.type(number)) and abs(value) != math.inf:
            raise _unheld(value, "within the range, or infinite,", dtype.name)
    return number


def _unheld(value: float, limits: str, kind: str) -> ValueError:
    message = checks.wrong("border_value", f"{limits} for an image of {kind}", value)
    return ValueError(f"{message}: give another value, or convert the image to a wider type")


def fill_lanes(values: tuple[float, ...], src: View) -> Array:
    """The same as float64, with as many lanes as kernels see in `src`."""
    pixel = fill_pixel(values, src).astype(np.float64)
    return np.tile(pixel, src.array.shape[3]) if src.folded else pixel
