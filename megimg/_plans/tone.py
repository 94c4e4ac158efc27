"""Plans that compute each pixel from itself, as a program that neighbouring ones can share.

A stage is its kind, the first and the end of its channels, and its numbers, all of which
`_kernels/tone/stages.pxd` describes. Stages leave integers within their dtype's range.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._arrays.canvas import Canvas, Held, as_planes, images_of
from .._arrays.dtypes import full_scale, range_of, sample_of
from .._arrays.images import Array
from .._arrays.layouts import PLANES
from .._arrays.signatures import Premultiply
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, allocate
from .._kernels.common.pixels import Sample
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .light import light_for
from .plan import Effect, Plan, Stage
from .statistics import Statistics
from .window import packed

LINEAR, LEVELS, SATURATE, HUE, POWER, STEP, FOLD, FLOOR, ROUND, NORMALIZE, TABLE, JITTER = range(12)

Measure = Callable[[Statistics], list[Stage]]
"""The stages that depend on one image's values."""

_INDEXED = Sample.U8, Sample.U16


class TonePlan(Plan):
    """`run` returns the route of a look-up, or "program"."""

    effect, is_linear = Effect.MAPS, False
    rounds = False
    """Whether its last stage leaves whole numbers."""
    _tables: Array | None

    def __init__(
        self,
        source: ImageSpec,
        output: ImageSpec,
        size: int,
        stages: list[Stage],
        measure: Measure | None = None,
        mixes_channels: bool = False,
    ) -> None:
        """It computes in floats of `size` bytes. What `measure` gives comes before the `stages`."""
        self.source, self.output, self._size = source, output, size
        self._stages, self._measure = stages, measure
        self.mixes_channels, self._tables = mixes_channels, None
        self.surveys = measure is not None

    def survey(self, source: Canvas) -> list[list[Stage]]:
        assert self._measure
        return [self._measure(Statistics(one, self.mixes_channels)) for one in images_of(source)]

    def stages(self, size: int) -> list[Stage] | None:
        return self._stages if size == self._size and not self._measure else None

    def joined(self, following: Plan) -> Plan | None:
        stages, dtype = following.stages(self._size), self.output.dtype
        if stages is None:
            return None
        if stages and dtype.kind in "iu":
            stages = stages if self.rounds else [(ROUND, 0, self.source.channels), *stages]
        elif stages and (dtype.kind, dtype.itemsize) != ("f", self._size):
            return None
        mixes = self.mixes_channels or following.mixes_channels
        both = TonePlan(
            self.source, following.output, self._size, self._stages + stages, self._measure, mixes
        )
        both.rounds = stages[-1][0] == JITTER if stages else self.rounds
        return both

    def run(self, src: View, dst: View, region: Region | None = None) -> str:
        found = self.survey(Held(src, self.source)) if self.surveys else self.findings
        src = src.part(*region.slices) if region and self.surveys else src
        for number, (source, target) in enumerate(by_image(src, dst, found is not None)):
            route = self._apply(
                found[number] + self._stages if found else self._stages, source, target
            )
        return route

    def _apply(self, stages: list[Stage], src: View, dst: View) -> str:
        tables = self._tables
        if tables is None and src.lanes == dst.lanes and self._is_worth_tabulating(stages, src):
            tables = self._tabulated(stages, src.array.dtype.newbyteorder("="))
            self._tables = None if self._measure else tables
        if tables is not None:
            return look_up(src, dst, tables)
        kernels.tone.run(src, dst, stages, self._size, get_num_threads())
        return "program"

    def _is_worth_tabulating(self, stages: list[Stage], src: View) -> bool:
        if self.mixes_channels or src.sample not in _INDEXED:
            return False
        if src.sample is Sample.U8 and self.output.dtype.itemsize == 1 and self._is_even(stages):
            return True
        is_slow = any(stage[0] in (TABLE, POWER) for stage in stages)
        return is_slow and src.height * src.width > 256**src.array.itemsize

    def _is_even(self, stages: list[Stage]) -> bool:
        """Whether they treat all channels alike."""
        return all(stage[2] - stage[1] == self.source.channels for stage in stages)

    def _tabulated(self, stages: list[Stage], dtype: np.dtype[Any]) -> Array:
        shape = 1, 1 if self._is_even(stages) else self.source.channels, 1, 256**dtype.itemsize, 1
        ramp, tables = np.empty(shape, dtype), np.empty(shape, self.output.dtype)
        ramp[..., 0] = np.arange(shape[3])
        kernels.tone.run(
            View(ramp, PLANES, None), View(tables, PLANES, None), stages, self._size, 1
        )
        return tables.reshape(shape[1], -1)


class LookupPlan(Plan):
    """The tables may have any dtype. There is a row for all channels, or one for each."""

    effect, is_linear = Effect.MAPS, False

    def __init__(self, source: ImageSpec, output: ImageSpec, tables: Array) -> None:
        self.source, self.output, self._tables = source, output, tables

    def stages(self, size: int) -> list[Stage] | None:
        tables, channels = self._tables, self.source.channels
        if sample_of(tables.dtype) is Sample.OPAQUE or size < size_for(tables.dtype):
            return None
        floats = tables.astype(f"f{size}")
        if not np.isfinite(floats).all():
            return None
        each = channels // len(floats)
        return [(TABLE, c * each, (c + 1) * each, row) for c, row in enumerate(floats)]

    def joined(self, following: Plan) -> Plan | None:
        for size in 4, 8:
            if following.stages(size) and (stages := self.stages(size)):
                return TonePlan(self.source, self.output, size, stages).joined(following)
        return None

    def run(self, src: View, dst: View, region: Region | None = None) -> str:
        for source, target in by_image(src, dst, False):
            route = look_up(source, target, self._tables)
        return route


def look_up(src: View, dst: View, tables: Array) -> str:
    indices = packed(src, src.array.dtype.newbyteorder("="))
    route: str = kernels.tone.lookup(indices, dst, tables, get_num_threads())
    return route


def by_image(src: View, dst: View, each: bool) -> Iterator[tuple[View, View]]:
    """Views that kernels take, which are not folded: of the whole batch, or of `each` image."""
    if src.array.dtype.kind == "b":
        src = View(src.array.view(np.uint8), src.layout, None)
    is_batch = each and src.axes[0] >= 0 and src.array.shape[src.axes[0]] > 1
    if not (is_batch or src.folded or dst.folded):
        yield src, dst
        return
    planes = dst.planes()
    made = allocate(planes.shape, planes.dtype) if dst.folded else planes
    for image in [np.s_[i : i + 1] for i in range(len(planes))] if each else [np.s_[:]]:
        yield as_planes(src, image), View(made[image], PLANES, None)
    if dst.folded:
        planes[...] = made


def size_for(*dtypes: np.dtype[Any]) -> int:
    """Of the floats that hold all their values."""
    return 4 if all(d.kind == "b" or sample_of(d) <= Sample.F32 for d in dtypes) else 8


def white_of(spec: ImageSpec) -> int:
    """The full scale: that of a file's counts, or else the dtype's."""
    return max(spec.levels) if spec.levels else full_scale(spec.dtype)


def bounds_of(dtype: np.dtype[Any]) -> tuple[float, float]:
    return range_of(dtype) if dtype.kind in "iu" else (-math.inf, math.inf)


def colours_of(spec: ImageSpec, premultiply: Premultiply) -> int:
    """The channels that a tone step changes: those before alpha. It refuses what has no tones."""
    if spec.quantized:
        raise ValueError("a Quantized image has no full scale: use its to_float()")
    if "A" in (spec.meaning or ""):
        return (spec.meaning or "").index("A")
    return spec.channels - bool(premultiply is True and light_for(spec, True))


def is_rgb(spec: ImageSpec) -> bool:
    """Whether its first three channels are taken for colour, and any fourth for alpha."""
    return spec.meaning in ("RGB", "RGBA") if spec.meaning else spec.channels in (3, 4)
