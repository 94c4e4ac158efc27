"""The two ways in which an image marks missing samples: a no-data value, and a mask."""

import math
import sys
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from . import checks
from .dtypes import range_of
from .images import Array, Result
from .quantized import Quantized
from .traces import trace_of, traced


def check_nodata(name: str, value: Any) -> float:
    """Whole numbers become integers, which keeps large ones exact."""
    if isinstance(value, Integral):
        return int(value)
    number = checks.real(name, value)
    if math.isnan(number):
        return math.nan  # the one that tuples find equal to itself
    return int(number) if abs(number) < 2**53 and number.is_integer() else number


def held(nodata: float | None, dtype: np.dtype[Any]) -> float | None:
    """The value that such samples hold for it, or None if they cannot."""
    if nodata is None or dtype.kind == "c":
        return None
    if dtype.kind in "biu":
        low, high = range_of(dtype)
        return int(nodata) if low <= nodata <= high and nodata % 1 == 0 else None
    number = checks.real("nodata", nodata)
    with np.errstate(over="ignore"):
        stored = float(dtype.type(number))
    if math.isnan(stored):
        return math.nan
    return None if math.isinf(stored) and abs(nodata) != math.inf else stored


def beside(nodata: float, dtype: np.dtype[Any]) -> float:
    """The next value of the dtype towards zero, or from zero upwards."""
    if dtype.kind in "biu":
        return nodata - 1 if nodata > 0 else nodata + 1
    return float(np.nextafter(dtype.type(nodata), dtype.type(nodata == 0)))


def under_mask(nodata: float | None, dtype: np.dtype[Any]) -> float:
    """What a missing sample of a result holds."""
    if nodata is not None:
        return nodata
    return 0 if dtype.kind in "biu" else math.nan


def missing_in(values: Array, nodata: float | None, mask: Array | None = None) -> Array:
    """Which samples are missing, in an image that may have some. NaN then always is."""
    missing: Array = values != values
    if nodata is not None:
        missing |= values == nodata
    return missing if mask is None else missing | mask.astype(bool)


def mask_of(image: object) -> Array | None:
    """That of a masked array, or of a list that holds arrays with missing samples."""
    if isinstance(image, np.ndarray):
        is_masked = "numpy.ma" in sys.modules and isinstance(image, np.ma.MaskedArray)
        return np.ma.getmaskarray(image) if is_masked else None
    if not isinstance(image, list | tuple) or not image or np.isscalar(image[0]):
        return None
    masks = [_mask_of_item(item) for item in image]
    shapes = [mask.shape for mask in masks if mask is not None]
    if not shapes:
        return None
    return np.stack([np.zeros(shapes[0], bool) if mask is None else mask for mask in masks])


def _mask_of_item(item: Any) -> Array | None:
    trace = trace_of(item)
    if trace is None or trace.nodata is None:
        return mask_of(item)
    return missing_in(np.asarray(item), held(trace.nodata, item.dtype), mask_of(item))


def like(image: object, rearrange: Callable[[Array], Array], values: Array) -> Result:
    """The `values` of an image with their samples rearranged, and quantized or masked as it is."""
    result = rearrange(values)
    if isinstance(image, Quantized):
        return Quantized(result, image.kind, image.scale, image.zero_point)
    if values is image:
        return result
    if trace := trace_of(image):
        result = traced(result, trace)
    mask = mask_of(image)
    return result if mask is None else masked_like(image, result, rearrange(mask))


def masked_like(image: object, values: Array, mask: Array) -> Array:
    """A masked array, with the `fill_value` of `image` if that has one for the dtype."""
    from .masked import masked

    is_alike = isinstance(image, np.ma.MaskedArray) and image.dtype == values.dtype
    fill = getattr(image, "fill_value", None) if is_alike else None
    # NumPy's default for bfloat16 is not a number.
    fill = held(fill, values.dtype) if values.dtype.kind != "V" else None
    return masked(values, mask.view(bool), fill)
