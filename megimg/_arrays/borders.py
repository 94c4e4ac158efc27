"""The `border` and `border_value` arguments."""

from __future__ import annotations

import math
from numbers import Integral
from typing import Any

import numpy as np

from .._kernels.common.pixels import Border
from .._options import BORDERS
from . import checks
from .dtypes import range_of, round_half_away
from .images import Array
from .quantized import STORAGE
from .spec import ImageSpec
from .view import allocate

BORDER_TAGS = {name: Border[name.upper()] for name in BORDERS}


def check_border_value(name: str, value: Any) -> float | tuple[float, ...]:
    """One number or several. Integers stay integers, which keeps large labels exact."""
    numbers = tuple(
        int(number) if isinstance(number, Integral) else checks.real(name, number)
        for number in (value if checks.is_sequence(value) else (value,))
    )
    return numbers[0] if len(numbers) == 1 else numbers


def fill_pixel(value: Any, spec: ImageSpec) -> Array:
    """A checked `border_value` as a pixel in the image's dtype, of shape (groups, lanes).

    None is 0.
    """
    shape, (_, group_axis, _, _, lane_axis) = (*spec.shape, 1), spec.layout.axes
    groups, lanes = shape[group_axis], shape[lane_axis]  # an absent axis is -1
    values = value if type(value) is tuple else (value,)
    if len(values) not in (1, groups * lanes):
        raise ValueError(
            f"border_value must be one number or one for each of {groups * lanes} channels, "
            f"got {len(values)}"
        )
    dtype = spec.dtype
    pixel = allocate((groups, lanes), dtype, zeroed=True)
    if any(values):
        stored = _stored_integer if dtype.kind in "biu" else _stored_float
        pixel.reshape(-1)[:] = np.array([stored(value, spec) for value in values], dtype)
    return pixel


def stored_range(spec: ImageSpec) -> tuple[int, int]:
    """The least and the greatest value that an image of integers or bools may hold."""
    return STORAGE[spec.quantized[0]][1:] if spec.quantized else range_of(spec.dtype)


def _stored_integer(value: float, spec: ImageSpec) -> int:
    kind, (low, high) = spec.quantized[0] if spec.quantized else spec.dtype.name, stored_range(spec)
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


def _stored_float(value: float, spec: ImageSpec) -> float:
    number, dtype = checks.real("border_value", value), spec.dtype
    with np.errstate(over="ignore"):
        if np.isinf(dtype.type(number)) and abs(value) != math.inf:
            raise _unheld(value, "within the range, or infinite,", dtype.name)
    return number


def _unheld(value: float, limits: str, kind: str) -> ValueError:
    message = checks.wrong("border_value", f"{limits} for an image of {kind}", value)
    return ValueError(f"{message}: give another value, or convert the image to a wider type")


def fill_lanes(value: object, spec: ImageSpec) -> Array:
    """The same as float64, with as many lanes as kernels see: in CHWN4, the whole batch's."""
    pixel = fill_pixel(value, spec).astype(np.float64)
    return np.tile(pixel, spec.batch) if spec.layout.name == "CHWN4" else pixel
