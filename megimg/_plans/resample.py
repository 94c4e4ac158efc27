"""A resize: the taps or the indices of each axis, for the resampling or the gathering kernel."""

from functools import lru_cache
from typing import NamedTuple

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

Indices = NDArray[np.intp]
# For both axes: the taps, unless the method is a nearest one, and the pixels to copy, if nothing is
# blended. Linear shrinks by 3 so, and area grows by 2.
_Tables = tuple[tuple[taps.Taps, taps.Taps] | None, tuple[Indices, Indices] | None]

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
    def line(self) -> tuple[float, float]:
        """Output i lies at step * i + start, for this (step, start)."""
        if self.align_corners:
            return (self.n - 1) / max(self.m - 1, 1), 0
        step = (self.stop - self.start) / self.m
        return step, self.start + (step - 1) / 2


class ResamplePlan(Plan):
    def __init__(
        self, source: ImageSpec, vertical: Axis, horizontal: Axis, light: Light | None
    ) -> None:
        self.source, self.output = source, source.resized(vertical.m, horizontal.m)
        self.vertical, self.horizontal, self._light = vertical, horizontal, light
        if vertical.method not in NEAREST:
            source.require_computable(', or use interpolation="nearest_exact"')
            if light or not (vertical.keeps_pixels and horizontal.keeps_pixels):
                self.effect = Effect.BLENDS
        self._whole: _Tables | None = None

    @property
    def is_smooth(self) -> bool:
        """Whether its filter is wide enough for any shrink, and is over the stored values."""
        is_linear_light = self._light is not None and self._light[1]
        return self.vertical.antialias and self.vertical.method in FILTERS and not is_linear_light

    @property
    def matrix(self) -> Matrices:
        return scaling(*self.vertical.line, *self.horizontal.line)

    def needs(self, region: Region) -> Region:
        return self.source.whole

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        blend, copy = self._tables(region) if region or not self._whole else self._whole
        if self._light and blend:
            with as_light(src, dst, self._light) as views:
                return kernels.resample.resample(*views, *blend, get_num_threads())
        if copy:
            return kernels.take.take(src, dst, copy[0], copy[1], get_num_threads())
        assert blend
        return kernels.resample.resample(src, dst, blend[0], blend[1], get_num_threads())

    def _tables(self, region: Region | None) -> _Tables:
        tables = _tables(self.vertical, self.horizontal, region)
        if not region and all(
            a.n + a.m <= _CACHED_PIXELS for a in (self.vertical, self.horizontal)
        ):
            self._whole = tables
        return tables

    def adjoint(self, dy: View, src: View) -> Array:
        return through_transposes(dy, src, _any_taps(self.vertical), _any_taps(self.horizontal))


def _tables(vertical: Axis, horizontal: Axis, region: Region | None) -> _Tables:
    left, top, right, bottom = region or (0, 0, horizontal.m, vertical.m)
    if vertical.method in NEAREST:
        return None, (_nearest(vertical)[top:bottom], _nearest(horizontal)[left:right])
    y_taps, x_taps = _taps(vertical), _taps(horizontal)
    if region:
        y_taps, x_taps = taps.part(y_taps, top, bottom), taps.part(x_taps, left, right)
    if not (y_taps.only_copies() and x_taps.only_copies()):
        return (y_taps, x_taps), None
    rows, columns = np.empty(bottom - top, np.intp), np.empty(right - left, np.intp)
    y_taps.fill_copied(rows)
    x_taps.fill_copied(columns)
    return (y_taps, x_taps), (rows, columns)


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
    return _cached_taps(axis) if axis.n + axis.m <= _CACHED_PIXELS else _make_taps(axis)


def _any_taps(axis: Axis) -> taps.Taps:
    if axis.method not in NEAREST:
        return _taps(axis)
    indices = _nearest(axis)
    return taps.weighed_windows(indices, indices + 1, np.ones(axis.m), axis.n)
