"""Where a job crosses between a picture file and a bare array in a .npy file."""

from typing import cast

import numpy as np

from .._arrays.layouts import LAYOUTS
from .._arrays.view import Array
from .._files.errors import Notify
from .._files.metadata import Metadata
from .._files.picture import Picture
from .._files.writing import as_pixels
from .._ops.layout import convert_layout
from .._options import LayoutName
from .step import Form


def array_of(picture: Picture, layout: LayoutName | None, notify: Notify) -> Array:
    """A picture's values in `layout`: by default HW or HWC, as `read` gives them."""
    if picture.metadata.icc_profile is not None:
        notify("a .npy file holds no colour profile, so the values were stored without theirs")
    if layout is None:
        return picture.pixels[..., 0] if picture.pixels.shape[2] == 1 else picture.pixels
    return cast(Array, convert_layout(picture.pixels, "HWC", layout))


def picture_of(result: Array, form: Form, source: Array, notify: Notify) -> Picture:
    """The picture that `result`, made from `source`, shows. Raises `OSError` if it is none."""
    if result.dtype.kind == "f":
        # Filters overshoot at edges, which an integer picture would have had clamped too.
        if _in_unit_range(source) and (result.min() < 0 or result.max() > 1):
            notify(f"values from {result.min():g} to {result.max():g} were clipped to 0 to 1")
            result = result.clip(0, 1)
        notify(f"its {result.dtype.name} values from 0 to 1 were rounded to 8 bits")
    try:
        return Picture(as_pixels(result, form.layout_name), Metadata())
    except (TypeError, ValueError) as error:
        raise OSError(f"the array is not a picture, so it needs a .npy: {error}") from error


def form_of(array: Array, layout: LayoutName | None) -> Form:
    """The form of a .npy file's array."""
    try:
        return Form.of(array.shape, layout)
    except ValueError as error:
        if layout is None and any(known.rank == array.ndim for known in LAYOUTS.values()):
            raise ValueError(f"--{error}") from error  # the option has the argument's name
        raise


def _in_unit_range(array: Array) -> bool:
    return bool(np.min(array) >= 0 and np.max(array) <= 1)
