"""Copying between two arrays that order the same axes differently in memory.

With neighbouring axes merged, such a copy is a stack of two-dimensional transposes: between the
axis that is innermost in the source and the one that is innermost in the destination. What is
innermost in both moves as one pixel.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._arrays.images import Array
from .._arrays.layouts import PLANES, Shape
from .._arrays.view import View
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads

# Below this many values, NumPy has finished by the time that a kernel is chosen.
_FEW_VALUES = 8192
_BLOCK_BYTES = 16
_LONGEST_VECTOR = 64


class _Stack(NamedTuple):
    """How to see both arrays as (..., rows, columns, pixel), one the transpose of the other."""

    shape: Shape
    src_order: Shape
    dst_order: Shape
    backwards: bool  # the source's columns, as when BGR is viewed as RGB


def copy_transposed(src: Array, dst: Array) -> None:
    """`dst[...] = src`, for a contiguous `dst` of the same shape and dtype."""
    stack = None if src.size < _FEW_VALUES else _stack(src.shape, src.strides, src.itemsize)
    if stack is None:
        dst[...] = src
        return
    src = src.reshape(stack.shape).transpose(stack.src_order)
    dst = dst.reshape(stack.shape).transpose(stack.dst_order)
    if stack.backwards:
        src, dst = src[..., ::-1, :], dst[..., ::-1, :, :]
    pixel_bytes = stack.shape[-1] * src.itemsize
    for index in np.ndindex(src.shape[:-5]) if src.ndim > 5 else [()]:
        _transpose(View(src[index], PLANES, None), View(dst[index], PLANES, None), pixel_bytes)


@lru_cache(maxsize=256)
def _stack(shape: Shape, strides: Shape, itemsize: int) -> _Stack | None:
    """None if the source needs no transposing, or has gaps along its innermost axis."""
    extents: list[int] = []
    steps: list[int] = []
    for extent, stride in zip(shape, strides, strict=True):
        if steps and steps[-1] == extent * stride and extent > 1:
            extents[-1], steps[-1] = extents[-1] * extent, stride
        elif extent > 1:
            extents.append(extent)
            steps.append(stride)
    if steps[-1] != itemsize:
        extents.append(1)
    missing = [1] * (PLANES.rank - len(extents))
    extents, steps = missing + extents, [0] * len(missing) + steps

    across, pixel = len(extents) - 2, len(extents) - 1
    for along in range(across):
        if abs(steps[along]) == extents[pixel] * itemsize:
            outer = [axis for axis in range(across) if axis != along]
            orders = (*outer, across, along, pixel), (*outer, along, across, pixel)
            return _Stack(tuple(extents), *orders, steps[along] < 0)
    return None


def _transpose(src: View, dst: View, pixel_bytes: int) -> None:
    if _is_interleaved(dst, pixel_bytes):
        kernels.interleave.interleave(dst, src, True, get_num_threads())
    elif _is_interleaved(src, pixel_bytes):
        kernels.interleave.interleave(src, dst, False, get_num_threads())
    else:
        kernels.transpose.transpose_pixels(src, dst, 0, get_num_threads())


def _is_interleaved(view: View, pixel_bytes: int) -> bool:
    """Whether its columns are a few long planes, as the interleaving kernel needs."""
    return (
        pixel_bytes in (1, 2, 4, 8)
        and (view.width in (2, 3, 4, 8) or view.width * pixel_bytes < _BLOCK_BYTES)
        and view.array.strides[2] == view.width * pixel_bytes
        and view.height * pixel_bytes >= _LONGEST_VECTOR
    )
