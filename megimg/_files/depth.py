"""Changing the type of samples: filling a dtype, and scaling any data to 8 bits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from .._arrays import checks
from .._arrays.dtypes import full_scale
from .picture import Picture, Pixels, is_near_unit

Range = tuple[float, float]
ValueRange = Range | Literal["auto"] | None
ValueRangeLike = Sequence[float] | Literal["auto"] | None

UNIT: Range = (0, 1)
_STRIP_VALUES = 1 << 17


def check_range(value: Any) -> ValueRange:
    """Check a `value_range` argument."""
    if value is None:
        return None
    wanted = "'auto' or (low, high) with low below high"
    if isinstance(value, str):
        if value.lower() != "auto":
            raise ValueError(checks.wrong("value_range", wanted, value))
        return "auto"
    ends = checks.items("value_range", value, 2, wanted)
    low, high = (checks.finite("value_range", end) for end in ends)
    if low >= high:
        raise ValueError(checks.wrong("value_range", wanted, value))
    return low, high


def name_of(dtype: np.dtype[Any]) -> str:
    """What notices call such samples."""
    return "16-bit" if dtype == np.uint16 else dtype.name


def extremes(arrays: Sequence[Pixels]) -> Range:
    """The least and the greatest finite value, or zeros if there is none."""
    ends: list[float] = []
    for values in arrays:
        if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
            values = values[finite]
        if values.size:
            ends += float(values.min()), float(values.max())
    return min(ends, default=0), max(ends, default=0)


def range_of(frames: Sequence[Picture], choice: ValueRange) -> Range:
    """What becomes black and white. It is the same for all the frames, so that none flickers."""
    if isinstance(choice, tuple):
        return choice
    dtype = frames[0].pixels.dtype
    if choice is None and dtype in (np.uint8, np.uint16):
        return 0, frames[0].metadata.full_scale or full_scale(dtype)
    low, high = seen_extremes(frames)
    if choice is None and dtype.kind == "f" and low >= 0 and high <= 1:
        return UNIT
    return widened(low, high)


def widened(low: float, high: float) -> Range:
    """A range with some width. One value alone is mid-grey."""
    margin = 0 if low < high else max(abs(low), 1)
    return low - margin, high + margin


def natural_range(frames: Sequence[Picture]) -> Range | None:
    """Black and white for values that say them themselves; None for those that must be stretched.

    Those are 8- and 16-bit pictures, integers that fit 8 bits, and floats from about 0 to 1.
    """
    dtype = frames[0].pixels.dtype
    if dtype in (np.uint8, np.uint16):
        return 0, frames[0].metadata.full_scale or full_scale(dtype)
    low, high = seen_extremes(frames)
    if dtype.kind != "f":
        return (0, 255) if low >= 0 and high <= 255 else None
    return UNIT if is_near_unit(low, high) else None


def narrowed(frames: Sequence[Picture], dtypes: Sequence[type]) -> Sequence[Picture]:
    """Integers in the first of `dtypes` that holds their values, or else as they are."""
    low, high = extremes([_without(frame.mask, frame.pixels) for frame in frames])
    for dtype in dtypes:
        if low >= 0 and high <= np.iinfo(dtype).max:
            return [replace(frame, pixels=frame.pixels.astype(dtype)) for frame in frames]
    return frames


def _without(missing: Pixels | None, values: Pixels) -> Pixels:
    return values if missing is None else values[~np.broadcast_to(missing, values.shape)]


def _with_missing_black(picture: Picture, pixels: Pixels) -> Picture:
    """For new pixels, among which its no-data value means nothing."""
    if (missing := picture.missing) is not None:
        pixels = np.where(missing, pixels.dtype.type(0), pixels)
    return replace(picture, pixels=pixels, metadata=replace(picture.metadata, nodata=None))


def seen_extremes(frames: Sequence[Picture]) -> Range:
    """Those of the colours of the pixels that are neither clear nor missing."""
    return extremes([_seen(frame) for frame in frames])


def _seen(picture: Picture) -> Pixels:
    missing = picture.missing
    if picture.has_alpha and missing is None:
        return np.asarray(picture.colours[picture.alpha > 0])
    return _without(missing, picture.pixels)


def stretched(picture: Picture, levels: Range) -> Picture:
    """The picture in 8 bits, with `levels` as black and white. Alpha keeps its own scale."""
    pixels, metadata = rescaled(picture.pixels, levels), picture.metadata
    if picture.has_alpha and levels != (0, full_scale(picture.pixels.dtype)):
        alpha = picture.alpha
        holds_bytes = levels == (0, 255) and alpha.dtype.kind != "f" and alpha.max() <= 255
        if not holds_bytes:
            pixels[..., -1:] = rescaled(picture.pixels[..., -1:])
    if pixels is picture.pixels and not metadata.white_is_zero:
        return picture
    picture = _with_missing_black(picture, inverted(pixels) if metadata.white_is_zero else pixels)
    return replace(
        picture, metadata=replace(picture.metadata, full_scale=None, white_is_zero=False)
    )


def inverted(pixels: Pixels) -> Pixels:
    """With black and white exchanged in the first channel, which is the grey one."""
    grey = pixels[..., :1]
    return np.dstack([1 - grey if grey.dtype.kind == "f" else ~grey, pixels[..., 1:]])


def rescaled(values: Pixels, levels: Range | None = None) -> Pixels:
    """The nearest 8-bit values; by default from the dtype's full scale. NaN becomes black."""
    if values.dtype == np.uint8:
        return values
    low, high = levels or (0, full_scale(values.dtype))

    def scale(part: Pixels) -> Pixels:
        # In halves, so that a range as wide as float64's does not overflow.
        fractions = (part.astype(np.float64).clip(low, high) / 2 - low / 2) / (high / 2 - low / 2)
        return np.asarray(np.fmax(fractions, 0) * 255 + 0.5).astype(np.uint8)

    if values.dtype == np.uint16:
        return np.asarray(scale(np.arange(2**16))[values])
    result = np.empty(values.shape, np.uint8)
    rows = max(1, _STRIP_VALUES // max(math.prod(values.shape[1:]), 1))
    for top in range(0, len(values), rows):
        result[top : top + rows] = scale(values[top : top + rows])
    return result


def filled(values: Pixels, white: int) -> Pixels:
    """Unsigned values from 0 to `white`, scaled to fill their dtype."""
    largest = np.iinfo(values.dtype).max
    if white == largest:
        return values
    table = (np.arange(largest + 1).clip(0, white) * largest + white // 2) // white
    return np.asarray(table.astype(values.dtype)[values])


def unpremultiplied(pixels: Pixels) -> Pixels:
    """Pixels with straight alpha, from ones whose colours were multiplied by it."""
    colours, alpha, opaque = pixels[..., :-1], pixels[..., -1:], full_scale(pixels.dtype)
    straight = colours * np.divide(float(opaque), alpha, np.ones(alpha.shape), where=alpha > 0)
    if pixels.dtype.kind != "f":
        straight = np.minimum(np.rint(straight), opaque)
    return np.dstack([straight.astype(pixels.dtype), alpha])
