"""Which dtypes the kernels can compute with, and how values are rounded into them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.common.pixels import Sample

# By name, so that bfloat16 is known without importing ml_dtypes.
_SAMPLES = {
    "uint8": Sample.U8,
    "int8": Sample.I8,
    "uint16": Sample.U16,
    "int16": Sample.I16,
    "uint32": Sample.U32,
    "int32": Sample.I32,
    "float16": Sample.F16,
    "bfloat16": Sample.BF16,
    "float32": Sample.F32,
    "float64": Sample.F64,
}
COMPUTABLE = ", ".join(_SAMPLES)


def full_scale(dtype: np.dtype[Any]) -> int:
    """The value of white, and of opaque alpha."""
    return int(np.iinfo(dtype).max) if dtype.kind in "iu" else 1


def range_of(dtype: np.dtype[Any]) -> tuple[int, int]:
    """The least and the greatest value of integers or bools."""
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


@lru_cache(maxsize=64)
def sample_of(dtype: np.dtype[Any]) -> Sample:
    """The kernels' tag for `dtype`: OPAQUE for numbers that they can move but not weigh."""
    if dtype.name in _SAMPLES:
        return _SAMPLES[dtype.name]
    if dtype.kind not in "biufc":
        raise TypeError(f"image must hold numbers, got dtype {dtype}")
    return Sample.OPAQUE


def round_half_away(values: NDArray[np.float64]) -> NDArray[np.float64]:
    whole = np.trunc(values)
    return np.asarray(whole + np.trunc(2 * (values - whole)))
