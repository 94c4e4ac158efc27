"""normalize: stored values to a model's float32 input, in their own layout or in another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import checks
from .._arrays.dtypes import full_scale
from .._arrays.images import Array, Image
from .._arrays.layouts import LAYOUTS, PLANES, Layout
from .._arrays.quantized import Quantized
from .._arrays.view import View, as_view, finish, output
from .._kernels.common.pixels import Sample
from .._options import LayoutName
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .layout import check_layout, convert_layout, converted_shape

PerChannel = float | Sequence[float] | NDArray[Any]
Statistic = tuple[float, ...]
"""One number for all channels, or one for each."""

FLOAT32 = np.dtype(np.float32)
# Coefficients past this, or its inverse, could leave float32's range where the result does not.
_MODERATE = 1e30
# No image's std is above 1, though a larger one may serve as a gain. In levels, about 58 is usual.
_GREATEST_STD = 10


def normalize(
    image: Image,
    mean: PerChannel,
    std: PerChannel,
    *,
    layout: LayoutName | None = None,
    out: Array | None = None,
) -> Array:
    """Scale and centre values for a model: ``(value / full_scale - mean) / std``, as float32.

    Parameters
    ----------
    image : array_like or Quantized
        One image or a batch. The full scale is an integer dtype's greatest value, such as 255,
        and 1 for floats and for the real values of a `Quantized`.
    mean, std : number, or one for each channel
        As fractions of the full scale. They must be finite, and `std` not zero. For integers, a
        `mean` beyond ±1 or a `std` beyond ±10 is taken for a mistake of units, and refused.
    layout, out
        As for every operator; see docs/conventions.md. `out` is float32.

    Returns
    -------
    ndarray
        float32, in the shape and layout of `image`; `out` itself when given.

    Examples
    --------
    >>> normalize(np.array([[0, 51, 255]], np.uint8), 0.5, 0.5)
    array([[-1. , -0.6,  1. ]], dtype=float32)
    """
    return normalize_to(image, *check_statistics(mean, std), layout, None, out)


def normalize_to(
    image: Image,
    mean: Statistic,
    std: Statistic,
    layout: LayoutName | None,
    target: LayoutName | None,
    out: Array | None,
) -> Array:
    """`normalize` and `convert_layout` together: one pass, unless either layout has blocks."""
    src = as_view(image.to_float() if isinstance(image, Quantized) else image, layout)
    src.require_computable("")
    check_channels(mean, std, src.channels)
    check_units(mean, std, src.array.dtype)
    new_layout = src.layout if target is None else LAYOUTS[target]
    shape = converted_shape(src.array.shape, src.layout, new_layout)
    if target is not None and new_layout != src.layout and (src.layout.block or new_layout.block):
        moved = convert_layout(src.array, check_layout("layout", src.layout.name), target)
        return normalize_to(moved, mean, std, target, None, out)

    dst = output(src, shape, new_layout, out, dtype=FLOAT32)
    _, groups, _, _, lanes = new_layout.extents(shape)
    tables = _tables(mean, std, src.array.dtype, src.sample <= Sample.F32, groups, lanes)
    kernels.normalize.normalize(_seen_as(src, new_layout), dst, tables, get_num_threads())
    result: Array = finish(src, dst)
    return result


def check_statistics(mean: object, std: object) -> tuple[Statistic, Statistic]:
    """The checks that need no image."""
    means, stds = _statistic("mean", mean), _statistic("std", std)
    if not all(stds):
        raise ValueError(checks.wrong("std", "other than 0, as values are divided by it", std))
    if len({len(means), len(stds)} - {1}) > 1:
        raise ValueError(
            f"mean and std must be for the same channels, got {len(means)} and {len(stds)} numbers"
        )
    return means, stds


def _statistic(name: str, value: Any) -> Statistic:
    numbers = value if checks.is_sequence(value) else (value,)
    if not len(numbers):
        raise ValueError(checks.wrong(name, "one number or one for each channel", value))
    return tuple(checks.finite(name, number) for number in numbers)


def check_channels(mean: Statistic, std: Statistic, channels: int) -> None:
    for name, numbers in ("mean", mean), ("std", std):
        if len(numbers) not in (1, channels):
            raise ValueError(
                f"{name} must be one number or one for each of {channels} channels, "
                f"got {len(numbers)}"
            )


def check_units(mean: Statistic, std: Statistic, dtype: np.dtype[Any]) -> None:
    """Refuse statistics in an integer image's own levels. Floats may have any range."""
    full = full_scale(dtype)
    for name, numbers, most in ("mean", mean, 1), ("std", std, _GREATEST_STD):
        if full > 1 and abs(worst := max(numbers, key=abs)) > most:
            raise ValueError(
                f"{name} must be a fraction of the full scale, got {worst:g}: "
                f"for an image of {dtype}, divide mean and std by {full}"
            )


def coefficients(
    mean: Statistic, std: Statistic, dtype: np.dtype[Any], groups: int, lanes: int
) -> tuple[Array, Array]:
    """The centres and gains, as (groups, lanes), for which a result is (value - centre) * gain."""
    full = float(full_scale(dtype))
    means, stds = (np.resize(numbers, (groups, lanes)) for numbers in (mean, std))
    with np.errstate(over="ignore"):
        return means * full, 1 / (stds * full)


@lru_cache(maxsize=64)
def _tables(
    mean: Statistic, std: Statistic, dtype: np.dtype[Any], is_single: bool, groups: int, lanes: int
) -> Array:
    centres, gains = coefficients(mean, std, dtype, groups, lanes)
    sizes = np.abs(gains)
    is_single &= max(np.abs(centres).max(), sizes.max()) < _MODERATE and sizes.min() > 1 / _MODERATE
    if is_single:
        nearest = centres.astype(FLOAT32)
        cycle = np.stack([nearest, centres - nearest, gains], axis=1).astype(FLOAT32)
    else:
        cycle = np.stack([centres, np.zeros_like(centres), gains], axis=1)
    return cycle.take(np.arange(lanes + kernels.normalize.SPARE_ENTRIES) % lanes, axis=2)


def _seen_as(src: View, layout: Layout) -> View:
    """The same memory, with its channels as groups or as lanes: whichever `layout` has."""
    if (src.layout.axes[4] < 0) == (layout.axes[4] < 0):
        return src
    return View(src.planes().swapaxes(1, 4), PLANES, None)
