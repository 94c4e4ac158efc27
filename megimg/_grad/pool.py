"""The gradients of pool and adaptive_pool."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays.checks import IntPair
from .._arrays.images import Array, Image
from .._arrays.view import View, allocate, copied
from .._kernels.common import taps
from .._kernels.common.pixels import has_packed_rows
from .._ops.pool import Axis, adaptive_axes, check_adaptive, check_pooling, pooled_size
from .._options import LayoutName, PoolMode, WindowKind
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .common import (
    Gradients,
    Wrt,
    answer,
    blank_gradient,
    narrowed,
    output_view,
    source_view,
    through_transposes,
    work_dtype,
)


def pool(
    grad_output: ArrayLike,
    image: Image,
    window: IntPair,
    *,
    mode: PoolMode = "max",
    stride: IntPair | None = None,
    padding: IntPair = 0,
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.pool`. Every pixel that ties for a maximum gets all of it."""
    src, pooling = source_view(image, layout), check_pooling(window, mode, stride, padding)
    dy = output_view(grad_output, src, *pooled_size(src.height, src.width, pooling))
    down, across = zip(pooling.window, pooling.stride, pooling.padding, strict=True)
    return answer(wrt, image=lambda: _of_image(dy, src, down, across, pooling.mode))


def adaptive_pool(
    grad_output: ArrayLike,
    image: Image,
    shape: IntPair,
    *,
    mode: PoolMode = "average",
    windows: WindowKind = "uniform",
    layout: LayoutName | None = None,
    wrt: Wrt = "image",
) -> Gradients:
    """The gradient of `megimg.adaptive_pool`."""
    src = source_view(image, layout)
    size, mode, windows = check_adaptive(shape, mode, windows)
    down, across = adaptive_axes(src.height, src.width, size, windows)
    dy = output_view(grad_output, src, *size)
    return answer(wrt, image=lambda: _of_image(dy, src, down, across, mode))


def to_one_maximum(grad_output: Array, image: Array, layout: LayoutName, **given: Any) -> Array:
    """PyTorch's gradient of a call of either operator, with the mode max and these arguments."""
    src = source_view(image, layout)
    down: Axis
    across: Axis
    if "window" in given:
        pooling = check_pooling(**given)
        down, across = zip(pooling.window, pooling.stride, pooling.padding, strict=True)
        size = pooled_size(src.height, src.width, pooling)
    else:
        size, _, windows = check_adaptive(**given)
        down, across = adaptive_axes(src.height, src.width, size, windows)
    return _of_image(output_view(grad_output, src, *size), src, down, across, "max", to_one=True)


def _of_image(
    dy: View, src: View, down: Axis, across: Axis, mode: PoolMode, to_one: bool = False
) -> Array:
    if mode != "max":
        dx = blank_gradient(dy, src)
        rows = _mean_taps(down, src.height, dy.height, mode)
        return through_transposes(dy, dx, rows, _mean_taps(across, src.width, dy.width, mode))

    src.require_computable("")
    dtype, threads = work_dtype(dy.array, src.array), get_num_threads()
    pixels, given = (
        view
        if view.array.dtype == dtype and has_packed_rows(view)
        else View(copied(view.array, dtype), view.layout, None)
        for view in (src, dy)
    )
    dx, pooling = View(allocate(src.array.shape, dtype), src.layout, None), kernels.pool
    if to_one:
        pooling.route_to_argmax(pixels, given, dx, down, across, threads)
    else:
        maxima = View(allocate(dy.array.shape, dtype), src.layout, None)
        pooling.pool(pixels, maxima, down, across, pooling.Reduction.MAXIMUM, 0, False, threads)
        pooling.route_to_maxima(pixels, maxima, given, dx, down, across, threads)
    return narrowed(dx.array, dy.array.dtype)


def _mean_taps(axis: Axis, n: int, m: int, mode: PoolMode) -> taps.Taps:
    """A mean is a separable filter, as its divisor is a height times a width."""
    i = np.arange(m)
    if axis is None:
        starts, ends = i * n // m, -(-(i + 1) * n // m)
    else:
        window, stride, padding = axis
        starts, ends = ((i * stride - padding + k).clip(0, n) for k in (0, window))
    divisors = np.full(m, axis[0]) if axis and mode == "average" else ends - starts
    return taps.weighed_windows(starts, ends, 1 / divisors, n)
