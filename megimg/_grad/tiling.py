"""The gradients of tile and repeat: each element gets the sum over its copies."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._arrays.images import Array, Image
from .._arrays.view import copied
from .._machine import require_memory
from .._ops.expand import check_expansion
from .common import Gradients, Wrt, answer, check_grad_output, refuse_quantized, work_dtype

_FEW_COPIES = 16


def tile(
    grad_output: ArrayLike, array: Image, times: Sequence[int], *, wrt: Wrt = "image"
) -> Gradients:
    """The gradient of `megimg.tile`.

    Examples
    --------
    >>> tile([1.0, 2.0, 10.0, 20.0], np.zeros(2), [2])
    array([11., 22.])
    """
    return _gradient(grad_output, array, times, wrt, tiled=True)


def repeat(
    grad_output: ArrayLike, array: Image, times: Sequence[int], *, wrt: Wrt = "image"
) -> Gradients:
    """The gradient of `megimg.repeat`.

    Examples
    --------
    >>> repeat([1.0, 2.0, 10.0, 20.0], np.zeros(2), [2])
    array([ 3., 30.])
    """
    return _gradient(grad_output, array, times, wrt, tiled=False)


def _gradient(
    grad_output: ArrayLike, array: Image, times: object, wrt: Wrt, *, tiled: bool
) -> Gradients:
    refuse_quantized("array", array)
    _, counts, shape = check_expansion(array, times)
    dy = check_grad_output(grad_output, shape)

    def by_image() -> Array:
        total = dy
        with np.errstate(over="ignore", invalid="ignore"):
            # Outer axes first: their runs are long, and leave less for the inner ones.
            for axis, count in enumerate(counts):
                if count > 1:
                    total = _sum(_copies(total, axis, count, tiled))
            is_ready = total is not dy and total.dtype == dy.dtype and total.flags.c_contiguous
            return total if is_ready else copied(total, dy.dtype)

    return answer(wrt, image=by_image)


def _copies(array: Array, axis: int, count: int, tiled: bool) -> Array:
    """A view whose first axis runs over the copies along `axis`."""
    split = (count, -1) if tiled else (-1, count)
    shape = (*array.shape[:axis], *split, *array.shape[axis + 1 :])
    return np.moveaxis(array.reshape(shape), axis if tiled else axis + 1, 0)


def _sum(copies: Array) -> Array:
    is_long = len(copies) > _FEW_COPIES  # a long sum in float32 would lose its later terms
    dtype = np.dtype(np.float64) if is_long else work_dtype(copies)
    require_memory(copies[0].size * dtype.itemsize, "the sum of the copies")
    if is_long:
        return np.asarray(copies.sum(axis=0, dtype=dtype))
    # NumPy's reductions are slow over a short inner axis.
    total: Array = np.add(copies[0], copies[1], dtype=dtype)
    for copy in copies[2:]:
        total += copy
    return total
