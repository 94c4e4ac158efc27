"""tile and repeat, which know no layouts and so take any rank and dtype."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, overload

import numpy as np

from .._arrays import checks
from .._arrays.images import Array, Image, PlainImage, Result, like
from .._arrays.layouts import Shape
from .._arrays.points import as_rectangular
from .._arrays.quantized import Quantized
from .._arrays.view import allocate
from .._machine import require_memory
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads


@overload
def tile(array: PlainImage, times: Sequence[int]) -> Array: ...
@overload
def tile(array: Quantized, times: Sequence[int]) -> Quantized: ...
def tile(array: Image, times: Sequence[int]) -> Result:
    """Lay copies of an array side by side: `times` has a count for each axis.

    Examples
    --------
    >>> tile(np.array([[1, 2]]), (2, 3))
    array([[1, 2, 1, 2, 1, 2],
           [1, 2, 1, 2, 1, 2]])
    """
    return _expand(array, times, tiled=True)


@overload
def repeat(array: PlainImage, times: Sequence[int]) -> Array: ...
@overload
def repeat(array: Quantized, times: Sequence[int]) -> Quantized: ...
def repeat(array: Image, times: Sequence[int]) -> Result:
    """Follow each element by its copies: `times` has a count for each axis.

    Examples
    --------
    >>> repeat(np.array([[1, 2]]), (2, 3))
    array([[1, 1, 1, 2, 2, 2],
           [1, 1, 1, 2, 2, 2]])
    """
    return _expand(array, times, tiled=False)


def check_times(times: Any, rank: int) -> tuple[int, ...]:
    if type(times) is not tuple or len(times) != rank:
        times = checks.items("times", times, rank, f"a count for each of the array's {rank} axes")
    return tuple([checks.integer("times", count, 1, 2**62) for count in times])


def check_expansion(array: Image, times: object) -> tuple[Array, tuple[int, ...], Shape]:
    """The values, the counts and the result's shape."""
    src = array.data if isinstance(array, Quantized) else as_rectangular("array", array)
    counts = check_times(times, src.ndim)
    if not src.nbytes:
        raise ValueError(f"array must not be empty, got shape {src.shape} of {src.dtype}")
    return src, counts, tuple([n * t for n, t in zip(src.shape, counts, strict=True)])


def _expand(array: Image, times: object, *, tiled: bool) -> Result:
    src, counts, shape = check_expansion(array, times)
    dst = allocate(shape, src.dtype)
    if src.dtype.hasobject:  # references are counted, so they cannot be copied as bytes
        require_memory(dst.nbytes + 8 * sum(shape), "repeating objects")
        spread = np.tile if tiled else np.repeat
        indices = (spread(np.arange(n), t) for n, t in zip(src.shape, counts, strict=True))
        dst[...] = src[np.ix_(*indices)] if counts else src
    else:
        kernels.expand.expand(src, dst, counts, tiled, get_num_threads())
    return like(array, dst)
