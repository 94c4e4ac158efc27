"""Two resamplings in a row, with floats between them, where that is far less work than one."""

from contextlib import nullcontext

import numpy as np

from .._arrays.images import Array
from .._arrays.spec import Region
from .._arrays.view import View, allocate
from .._kernels.common import taps
from .._kernels.common.pixels import Sample
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .light import Light, as_light

Pass = tuple[taps.Taps, taps.Taps]
"""Its vertical taps, and its horizontal ones."""


class TwoPasses:
    def __init__(self, first: Pass, second: Pass) -> None:
        self._first, self._second = first, second

    def needs(self, region: Region) -> Region:
        return _read_by(self._first, _read_by(self._second, region))

    def run(self, src: View, dst: View, region: Region | None, light: Light | None) -> str:
        first, second, between = self._first, self._second, None
        if region:
            between = _read_by(second, region)
            first, second = _part(first, between), _part(second, region)
        with as_light(src, dst, light) if light else nullcontext((src, dst)) as (source, target):
            spec, threads = source.spec.resized(len(first[0]), len(first[1])), get_num_threads()
            dtype = np.dtype("f4" if source.sample <= Sample.F32 else "f8")
            floats = View(allocate(spec.shape, dtype), source.layout, None)
            kernels.resample.resample(source, floats, *first, threads)
            self.between(floats.planes(), between)
            kernels.resample.resample(floats, target, *second, threads)
        return "two_passes"

    def between(self, floats: Array, region: Region | None) -> None:
        """A subclass may change what the first pass has made."""


def _read_by(both: Pass, region: Region) -> Region:
    return Region.of(both[0].reads(*region.rows), both[1].reads(*region.columns))


def _part(both: Pass, region: Region) -> Pass:
    return taps.part(both[0], *region.rows), taps.part(both[1], *region.columns)
