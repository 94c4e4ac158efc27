"""pool and adaptive_pool: the windows of each axis, and the dtypes that need stand-ins."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from .._arrays import checks
from .._arrays.checks import IntPair
from .._arrays.images import Array, Image, Result
from .._arrays.memo import remembered
from .._arrays.quantized import Quantized
from .._arrays.signatures import image_operator
from .._arrays.view import View, allocate, as_view, copied, finish, output_like
from .._kernels.common.pixels import Sample
from .._machine import require_memory
from .._options import POOL_MODES, WINDOW_KINDS, LayoutName, PoolMode, WindowKind
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads

Pair = tuple[int, int]
Axis = tuple[int, int, int] | None  # window, stride and padding; or proportional windows

_EXACT_AREA = 2**19  # up to which float64 rounds a mean of 32-bit integers as integers would


class Pooling(NamedTuple):
    window: Pair
    mode: PoolMode
    stride: Pair
    padding: Pair


@image_operator
def pool(
    image: Image,
    window: IntPair,
    *,
    mode: PoolMode = "max",
    stride: IntPair | None = None,
    padding: IntPair = 0,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Take the maximum or the mean of each window.

    Parameters
    ----------
    image : array_like or Quantized
    window, stride, padding : int or (y, x) pair
        The stride is the window by default. Padding goes on both sides.
    mode : str
        max, average (padding counts as zero) or average_exclude_padding.
    layout, out
        As for every operator; see docs/conventions.md.

    Examples
    --------
    >>> pool(np.array([[1, 2, 5, 9], [3, 4, 7, 8]], np.uint8), 2, mode="average")
    array([[3, 7]], dtype=uint8)
    """
    src = as_view(image, layout)
    return _pool(src, *_plan(src.height, src.width, window, mode, stride, padding), out)


@image_operator
def adaptive_pool(
    image: Image,
    shape: IntPair,
    *,
    mode: PoolMode = "average",
    windows: WindowKind = "uniform",
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Pool to a given (height, width).

    `windows` is "uniform" for MegEngine's, which all have one size, or "proportional" for
    PyTorch's. The other arguments are those of `pool`.

    Examples
    --------
    >>> adaptive_pool(np.array([[1, 5, 2, 0, 3]]), (1, 2), mode="max", windows="proportional")
    array([[5, 3]])
    """
    src = as_view(image, layout)
    size, mode, windows = check_adaptive(shape, mode, windows)
    down, across = adaptive_axes(src.height, src.width, size, windows)
    return _pool(src, size, down, across, mode, out)


@remembered
def _plan(
    height: int, width: int, window: object, mode: object, stride: object, padding: object
) -> tuple[Pair, Axis, Axis, PoolMode]:
    pooling = check_pooling(window, mode, stride, padding)
    down, across = zip(pooling.window, pooling.stride, pooling.padding, strict=True)
    return pooled_size(height, width, pooling), down, across, pooling.mode


def check_pooling(window: object, mode: object, stride: object, padding: object) -> Pooling:
    sides = checks.pair("window", window, checks.integer)
    pooling = Pooling(
        sides,
        checks.choice("mode", mode, POOL_MODES),
        sides if stride is None else checks.pair("stride", stride, checks.integer),
        checks.pair("padding", padding, partial(checks.integer, low=0)),
    )
    if pooling.mode != "average" and any(
        p >= k for p, k in zip(pooling.padding, sides, strict=True)
    ):
        raise ValueError(
            f"padding {pooling.padding} must be less than the window {sides} for mode "
            f"{pooling.mode}, or a window lies outside the image"
        )
    return pooling


def pooled_size(height: int, width: int, pooling: Pooling) -> Pair:
    window, _, stride, padding = pooling
    rows, columns = height + 2 * padding[0], width + 2 * padding[1]
    if window[0] > rows or window[1] > columns:
        raise ValueError(
            f"window (height {window[0]}, width {window[1]}) must fit in the image with its "
            f"padding (height {rows}, width {columns})"
        )
    size = (rows - window[0]) // stride[0] + 1, (columns - window[1]) // stride[1] + 1
    return checks.pair("the result's sides", size, checks.integer)


def check_adaptive(
    shape: object, mode: object, windows: object
) -> tuple[Pair, PoolMode, WindowKind]:
    return (
        checks.pair("shape", shape, checks.integer),
        checks.choice("mode", mode, POOL_MODES),
        checks.choice("windows", windows, WINDOW_KINDS),
    )


def adaptive_axes(height: int, width: int, size: Pair, windows: WindowKind) -> tuple[Axis, Axis]:
    sides = (height, size[0]), (width, size[1])
    if windows == "proportional" and any(n % m for n, m in sides):
        return None, None
    if any(m > n for n, m in sides):
        raise ValueError(
            f"uniform windows cannot enlarge (height {height}, width {width}) to "
            f"(height {size[0]}, width {size[1]}); proportional ones can"
        )
    down, across = ((n - (m - 1) * (n // m), n // m, 0) for n, m in sides)
    return down, across


def _pool(src: View, size: Pair, down: Axis, across: Axis, mode: PoolMode, out: object) -> Result:
    if mode != "max":
        src.require_computable(', or use mode="max"')
    elif src.array.dtype.kind == "c":
        raise TypeError(f"image must hold real numbers, got dtype {src.array.dtype}")
    dst = output_like(src, *size, out)
    zero_point = 0
    if isinstance(src.origin, Quantized) and src.origin.kind.startswith("quint"):
        zero_point = src.origin.zero_point

    if src.sample is Sample.OPAQUE:
        _maximum_by_stand_ins(src, dst, down, across)
    elif (
        mode != "max"
        and src.sample in (Sample.U32, Sample.I32)
        and _is_vast(src, dst, down, across)
    ):
        _mean_by_halves(src, dst, down, across, mode)
    else:
        # MegEngine's average of plain int8, alone, is cut towards zero.
        plain_int8 = src.sample is Sample.I8 and not isinstance(src.origin, Quantized)
        _run(src, dst, down, across, mode, zero_point, plain_int8 and mode == "average")
    return finish(src, dst)


def _run(
    src: View,
    dst: View,
    down: Axis,
    across: Axis,
    mode: str,
    zero_point: int = 0,
    cut: bool = False,
) -> None:
    reduction = getattr(kernels.pool.Reduction, _REDUCTIONS[mode])
    kernels.pool.pool(src, dst, down, across, reduction, zero_point, cut, get_num_threads())


_REDUCTIONS = {
    "max": "MAXIMUM",
    "average": "MEAN",
    "average_exclude_padding": "MEAN_OF_PIXELS",
    "sum": "SUM",
}


def _pooled(array: Array, dst: View, dtype: type, down: Axis, across: Axis, mode: str) -> Array:
    """`array` pooled into a new array of `dtype`, which is laid out as `dst` is."""
    result = View(allocate(dst.array.shape, np.dtype(dtype)), dst.layout, None)
    _run(View(array, dst.layout, None), result, down, across, mode)
    return result.array


def _maximum_by_stand_ins(src: View, dst: View, down: Axis, across: Axis) -> None:
    """For bool, 64-bit integers and long doubles: anything in the same order will do."""
    values = src.array
    if values.dtype.kind == "b":
        dst.array[...] = _pooled(values.view(np.uint8), dst, np.uint8, down, across, "max")
        return
    require_memory(8 * values.size, "the image as float64")  # before the search for its range
    if values.dtype.kind in "iu" and max(-int(values.min()), int(values.max())) <= 2**53:
        dst.array[...] = _pooled(copied(values, np.float64), dst, np.float64, down, across, "max")
    else:
        require_memory(values.size * (3 * values.itemsize + 25), "ranking the image's values")
        distinct, ranks = np.unique(values, return_inverse=True)  # NaN sorts last, and so wins
        ranks = ranks.reshape(values.shape).astype(np.float64)
        dst.array[...] = distinct[
            _pooled(ranks, dst, np.float64, down, across, "max").astype(np.intp)
        ]


def _is_vast(src: View, dst: View, down: Axis, across: Axis) -> bool:
    height = down[0] if down else src.height // dst.height + 2
    return height * (across[0] if across else src.width // dst.width + 2) > _EXACT_AREA


def _mean_by_halves(src: View, dst: View, down: Axis, across: Axis, mode: PoolMode) -> None:
    """Sum the upper and lower 16 bits apart, which float64 does exactly, and divide as integers."""

    def sums(part: Array) -> Array:
        return _pooled(part, dst, np.float64, down, across, "sum").astype(np.int64)

    values = src.array
    require_memory(values.nbytes + 64 * dst.array.size, "exact means of such large windows")
    high, low = sums(values >> 16), sums(values & 0xFFFF)
    counts: Array | int
    if mode == "average" and down and across:
        counts = down[0] * across[0]
    else:
        counts = sums(np.broadcast_to(np.uint8(1), values.shape))
    # Long division, in which nothing outgrows int64.
    upper, rest = np.divmod(high, counts)
    lower, rest = np.divmod(np.where(high < 0, rest - counts, rest) * 65536 + low, counts)
    floor = (upper + (high < 0)) * 65536 + lower
    dst.array[...] = floor + (2 * rest + (floor >= 0) > counts)
