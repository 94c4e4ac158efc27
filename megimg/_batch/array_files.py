"""Where a job crosses between a picture file and a bare array in a .npy file."""

import re
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from .._arrays.images import Array
from .._arrays.layouts import Shape
from .._arrays.spec import ImageSpec
from .._arrays.view import resolve_layout
from .._files.encode import alike_or_first, note_measures_lost
from .._files.errors import Notify
from .._files.metadata import Metadata
from .._files.picture import Picture
from .._options import LayoutName, spelled


def array_of(frames: Sequence[Picture], layout: LayoutName | None, notify: Notify) -> Array:
    """The values of pictures in `layout`: by default HW or HWC, as `read` gives them."""
    from .._ops.layout import convert_layout  # Most batches have no array, and load neither.

    first, *rest = alike_or_first(frames, notify)
    if first.metadata.icc_profile is not None:
        notify("a .npy file holds no colour profile, so the values were stored without theirs")
    note_measures_lost(first.metadata, notify)
    if first.mask is not None:
        notify("a .npy file holds no mask, so the values under it were stored")
    if layout is None:
        return first.pixels[..., 0] if first.pixels.shape[2] == 1 else first.pixels
    if rest:
        return convert_layout(np.stack([f.pixels for f in frames]), "NHWC", layout)
    return convert_layout(first.pixels, "HWC", layout)


def frames_of(array: Array, spec: ImageSpec, metadata: Metadata) -> list[Picture]:
    """The pictures that an array shows. Raises `OSError` if it shows none."""
    from .._files.writing import as_frames

    try:
        return as_frames(array, cast(LayoutName, spec.layout.name), metadata)
    except (TypeError, ValueError) as error:
        raise OSError(f"the array is not a picture, so it needs a .npy: {error}") from error


def array_spec(shape: Shape, dtype: np.dtype[Any], layout: LayoutName | None) -> ImageSpec:
    """The spec of a .npy file's array."""
    try:
        return ImageSpec(shape, resolve_layout(shape, layout), dtype, is_data=True)
    except ValueError as error:
        raise ValueError(re.sub("^layout(?= must)", spelled("layout", ...), str(error))) from error
