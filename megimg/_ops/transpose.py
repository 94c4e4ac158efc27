"""Copying between two arrays that order the same axes differently in memory.

With neighbouring axes merged, such a copy is a stack of two-dimensional transposes: between the
axis that is innermost in the source and the one that is innermost in the destination. What is
innermost in both moves as one pixel.
"""

from __future__ import annotations

import numpy as np

from .._arrays.layouts import PLANES
from .._arrays.view import Array, View
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads

# Below this many values, NumPy has finished by the time that a kernel is chosen.
_FEW_VALUES = 8192
_BLOCK_BYTES = 16
_LONGEST_VECTOR = 64


def copy_transposed(src: Array, dst: Array) -> None:
    """`dst[...] = src`, for a contiguous `dst` of the same shape and dtype."""
    if src.size < _FEW_VALUES:
        dst[...] = src
        return
    shape = _merged_shape(src)
    src, dst = src.reshape(shape), dst.reshape(shape)
    if src.strides[-1] != src.itemsize:
        src, dst = src[..., None], dst[..., None]
    pixel_bytes = src.shape[-1] * src.itemsize
    across = src.ndim - 2
    along = next((axis for axis in range(across) if abs(src.strides[axis]) == pixel_bytes), None)
    if along is None:
        dst[...] = src
        return
    if src.strides[along] < 0:  # as when BGR is viewed as RGB
        src, dst = np.flip(src, along), np.flip(dst, along)

    outer = [axis for axis in range(across) if axis != along]
    padded = (None,) * (2 - len(outer))
    src = src.transpose(*outer, across, along, -1)[padded]
    dst = dst.transpose(*outer, along, across, -1)[padded]
    for index in np.ndindex(src.shape[:-5]) if src.ndim > 5 else [()]:
        _transpose(View(src[index], PLANES, None), View(dst[index], PLANES, None), pixel_bytes)


def _merged_shape(array: Array) -> list[int]:
    """The shape of fewest axes that is still a view."""
    shape: list[int] = []
    outer_stride = None
    for extent, stride in zip(array.shape, array.strides, strict=True):
        if extent > 1:
            shape.append(extent * shape.pop() if outer_stride == extent * stride else extent)
            outer_stride = stride
    return shape


def _transpose(src: View, dst: View, pixel_bytes: int) -> None:
    if _is_woven(dst, pixel_bytes):
        kernels.weave.weave(dst, src, True, get_num_threads())
    elif _is_woven(src, pixel_bytes):
        kernels.weave.weave(src, dst, False, get_num_threads())
    else:
        kernels.turn.transpose_pixels(src, dst, get_num_threads())


def _is_woven(view: View, pixel_bytes: int) -> bool:
    """Whether its columns are a few long strands, as the weaving kernel needs."""
    return (
        pixel_bytes in (1, 2, 4, 8)
        and (view.width in (2, 3, 4, 8) or view.width * pixel_bytes < _BLOCK_BYTES)
        and view.array.strides[2] == view.width * pixel_bytes
        and view.height * pixel_bytes >= _LONGEST_VECTOR
    )
