"""A resize: the taps or the indices of each axis, for the resampling or the gathering kernel."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays.images import Array
from .._arrays.matrix import Matrices
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View
from .._kernels.common import taps
from .._options import NEAREST, Interpolation
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .adjoints import through_transposes
from .filters import FILTERS
from .light import Light, as_light
from .plan import Effect, Plan, scaling
from .two_passes import TwoPasses

Indices = NDArray[np.intp]

_CACHED_PIXELS = 16384  # on an axis, before and after: keeps the cached tables to megabytes


class Axis(NamedTuple):
    """The stretch from `start` to `stop` of `n` pixels becomes `m` pixels."""

    n: int
    m: int
    start: float
    stop: float
    method: Interpolation
    antialias: bool
    align_corners: bool

    @property
    def keeps_pixels(self) -> bool:
        """Whether every method copies them."""
        return self.stop - self.start == self.m and self.start % 1 == 0

    @property
    def is_small(self) -> bool:
        return self.n + self.m <= _CACHED_PIXELS

    @property
    def line(self) -> tuple[float, float]:
        """Output i lies at step * i + start, for this (step, start)."""
        if self.align_corners:
            return (self.n - 1) / max(self.m - 1, 1), 0
        step = (self.stop - self.start) / self.m
        return step, self.start + (step - 1) / 2


class _Table:
    """What each output of one axis reads: `Taps` to blend, or the `Indices` of pixels to copy."""

    __slots__ = ("_last_part", "blends", "whole")

    def __init__(self, whole: taps.Taps | Indices) -> None:
        self.whole: Any = whole
        self.blends = type(whole) is taps.Taps
        self._last_part: tuple[int, int, Any] = (0, 0, None)

    def reads(self, start: int, stop: int) -> tuple[int, int]:
        """The first pixel that these outputs read, and the one after the last."""
        if self.blends:
            first, end = self.whole.reads(start, stop)
            return first, end
        return self.whole.item(start), self.whole.item(stop - 1) + 1

    def part(self, start: int, stop: int) -> Any:
        """The table of these outputs, for a source that holds just what they read.

        The last one is kept. Bands of rows all ask for the same columns, and the kernel knows the
        shuffles that it has planned by the identity of the taps.
        """
        last = self._last_part
        if last[:2] == (start, stop):
            return last[2]
        if self.blends:
            part = taps.part(self.whole, start, stop)
        else:
            part = self.whole[start:stop] - self.whole[start]
        self._last_part = start, stop, part
        return part


class ResamplePlan(Plan):
    """Tables are made for the whole output, and a region runs on a slice of them."""

    def __init__(
        self, source: ImageSpec, vertical: Axis, horizontal: Axis, light: Light | None
    ) -> None:
        self.source, self.output = source, source.resized(vertical.m, horizontal.m)
        self.vertical, self.horizontal, self._light = vertical, horizontal, light
        if vertical.method not in NEAREST:
            source.require_computable(', or use interpolation="nearest_exact"')
            if light or not (vertical.keeps_pixels and horizontal.keeps_pixels):
                self.effect = Effect.BLENDS
        self._tables: tuple[_Table, _Table] | None = None
        # The kernel filters vertically first, so it would enlarge all that it then shrinks away.
        rows, columns = vertical.stop - vertical.start, horizontal.stop - horizontal.start
        self._shrinks_first = (
            self.effect is Effect.BLENDS
            and (horizontal.antialias or horizontal.method == "area")
            and vertical.m * columns > 8 * (rows * columns + vertical.m * horizontal.m)
        )

    @property
    def is_smooth(self) -> bool:
        """Whether its filter is wide enough for any shrink, and is over the stored values."""
        is_linear_light = self._light is not None and self._light[1]
        return self.vertical.antialias and self.vertical.method in FILTERS and not is_linear_light

    @property
    def matrix(self) -> Matrices:
        return scaling(*self.vertical.line, *self.horizontal.line)

    def needs(self, region: Region) -> Region:
        if self._shrinks_first:
            return _shrinking_first(self.vertical, self.horizontal).needs(region)
        y, x = self._tables_for_regions()
        return Region.of(y.reads(*region.rows), x.reads(*region.columns))

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        if self._shrinks_first:
            passes = _shrinking_first(self.vertical, self.horizontal)
            return passes.run(src, dst, region, self._light)
        if region:
            y, x = self._tables_for_regions()
            rows, columns = y.part(*region.rows), x.part(*region.columns)
        else:
            y, x = self._tables or self._new_tables()
            rows, columns = y.whole, x.whole
        if not y.blends:
            kernels.take.take(src, dst, rows, columns, get_num_threads())
            return "take"
        if self._light:
            with as_light(src, dst, self._light) as views:
                return kernels.resample.resample(*views, rows, columns, get_num_threads())
        return kernels.resample.resample(src, dst, rows, columns, get_num_threads())

    def _new_tables(self) -> tuple[_Table, _Table]:
        tables = _make_tables(self.vertical, self.horizontal, bool(self._light))
        if self._is_small():
            self._tables = tables
        return tables

    def _tables_for_regions(self) -> tuple[_Table, _Table]:
        """Large tables are too much for every cached plan to keep, or for every region to make."""
        if self._tables or self._is_small():
            return self._tables or self._new_tables()
        return _last_large_tables(self.vertical, self.horizontal, bool(self._light))

    def _is_small(self) -> bool:
        return self.vertical.is_small and self.horizontal.is_small

    def scaled(self, factor: float) -> Plan | None:
        return None if self._light else self

    def adjoint(self, dy: View, src: View) -> Array:
        return through_transposes(dy, src, _any_taps(self.vertical), _any_taps(self.horizontal))


def _make_tables(vertical: Axis, horizontal: Axis, is_light: bool) -> tuple[_Table, _Table]:
    """Indices if nothing is blended, as when linear shrinks by 3 or area grows by 2; else taps."""
    if vertical.method in NEAREST:
        return _Table(_nearest(vertical)), _Table(_nearest(horizontal))
    y, x = _taps(vertical), _taps(horizontal)
    if not is_light and y.only_copies() and x.only_copies():
        return _Table(_copied(y)), _Table(_copied(x))
    return _Table(y), _Table(x)


_last_large_tables = lru_cache(maxsize=4)(_make_tables)


@lru_cache(maxsize=4)
def _shrinking_first(vertical: Axis, horizontal: Axis) -> TwoPasses:
    rows, columns = (taps.area(n, n, 0, n) for n in (vertical.n, horizontal.m))
    return TwoPasses((rows, _taps(horizontal)), (_taps(vertical), columns))


def _copied(copying: taps.Taps) -> Indices:
    indices = np.empty(len(copying), np.intp)
    copying.fill_copied(indices)
    return indices


def _nearest(axis: Axis) -> Indices:
    indices = np.empty(axis.m, np.intp)
    taps.fill_nearest(indices, axis.n, axis.start, axis.stop, axis.method == "nearest_exact")
    return indices


def _make_taps(axis: Axis) -> taps.Taps:
    n, m, start, stop, method, antialias, align_corners = axis
    if method == "area" or axis.keeps_pixels:  # for which area has one tap
        return taps.area(n, m, start, stop)
    if align_corners:
        return taps.corner_aligned(FILTERS[method], n, m)
    return taps.centred(FILTERS[method], n, m, start, stop, antialias)


_cached_taps = lru_cache(maxsize=16)(_make_taps)


def _taps(axis: Axis) -> taps.Taps:
    return _cached_taps(axis) if axis.is_small else _make_taps(axis)


def _any_taps(axis: Axis) -> taps.Taps:
    if axis.method not in NEAREST:
        return _taps(axis)
    indices = _nearest(axis)
    return taps.weighed_windows(indices, indices + 1, np.ones(axis.m), axis.n)
