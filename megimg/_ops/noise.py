"""noise and tint, which add to the values."""

import math
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np

from .._arrays import checks
from .._arrays.images import Array
from .._arrays.layouts import PLANES, Shape
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View
from .._plans import tone
from .._plans.plan import Effect, Plan
from .._plans.tone import TonePlan, bounds_of, size_for, white_of
from .arguments import number
from .chance import SEED
from .declaration import Argument, Kind
from .functions import lut
from .tone import ToneOp


def random_words(seed: int, shape: Shape) -> Array:
    """uint16, from a generator whose stream NumPy promises to keep."""
    count = math.prod(shape)
    words = np.random.PCG64(seed).random_raw(-(-count // 4)).astype("<u8", copy=False)
    return words.view("<u2")[:count].reshape(shape)


@cache
def _normal_quantiles() -> Array:
    lower = [*map(NormalDist().inv_cdf, ((np.arange(2**15) + 0.5) / 2**16).tolist())]
    return np.concatenate([lower, np.negative(lower[::-1])]).astype(np.float32)


def _range_of(spec: ImageSpec) -> tuple[float, float]:
    """From black to white, unless the values are data, as they are after `normalize`."""
    is_signed = spec.is_data or spec.dtype.kind == "i"
    return bounds_of(spec.dtype) if is_signed else (0, white_of(spec))


class Noise(ToneOp):
    """Add Gaussian noise to each sample, and clamp from 0 to full scale.

    After `normalize` nothing is clamped.
    """

    is_step_only = True

    std = Argument(number(0, 1e6), "Its standard deviation, as a share of the full scale.")
    seed = Argument(SEED, "It chooses the noise.")

    def plan(self, spec: ImageSpec) -> Plan:
        return _NoisePlan(spec, self.colours(spec), self.std, self.seed)


class _NoisePlan(Plan):
    effect, is_linear = Effect.MAPS, False

    def __init__(self, source: ImageSpec, colours: int, std: float, seed: int) -> None:
        self.source = self.output = source
        self._colours, self._std, self._seed = colours, std, seed

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        spec, size = self.source, size_for(self.source.dtype)
        words = random_words(self._seed, (*spec.size, spec.channels))
        noise = lut(words[region.slices] if region else words, _normal_quantiles(), layout="HWC")
        noise[..., self._colours :] = 0
        noise = noise.reshape(src.height, src.width, spec.extents[1], -1).transpose(2, 0, 1, 3)
        sums = src.planes().astype(f"f{size}")
        sums += noise * sums.dtype.type(self._std * white_of(spec))
        clamp = tone.LINEAR, 0, spec.channels, 0, 1, 0, *_range_of(spec)
        TonePlan(spec, spec, size, [clamp]).run(View(sums, PLANES, None), dst)


def _check_offsets(name: str, value: Any) -> tuple[float, ...]:
    return tuple(
        number(-1e3, 1e3).check(name, v) for v in checks.items(name, value, 3, "(r, g, b)")
    )


class Tint(ToneOp):
    """Add a colour to each pixel, and clamp as `noise` does. Grey gets its luma."""

    is_step_only = True

    offsets = Argument(
        Kind("Sequence[float]", _check_offsets),
        "For red, green and blue, as shares of the full scale.",
    )

    def plan(self, spec: ImageSpec) -> Plan:
        offsets, (red, green, blue) = self.offsets, self.offsets
        if (colours := self.colours(spec)) == 1:
            offsets = (0.299 * red + 0.587 * green + 0.114 * blue,)
        elif not tone.is_rgb(spec):
            raise ValueError(f"tint and lighting need grey or RGB, got {colours} channels")
        stages = [
            (tone.LINEAR, c, c + 1, 0, 1, offset * white_of(spec), *_range_of(spec))
            for c, offset in enumerate(offsets)
        ]
        return TonePlan(spec, spec, size_for(spec.dtype), stages)
