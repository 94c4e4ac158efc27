"""The view of an image that kernels see, and the making and handing back of results."""

from __future__ import annotations

import math
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._kernels.pixels import Sample, has_packed_rows
from .._machine import LARGE_BYTES, promise, require_memory
from .dtypes import COMPUTABLE, sample_of
from .layouts import Layout, Shape, resolve_layout
from .limits import MAX_SIDE
from .points import as_rectangular
from .quantized import NIBBLE_KINDS, STORAGE, Quantized


class HasArrayInterface(Protocol):
    """A Pillow image, which `np.asarray` takes although `ArrayLike` leaves it out."""

    @property
    def __array_interface__(self) -> Any: ...


Array = NDArray[Any]
PlainImage = ArrayLike | HasArrayInterface
Image = PlainImage | Quantized
# An array, or a Quantized if one was given. `signatures` tells users' type checkers which.
Result = Any


class View:
    """An array with its layout. `origin` is what the caller passed.

    In CHWN4 the images of a batch are interleaved pixel by pixel. Such a view is `folded`: kernels
    see one image with the lanes of all, and so need those to lie together.
    """

    __slots__ = (
        "array", "axes", "folded", "height", "layout", "light", "origin", "sample", "swapped",
        "width",
    )  # fmt: skip

    def __init__(self, array: Array, layout: Layout, origin: object) -> None:
        shape, dtype = array.shape, array.dtype
        self.folded = layout.name == "CHWN4"
        if self.folded and shape[3] > 1 and array.strides[3] != 4 * array.strides[4]:
            array = copied(array)
        self.array = array
        self.layout = layout
        self.origin: Any = origin
        self.axes = layout.axes
        self.height: int = shape[layout.y_axis]
        self.width: int = shape[layout.x_axis]
        self.sample = sample_of(dtype)
        self.swapped = not dtype.isnative
        self.light = False, False  # premultiply and linear_light; see light.py

    @property
    def channels(self) -> int:
        return self.layout.channels(self.array.shape)

    def planes(self) -> Array:
        """The same memory as (batch, groups, height, width, lanes)."""
        array = self.array.transpose([axis for axis in self.axes if axis >= 0])
        return array[tuple(slice(None) if axis >= 0 else None for axis in self.axes)]

    def part(self, rows: slice, columns: slice) -> View:
        index = [slice(None)] * self.layout.rank
        index[self.layout.y_axis], index[self.layout.x_axis] = rows, columns
        return View(self.array[tuple(index)], self.layout, None)

    def require_computable(self, advice: str) -> None:
        """Refuse values that cannot be blended; `advice` names what would work on them."""
        if self.sample is Sample.OPAQUE:
            raise TypeError(
                f"image of dtype {self.array.dtype} cannot be filtered: "
                f"convert it to one of {COMPUTABLE}{advice}"
            )
        if self.origin is not self.array and getattr(self.origin, "mode", None) in ("P", "PA"):
            raise ValueError(
                f"image holds palette indices, which cannot be blended: convert it to RGB{advice}"
            )


def as_array(image: Image) -> Array:
    array = image.data if isinstance(image, Quantized) else as_rectangular("image", image)
    if array.dtype.kind in "OSU":
        hint = "; megimg.read opens files" if array.ndim == 0 else ""
        raise TypeError(f"image must be an array of numbers, got {type(image).__name__}{hint}")
    if not array.size:
        raise ValueError(f"image must not be empty, got shape {array.shape}")
    return array


def as_view(image: Image, layout: object) -> View:
    array = as_array(image)
    view = View(array, resolve_layout(array.shape, layout), image)
    if view.height > MAX_SIDE or view.width > MAX_SIDE:
        raise ValueError(f"image sides must be at most {MAX_SIDE}, got shape {array.shape}")
    return view


def output_like(src: View, height: int, width: int, out: object, keep: bool = False) -> View:
    """Where a kernel writes a result like `src` but of another size."""
    return output(src, src.layout.resized(src.array.shape, height, width), src.layout, out, keep)


def output(
    src: View,
    shape: Shape,
    layout: Layout,
    out: object,
    keep: bool = False,
    dtype: np.dtype[Any] | None = None,
) -> View:
    """Where a kernel writes its result; `finish` hands it to the caller.

    Kernels need packed rows apart from their input. An `out` that has none is stood in for by a
    fresh array, which `finish` copies into it. With `keep`, the stand-in starts as its copy.
    """
    dtype = src.array.dtype if dtype is None else dtype
    if out is None:
        if keep:
            raise ValueError("border transparent needs out, the picture to draw over")
        return View(allocate(shape, dtype), layout, None)
    array = checked_out(_unwrapped(out, src), shape, dtype)
    dst = View(array, layout, out)
    if array.dtype == dtype and has_packed_rows(dst) and not np.may_share_memory(array, src.array):
        return dst
    return View(copied(array, dtype) if keep else allocate(shape, dtype), layout, out)


def allocate(shape: Shape, dtype: np.dtype[Any], *, zeroed: bool = False) -> Array:
    """A new array, or a MemoryError if writing all of it would exhaust the memory."""
    size, make = math.prod(shape) * dtype.itemsize, np.zeros if zeroed else np.empty
    if size < LARGE_BYTES:
        return make(shape, dtype)
    require_memory(size, f"an array of {dtype} and shape {shape}")
    array = make(shape, dtype)
    promise(array)
    return array


def copied(array: Array, dtype: DTypeLike | None = None) -> Array:
    """A contiguous copy, converted to `dtype` if there is one, and refused as `allocate` is."""
    copy = allocate(array.shape, array.dtype if dtype is None else np.dtype(dtype))
    copy[...] = array
    return copy


def _unwrapped(out: object, src: View) -> object:
    if isinstance(out, Quantized):
        image, fields = src.origin, ("kind", "scale", "zero_point")
        if not isinstance(image, Quantized) or any(
            getattr(out, field) != getattr(image, field) for field in fields
        ):
            raise ValueError("a Quantized out needs an image of its kind, scale and zero point")
        return out.data
    return out


def checked_out(out: object, shape: Shape, dtype: np.dtype[Any]) -> Array:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, got {type(out).__name__}")
    if out.shape != shape or (out.dtype != dtype and out.dtype.newbyteorder() != dtype):
        raise ValueError(
            f"out must be {dtype} of shape {shape}, got {out.dtype} of shape {out.shape}"
        )
    if not out.flags.writeable:
        raise ValueError("out must be writable, got a read-only array")
    return np.asarray(out)  # a subclass, such as a masked array, may assign in its own way


def finish(src: View, dst: View) -> Result:
    """The result in the caller's terms: in `out` if there is one, and quantized as `src` is."""
    image, out, array = src.origin, dst.origin, dst.array
    if isinstance(image, Quantized) and image.kind in NIBBLE_KINDS:
        array.clip(*STORAGE[image.kind][1:], out=array)  # kernels clamp to the dtype's range only
    if out is not None:
        target = out.data if isinstance(out, Quantized) else np.asarray(out)
        if target is not array:
            target[...] = array
        return out
    return like(image, array)


def like(image: object, array: Array) -> Result:
    """`array`, quantized as `image` is."""
    if isinstance(image, Quantized):
        return Quantized(array, image.kind, image.scale, image.zero_point)
    return array
