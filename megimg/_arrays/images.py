"""What operators take as an image and as `out`."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .layouts import Shape
from .points import as_rectangular
from .quantized import Quantized


class HasArrayInterface(Protocol):
    """A Pillow image, which `np.asarray` takes although `ArrayLike` leaves it out."""

    @property
    def __array_interface__(self) -> Any: ...


Array = NDArray[Any]
PlainImage = ArrayLike | HasArrayInterface
Image = PlainImage | Quantized
# An array, or a Quantized if one was given. `signatures` tells users' type checkers which.
Result = Any


def as_array(image: Image) -> Array:
    array = image.data if isinstance(image, Quantized) else as_rectangular("image", image)
    if array.dtype.kind in "OSU":
        hint = "; megimg.read opens files" if array.ndim == 0 else ""
        raise TypeError(f"image must be an array of numbers, got {type(image).__name__}{hint}")
    if not array.size:
        raise ValueError(f"image must not be empty, got shape {array.shape}")
    return array


def unwrapped(out: object, quantized: tuple[str, float, int] | None) -> object:
    if isinstance(out, Quantized):
        if (out.kind, out.scale, out.zero_point) != quantized:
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
    sides = zip(shape, out.strides, strict=True)
    if 0 in out.strides and out.size and any(side > 1 and not stride for side, stride in sides):
        raise ValueError("out must have memory for each value, got a broadcast or expanded array")
    return np.asarray(out)  # a subclass, such as a masked array, may assign in its own way
