"""normalize: stored values to a model's float32 input, in their own layout or in another."""

from functools import lru_cache
from typing import Any

import numpy as np

from .._arrays import checks
from .._arrays.dtypes import full_scale, sample_of
from .._arrays.images import Array
from .._arrays.layouts import PLANES, Layout
from .._arrays.quantized import Quantized
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View
from .._kernels.common.pixels import Sample
from .._plans.adjoints import blank_gradient, work_dtype
from .._plans.plan import Effect, Plan, Stage
from .._plans.tone import NORMALIZE
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .declaration import Argument, Kind, Op
from .layout import LayoutPlan

Statistic = tuple[float, ...]
"""One number for all channels, or one for each."""

FLOAT32 = np.dtype(np.float32)
# Coefficients past this, or its inverse, could leave float32's range where the result does not.
_MODERATE = 1e30
# No image's std is above 1, though a larger one may serve as a gain. In levels, about 58 is usual.
_GREATEST_STD = 10


def _statistic(name: str, value: Any) -> Statistic:
    numbers = value if checks.is_sequence(value) else (value,)
    if not len(numbers):
        raise ValueError(checks.wrong(name, "one number or one for each channel", value))
    return tuple(checks.finite(name, number) for number in numbers)


_PER_CHANNEL = Kind("PerChannel", _statistic, "One number, or one for each channel.", "PER_CHANNEL")


class Normalize(Op):
    """Scale and centre values for a model: ``(value / full_scale - mean) / std``, as float32.

    The full scale is an integer dtype's greatest value, such as 255, and 1 for floats and for the
    real values of a `Quantized`. For integers, a `mean` beyond ±1 or a `std` beyond ±10 is taken
    for a mistake of units, and refused.
    """

    examples = """
        >>> normalize(np.array([[0, 51, 255]], np.uint8), 0.5, 0.5)
        array([[-1. , -0.6,  1. ]], dtype=float32)
    """
    command = """Scale and centre values, as a model's input.

    The result is (value / full scale - mean) / std as float32, which .npy and TIFF files can hold.
    The full scale of 8-bit samples is 255.

        megimg normalize photo.jpg -o input.npy --mean 0.5 --std 0.25 --layout CHW
    """
    keeps_quantization = False

    mean = Argument(_PER_CHANNEL, "To subtract, as a fraction of the full scale.")
    std = Argument(_PER_CHANNEL, "To divide by, as a fraction of the full scale.")

    def check(self) -> None:
        if not all(self.std):
            wanted = "other than 0, as values are divided by it"
            raise ValueError(checks.wrong("std", wanted, self.std))
        if len({len(self.mean), len(self.std)} - {1}) > 1:
            counts = f"{len(self.mean)} and {len(self.std)}"
            raise ValueError(f"mean and std must be for the same channels, got {counts} numbers")

    def plan(self, spec: ImageSpec) -> Plan:
        spec.require_computable()
        _check_channels(self.mean, self.std, spec.channels)
        if not spec.quantized:
            _check_units(self.mean, self.std, spec.dtype)
        output = ImageSpec(spec.shape, spec.layout, FLOAT32, None, None, spec.profile, is_data=True)
        return _NormalizePlan(spec, output, self.mean, self.std)


class _NormalizePlan(Plan):
    effect = Effect.MAPS

    def __init__(
        self, source: ImageSpec, output: ImageSpec, mean: Statistic, std: Statistic
    ) -> None:
        self.source, self.output, self._statistics = source, output, (mean, std)
        _, self._groups, _, _, self._lanes = output.extents

    def joined(self, following: Plan) -> Plan | None:
        """The kernel can deinterleave on the way, but not into or out of blocks."""
        has_blocks = self.source.layout.block or following.output.layout.block
        if isinstance(following, LayoutPlan) and not has_blocks:
            return _NormalizePlan(self.source, following.output, *self._statistics)
        return None

    def stages(self, size: int) -> list[Stage] | None:
        return _stages(*self._statistics, self.source.dtype, self.source.channels, size)

    def run(self, src: View, dst: View, region: Region | None = None) -> None:
        if quantized := self.source.quantized:
            src = View(Quantized(src.array, *quantized).to_float(), src.layout, None)
        is_single, extents = src.sample <= Sample.F32, (self._groups, self._lanes)
        tables = _tables(*self._statistics, src.array.dtype, is_single, *extents)
        kernels.normalize.normalize(_seen_as(src, dst.layout), dst, tables, get_num_threads())

    def adjoint(self, dy: View, src: View) -> Array:
        dx = blank_gradient(dy, src)
        _, gains = _coefficients(*self._statistics, src.array.dtype, self._groups, self._lanes)
        with np.errstate(over="ignore", invalid="ignore"):
            factors = gains.astype(work_dtype(dy.array))[:, None, None]
            if self._lanes > 1:  # whole rows, or NumPy would loop over one pixel at a time
                factors = factors.repeat(src.width, axis=2)
            np.multiply(dy.planes(), factors, out=dx.planes(), casting="unsafe")
        return dx.array


def _check_channels(mean: Statistic, std: Statistic, channels: int) -> None:
    for name, numbers in ("mean", mean), ("std", std):
        if len(numbers) not in (1, channels):
            raise ValueError(
                f"{name} must be one number or one for each of {channels} channels, "
                f"got {len(numbers)}"
            )


def _check_units(mean: Statistic, std: Statistic, dtype: np.dtype[Any]) -> None:
    """Refuse statistics in an integer image's own levels. Floats may have any range."""
    full = full_scale(dtype)
    for name, numbers, most in ("mean", mean, 1), ("std", std, _GREATEST_STD):
        if full > 1 and abs(worst := max(numbers, key=abs)) > most:
            raise ValueError(
                f"{name} must be a fraction of the full scale, got {worst:g}: "
                f"for an image of {dtype}, divide mean and std by {full}"
            )


def _coefficients(
    mean: Statistic, std: Statistic, dtype: np.dtype[Any], groups: int, lanes: int
) -> tuple[Array, Array]:
    """The centres and gains, as (groups, lanes), for which a result is (value - centre) * gain."""
    full = float(full_scale(dtype))
    means, stds = (np.resize(numbers, (groups, lanes)) for numbers in (mean, std))
    with np.errstate(over="ignore"):
        return means * full, 1 / (stds * full)


@lru_cache(maxsize=64)
def _tables(
    mean: Statistic, std: Statistic, dtype: np.dtype[Any], is_single: bool, groups: int, lanes: int
) -> Array:
    centres, gains = _coefficients(mean, std, dtype, groups, lanes)
    sizes = np.abs(gains)
    is_single &= max(np.abs(centres).max(), sizes.max()) < _MODERATE and sizes.min() > 1 / _MODERATE
    if is_single:
        nearest = centres.astype(FLOAT32)
        cycle = np.stack([nearest, centres - nearest, gains], axis=1).astype(FLOAT32)
    else:
        cycle = np.stack([centres, np.zeros_like(centres), gains], axis=1)
    return cycle.take(np.arange(lanes + kernels.normalize.SPARE_ENTRIES) % lanes, axis=2)


@lru_cache(maxsize=64)
def _stages(
    mean: Statistic, std: Statistic, dtype: np.dtype[Any], channels: int, size: int
) -> list[Stage] | None:
    tables = _tables(mean, std, dtype, sample_of(dtype) <= Sample.F32, channels, 1)
    numbers = enumerate(tables[:, :, 0].tolist())
    return [(NORMALIZE, c, c + 1, *row) for c, row in numbers] if tables.itemsize == size else None


def _seen_as(src: View, layout: Layout) -> View:
    """The same memory, with its channels as groups or as lanes: whichever `layout` has."""
    if (src.layout.axes[4] < 0) == (layout.axes[4] < 0):
        return src
    return View(src.planes().swapaxes(1, 4), PLANES, None)
