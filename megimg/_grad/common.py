"""What every backward pass checks, and how it hands back what was asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.dtypes import sample_of
from .._arrays.images import Array, Image
from .._arrays.layouts import Shape
from .._arrays.quantized import Quantized
from .._arrays.view import View, allocate, as_view, copied
from .._kernels.common import taps
from .._kernels.common.pixels import Sample
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads

Wrt = str | Sequence[str]
# An array, or a tuple of them if `wrt` is a tuple.
Gradients = Any

_FLOATS = (Sample.F16, Sample.BF16, Sample.F32, Sample.F64)


def refuse_quantized(name: str, value: Image) -> None:
    if isinstance(value, Quantized):
        raise TypeError(f"a Quantized {name} has no gradient; use its to_float()")


def source_view(image: Image, layout: object) -> View:
    refuse_quantized("image", image)
    return as_view(image, layout)


def check_grad_output(grad_output: ArrayLike, shape: Shape) -> Array:
    """`grad_output` as an array, which must hold floats and have the forward result's `shape`."""
    array = np.asarray(grad_output)
    if array.dtype.kind in "OSUMm" or sample_of(array.dtype) not in _FLOATS:
        raise TypeError(
            f"grad_output must be float16, bfloat16, float32 or float64, got {array.dtype}"
        )
    if array.shape != shape:
        raise ValueError(f"grad_output must have the result's shape {shape}, got {array.shape}")
    return array


def output_view(grad_output: ArrayLike, src: View, height: int, width: int) -> View:
    """The same as a View, for a result like `src` but of another size."""
    shape = src.layout.resized(src.array.shape, height, width)
    return View(check_grad_output(grad_output, shape), src.layout, None)


def work_dtype(*arrays: Array) -> np.dtype[Any]:
    """What sums over these arrays are kept in."""
    single = all(sample_of(array.dtype) <= Sample.F32 for array in arrays)
    return np.dtype(np.float32 if single else np.float64)


def narrowed(sums: Array, dtype: np.dtype[Any]) -> Array:
    """Sums in a gradient's own dtype. Too large a one becomes infinite, as it does in a kernel."""
    with np.errstate(over="ignore"):
        return sums if sums.dtype == dtype else copied(sums, dtype)


def refuse_transparent(border: object) -> None:
    if isinstance(border, str) and border.lower() == "transparent":
        raise ValueError("border transparent has no gradient; use constant")


def refuse_light(premultiply: object, linear_light: object = False) -> None:
    for name, value in ("premultiply", premultiply), ("linear_light", linear_light):
        if checks.flag(name, value):
            raise ValueError(f"{name} has no gradient; convert the values before the call instead")


def answer(wrt: Wrt, **gradients: Callable[[], Array]) -> Gradients:
    """Work out those of `gradients` that `wrt` names."""
    if isinstance(wrt, tuple | list):
        names = [checks.choice("wrt", name, gradients) for name in wrt]
        return tuple(gradients[name]() for name in names)
    return gradients[checks.choice("wrt", wrt, gradients)]()


def blank_gradient(dy: View, src: View) -> View:
    """Room for the gradient of `src`."""
    return View(allocate(src.array.shape, dy.array.dtype), src.layout, None)


def through_transposes(dy: View, dx: View, down: taps.Taps, across: taps.Taps) -> Array:
    """The gradient of a separable filter: the same engine, over the transposed taps."""
    down, across = taps.transposed(down, dx.height), taps.transposed(across, dx.width)
    kernels.resample.resample(dy, dx, down, across, get_num_threads())
    return dx.array
