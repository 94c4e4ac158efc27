"""A step's `border_value`: numbers in stored units, or a colour that suits any picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arrays import checks
from .._arrays.dtypes import round_half_away
from .._arrays.view import Array, View
from .._files.colours import as_colour

BorderValueLike = float | Sequence[float] | str
BorderValue = float | tuple[float, ...] | str


def check_border_value(value: Any) -> BorderValue:
    """The checks that need no image."""
    if isinstance(value, str):
        as_colour("border_value", value)
        return value
    if checks.is_sequence(value):
        return tuple(checks.real("border_value", item) for item in value)
    return checks.real("border_value", value)


def is_colourful(value: BorderValue) -> bool:
    """Whether this names a colour that a grey picture cannot show."""
    return isinstance(value, str) and not as_colour("border_value", value).is_grey


def border_pixel(value: BorderValue, view: View, icc_profile: bytes | None) -> Array:
    """One pixel of `value` in the view's dtype, shaped to broadcast over its array."""
    dtype, channels = view.array.dtype, view.channels
    limits = np.iinfo(dtype) if dtype.kind in "iu" else None
    if isinstance(value, str):
        full_scale = limits.max if limits else 1
        value = as_colour("border_value", value).stored(channels, full_scale, icc_profile)
    if isinstance(value, tuple) and len(value) != channels:
        wanted = f"one number, or one for each of the {channels} channels"
        raise ValueError(checks.wrong("border_value", wanted, value))

    values = np.full(channels, value, np.float64)
    if limits:
        if np.isnan(values).any():
            raise ValueError(checks.wrong("border_value", f"a number that {dtype} can hold", value))
        values = round_half_away(values.clip(limits.min, limits.max))

    # Groups come before lanes in every layout, so the channels are already in order.
    _, group_axis, _, _, lane_axis = view.axes
    extents = enumerate(view.array.shape)
    shape = [extent if axis in (group_axis, lane_axis) else 1 for axis, extent in extents]
    return values.astype(dtype).reshape(shape)
