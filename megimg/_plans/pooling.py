"""An extreme, the sum or the mean of windows, and the dtypes that need stand-ins for it."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._arrays.dtypes import range_of
from .._arrays.images import Array
from .._arrays.matrix import Matrices
from .._arrays.spec import ImageSpec, Region, Size, Units
from .._arrays.view import View, allocate, blank, copied
from .._kernels.common import taps
from .._kernels.common.pixels import Sample, has_packed_rows
from .._machine import require_memory
from .._options import PoolMode
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .adjoints import narrowed, through_transposes, work_dtype
from .plan import Effect, Plan, scaling

Axis = tuple[int, int, int] | None  # window, stride and padding; or proportional windows
Route = tuple[str, str]  # vertical and horizontal

_EXTREMES = "max", "min"
_EXACT_AREA = 2**19  # up to which float64 rounds a mean of 32-bit integers as integers would


class _Windows(NamedTuple):
    """The kernel's geometry. For a region, `rows` and `columns` each hold the whole input's length,
    the whole output's, and where the parts of the two start."""

    vertical: Axis
    horizontal: Axis
    rows: tuple[int, int, int, int] | None = None
    columns: tuple[int, int, int, int] | None = None


class PoolPlan(Plan):
    def __init__(
        self,
        source: ImageSpec,
        size: Size,
        vertical: Axis,
        horizontal: Axis,
        mode: PoolMode,
        truncates: bool = False,
    ) -> None:
        """If it `truncates`, a mean of integers is rounded towards zero."""
        self.is_linear = mode not in _EXTREMES
        if self.is_linear and not (mode == "sum" and source.dtype.kind == "b"):
            source.require_computable(', or use mode="max"')
        elif source.dtype.kind == "c":
            raise TypeError(f"image must hold real numbers, got dtype {source.dtype}")
        self.effect = Effect.BLENDS if self.is_linear else Effect.SELECTS
        self.neutral = {"max": -math.inf, "min": math.inf}.get(mode, 0.0)
        self.paints = mode == "average" and any(a and a[2] for a in (vertical, horizontal))
        self.source, self.output = source, source.resized(*size, self.paints)
        self._axes, self._mode, self._truncates = (vertical, horizontal), mode, truncates
        self._whole = _Windows(vertical, horizontal)
        kind, _, zero_point = source.quantized or ("", 1, 0)
        self._zero_point = zero_point if kind.startswith("quint") else 0
        if mode == "sum":
            if source.quantized:
                raise ValueError("a Quantized image has no sum: use its to_float()")
            dtype = _sum_dtype(source.dtype, self._area())
            self.output = self.output._replace(dtype=dtype, levels=None, is_data=True)

    @property
    def units(self) -> Units:
        return Units.SUMMED if self._mode == "sum" else Units.KEPT

    def scaled(self, factor: float) -> Plan | None:
        return self if self._mode.startswith("average") else None

    @property
    def matrix(self) -> Matrices:
        def line(axis: Axis, n: int, m: int) -> tuple[float, float]:
            window, stride, padding = axis or (n / m, n / m, 0)
            return stride, (window - 1) / 2 - padding

        y, x = map(line, self._axes, self.source.size, self.output.size)
        return scaling(*y, *x)

    def needs(self, region: Region) -> Region:
        spans = region.rows, region.columns
        return Region.of(*map(_pixels_read, spans, self._axes, self.source.size, self.output.size))

    def run(self, src: View, dst: View, region: Region | None = None) -> Route:
        windows, mode, sample = self._whole, self._mode, src.sample
        if region:
            given, (height, width), size = self.needs(region), self.source.size, self.output.size
            rows = height, size[0], given.top, region.top
            windows = _Windows(*self._axes, rows, (width, size[1], given.left, region.left))
        if sample is Sample.OPAQUE and not self.is_linear:
            return _extreme_by_stand_ins(src, dst, windows, mode)
        if sample is Sample.OPAQUE:  # bools to count
            src = View(src.array.view(np.uint8), src.layout, None)
        if self.is_linear and sample in (Sample.U32, Sample.I32) and self._area() > _EXACT_AREA:
            return _by_halves(src, dst, windows, mode)
        if dst.sample is Sample.OPAQUE:
            dst.array[...], route = _pooled(src.array, dst, np.float64, windows, mode)
            return route
        return _run(src, dst, windows, mode, self._zero_point, self._truncates)

    def _area(self) -> int:
        """Of the largest window."""
        axes = zip(self._axes, self.source.size, self.output.size, strict=True)
        return math.prod(axis[0] if axis else min(n // m + 2, n) for axis, n, m in axes)

    def adjoint(self, dy: View, src: View) -> Array:
        return self._adjoint(dy, src, to_one=False)

    def adjoint_without_ties(self, dy: View, src: View) -> Array:
        return self._adjoint(dy, src, to_one=True)

    def _adjoint(self, dy: View, src: View, to_one: bool) -> Array:
        (vertical, horizontal), mode = self._axes, self._mode
        if self.is_linear:
            rows = _mean_taps(vertical, src.height, dy.height, mode)
            return through_transposes(
                dy, src, rows, _mean_taps(horizontal, src.width, dy.width, mode)
            )

        src.spec.require_computable()
        dtype, threads = work_dtype(dy.array, src.array), get_num_threads()
        pixels, given = (
            view
            if view.array.dtype == dtype and has_packed_rows(view)
            else View(copied(view.array, dtype), view.layout, None)
            for view in (src, dy)
        )
        if mode == "min":
            pixels = View(-pixels.array, src.layout, None)
        dx, pooling = View(allocate(src.array.shape, dtype), src.layout, None), kernels.pool
        if to_one:
            pooling.route_to_argmax(pixels, given, dx, vertical, horizontal, threads)
        else:
            _to_all_maxima(pixels, given, dx, self._whole)
        return narrowed(dx.array, dy.array.dtype)


def _to_all_maxima(pixels: View, dy: View, dx: View, windows: _Windows) -> None:
    """A pixel is its window's maximum if it is its row's, and that row's is the window's.

    So where windows overlap much, the axes are taken in turn, and the cost grows only with a side.
    """
    vertical, horizontal, *_ = windows
    down, across = (-(-axis[0] // axis[1]) if axis else 1 for axis in (vertical, horizontal))
    if down * across > down + across + 4:
        spec, alone = dy.spec.resized(pixels.height, dy.width), (1, 1, 0)
        rows, of_rows, along_rows = blank(spec), blank(spec), _Windows(alone, horizontal)
        _run(pixels, rows, along_rows, "max")
        _to_all_maxima(rows, dy, of_rows, _Windows(vertical, alone))
        maxima, dy, vertical = rows, of_rows, alone
    else:
        _run(pixels, maxima := blank(dy.spec), windows, "max")
    kernels.pool.route_to_maxima(pixels, maxima, dy, dx, vertical, horizontal, get_num_threads())


def _sum_dtype(dtype: np.dtype[Any], area: int) -> np.dtype[Any]:
    """The narrowest that holds every sum of so many values."""
    if dtype.kind not in "biu":
        return np.dtype(np.float32) if dtype.itemsize < 4 else dtype
    low, high = (end * area for end in range_of(dtype))
    for size in 1, 2, 4, 8:
        least, greatest = range_of(wider := np.dtype(f"{'i' if low else 'u'}{size}"))
        if size >= dtype.itemsize and least <= low and high <= greatest:
            return wider
    raise ValueError(f"no integer type holds the sum of {area} values of {dtype}: use float64")


def _pixels_read(outputs: tuple[int, int], axis: Axis, n: int, m: int) -> tuple[int, int]:
    """The span of these outputs' windows; or the nearest pixel, if they hold only padding."""
    first, end = outputs
    if axis is None:
        return first * n // m, -(-end * n // m)
    window, stride, padding = axis
    start, stop = first * stride - padding, (end - 1) * stride - padding + window
    return min(max(start, 0), n - 1), max(min(stop, n), 1)


def _run(
    src: View, dst: View, windows: _Windows, mode: str, zero_point: int = 0, cut: bool = False
) -> Route:
    vertical, horizontal, rows, columns = windows
    reduction, threads = getattr(kernels.pool.Reduction, _REDUCTIONS[mode]), get_num_threads()
    route: Route = kernels.pool.pool(
        src, dst, vertical, horizontal, reduction, zero_point, cut, threads, rows, columns
    )
    return route


_REDUCTIONS = {
    "max": "MAXIMUM",
    "min": "MINIMUM",
    "average": "MEAN",
    "average_exclude_padding": "MEAN_OF_PIXELS",
    "sum": "SUM",
}


def _pooled(
    array: Array, dst: View, dtype: type, windows: _Windows, mode: str
) -> tuple[Array, Route]:
    """`array` pooled into a new array of `dtype`, which is laid out as `dst` is."""
    result = View(allocate(dst.array.shape, np.dtype(dtype)), dst.layout, None)
    return result.array, _run(View(array, dst.layout, None), result, windows, mode)


def _extreme_by_stand_ins(src: View, dst: View, windows: _Windows, mode: PoolMode) -> Route:
    """For bool, 64-bit integers and long doubles: anything in the same order will do."""
    values = src.array
    if values.dtype.kind == "b":
        dst.array[...], route = _pooled(values.view(np.uint8), dst, np.uint8, windows, mode)
        return route
    require_memory(8 * values.size, "the image as float64")  # before the search for its range
    if values.dtype.kind in "iu" and max(-int(values.min()), int(values.max())) <= 2**53:
        dst.array[...], route = _pooled(copied(values, np.float64), dst, np.float64, windows, mode)
        return route
    require_memory(values.size * (3 * values.itemsize + 25), "ranking the image's values")
    distinct, ranks = np.unique(values, return_inverse=True)
    if values.dtype.kind == "f":  # The sign of a zero or a NaN would be that of any such pixel.
        distinct = np.where(np.isnan(distinct), np.nan, distinct + 0)
    stand_ins = ranks.reshape(values.shape).astype(np.float64)
    stand_ins[values != values] = np.nan
    extremes, route = _pooled(stand_ins, dst, np.float64, windows, mode)
    dst.array[...] = distinct[np.nan_to_num(extremes, nan=-1).astype(np.intp)]  # NaN sorts last
    return route


def _by_halves(src: View, dst: View, windows: _Windows, mode: PoolMode) -> Route:
    """Sum the upper and lower 16 bits apart, which float64 does exactly, and divide as integers."""

    def sums(part: Array) -> tuple[Array, Route]:
        totals, route = _pooled(part, dst, np.float64, windows, "sum")
        return totals.astype(np.int64), route

    values = src.array
    require_memory(values.nbytes + 64 * dst.array.size, "exact means of such large windows")
    (high, route), (low, _) = sums(values >> 16), sums(values & 0xFFFF)
    if mode == "sum":
        dst.array[...] = (high.astype(dst.array.dtype) << 16) + low.astype(dst.array.dtype)
        return route
    counts: Array | int
    if mode == "average" and windows.vertical and windows.horizontal:
        counts = windows.vertical[0] * windows.horizontal[0]
    else:
        counts, _ = sums(np.broadcast_to(np.uint8(1), values.shape))
    # Long division, in which nothing outgrows int64.
    upper, rest = np.divmod(high, counts)
    lower, rest = np.divmod(np.where(high < 0, rest - counts, rest) * 65536 + low, counts)
    floor = (upper + (high < 0)) * 65536 + lower
    dst.array[...] = floor + (2 * rest + (floor >= 0) > counts)
    return route


def _mean_taps(axis: Axis, n: int, m: int, mode: PoolMode) -> taps.Taps:
    """A mean is a separable filter, as its divisor is a height times a width."""
    i = np.arange(m)
    if axis is None:
        starts, ends = i * n // m, -(-(i + 1) * n // m)
    else:
        window, stride, padding = axis
        starts, ends = ((i * stride - padding + k).clip(0, n) for k in (0, window))
    divisors = np.full(m, axis[0]) if axis and mode == "average" else ends - starts
    return taps.weighed_windows(starts, ends, np.ones(m) if mode == "sum" else 1 / divisors, n)
