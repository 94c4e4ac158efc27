"""The `border` and `border_value` arguments."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from .._kernels.pixels import Border
from .._options import BORDERS
from . import checks
from .dtypes import round_half_away
from .images import Array
from .quantized import STORAGE, Quantized
from .view import View, allocate

BorderValue = float | Sequence[float]
BORDER_TAGS = {name: Border[name.upper()] for name in BORDERS}


def check_border_value(value: Any) -> tuple[float, ...]:
    """One number or several. Integers stay integers, which keeps large labels exact."""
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
        if dtype.kind in "iu":
            values = tuple(_stored_integer(value, src) for value in values)
        else:
            values = tuple(checks.real("border_value", value) for value in values)
        with np.errstate(over="ignore"):
            pixel.reshape(-1)[:] = np.array(values, dtype)
    return pixel


def _stored_integer(value: float, src: View) -> int:
    if isinstance(src.origin, Quantized):
        _, low, high = STORAGE[src.origin.kind]
    else:
        info = np.iinfo(src.array.dtype)
        low, high = info.min, info.max
    if isinstance(value, float) and math.isnan(value):
        raise ValueError(f"border_value must not be NaN for an image of {src.array.dtype}")
    value = min(max(value, low), high)
    return value if isinstance(value, int) else int(round_half_away(np.array(value)))


def fill_lanes(values: tuple[float, ...], src: View) -> Array:
    """The same as float64, with as many lanes as kernels see in `src`."""
    pixel = fill_pixel(values, src).astype(np.float64)
    return np.tile(pixel, src.array.shape[3]) if src.folded else pixel
