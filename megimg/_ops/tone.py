"""The tone operators that are a program of stages, or a table."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._arrays import checks
from .._arrays.dtypes import full_scale, sample_of
from .._arrays.images import Array
from .._arrays.points import as_rectangular
from .._arrays.spec import ImageSpec
from .._kernels.common.pixels import Sample
from .._plans import tone
from .._plans.plan import Plan, Stage
from .._plans.statistics import Statistics
from .._plans.tone import LookupPlan, TonePlan, bounds_of, size_for, white_of
from .arguments import DTYPE, FLAG, SPARES_ALPHA, VALUE_RANGE, number
from .declaration import Argument, Kind, Op, Shell

FACTOR = number(0, 1e6)._replace(shell="GAIN")
PER_CHANNEL = Argument(FLAG, "Treat each colour channel by itself, which can shift hues.", False)


class ToneOp(Op):
    has_gradient = keeps_quantization = False

    premultiply = SPARES_ALPHA

    def colours(self, spec: ImageSpec) -> int:
        """The channels that it changes."""
        spec.require_computable()
        return tone.colours_of(spec, self.premultiply)


class Adjust(ToneOp):
    """Change brightness, contrast, saturation, hue and gamma, in that order.

    Each is torchvision's `adjust_*`. Values are clamped from 0 to full scale after each, and
    rounded once. Three channels are RGB, and four are RGBA, whose alpha stays.
    """

    examples = """
        >>> adjust(np.array([[[200, 100, 50]]], np.uint8), brightness=1.1, saturation=0.5)
        array([[[178, 123,  96]]], dtype=uint8)
    """
    command = """Change brightness, contrast, saturation, hue and gamma.

        megimg adjust photo.jpg -o vivid.jpg --contrast 1.1 --saturation 1.3
    """

    brightness = Argument(FACTOR, "A factor for the values.", 1)
    contrast = Argument(FACTOR, "A factor for their distance from the picture's mean luma.", 1)
    saturation = Argument(FACTOR, "A factor for their distance from the pixel's luma.", 1)
    hue = Argument(number(-0.5, 0.5), "A turn of the colour wheel, from -0.5 to 0.5.", 0)
    gamma = Argument(FACTOR, "A power for the values. Under 1 it lightens shadows.", 1)

    def conversions(self, spec: ImageSpec) -> list[str]:
        return ["upright"] if spec.levels and spec.levels[0] else []

    def plan(self, spec: ImageSpec) -> Plan:
        colours, white, is_rgb = self.colours(spec), white_of(spec), tone.is_rgb(spec)
        colours, mixes = 3 if is_rgb else colours, self.saturation != 1 or self.hue != 0
        # What white can come to before it is clamped. Low contrast adds a share of the mean.
        gain = max(self.brightness, 1) * self.contrast + max(1 - self.contrast, 0)
        is_mild = gain < 3.99 and self.brightness < 1000 and self.saturation < 2 and self.gamma == 1
        if is_rgb and mixes and is_mild and spec.sample is Sample.U8 and not spec.levels:
            return self._in_int16(spec)
        if mixes and not is_rgb and colours > 1:
            raise ValueError(f"saturation and hue need grey or RGB, got {spec.channels} channels")

        def linear(centre: float, gain: float) -> Stage:
            return tone.LINEAR, 0, colours, centre, gain, centre, 0, white

        first = [linear(0, self.brightness)] if self.brightness != 1 else []
        rest: list[Stage] = []
        if is_rgb and self.saturation != 1:
            rest.append((tone.SATURATE, 0, 3, self.saturation, white))
        if is_rgb and self.hue:
            rest.append((tone.HUE, 0, 3, self.hue))
        if self.gamma != 1:
            rest += linear(0, 1), (tone.POWER, 0, colours, self.gamma, white)

        def measure(image: Statistics) -> list[Stage]:
            return [*first, linear(self._mean_luma(image, colours, white, is_rgb), self.contrast)]

        measured = None if self.contrast == 1 else measure
        stages = rest if measured else first + rest
        return TonePlan(spec, spec, self._size(spec), stages, measured, is_rgb and mixes)

    def _mean_luma(self, image: Statistics, colours: int, white: float, is_rgb: bool) -> float:
        """After the change of brightness."""
        cap = math.inf if self.brightness in (0, 1) else white / self.brightness
        means = image.means(cap)
        if is_rgb:
            return self.brightness * (0.299 * means[0] + 0.587 * means[1] + 0.114 * means[2])
        return self.brightness * sum(means[:colours]) / colours

    def _in_int16(self, spec: ImageSpec) -> Plan:
        def stages(image: Statistics | None) -> list[Stage]:
            mean = self._mean_luma(image, 3, 255, True) if image else 0
            return [
                (tone.JITTER, 0, 3, self.brightness, self.contrast, mean, self.saturation, self.hue)
            ]

        if self.contrast == 1:
            plan = TonePlan(spec, spec, 4, stages(None), None, True)
        else:
            plan = TonePlan(spec, spec, 4, [], stages, True)
        plan.rounds = True
        return plan

    def _size(self, spec: ImageSpec) -> int:
        """Large factors magnify float32's rounding, and so does a small power, near black."""
        gain = max(self.contrast, 1) * max(self.saturation, 1) * max(self.gamma, 1)
        least_gamma = 0.4 if spec.dtype.itemsize == 1 else 1
        is_alone = self.contrast == self.saturation == 1 and not self.hue
        is_steep = self.gamma < (0.4 if is_alone else least_gamma)
        return (
            8
            if is_steep or gain > (1000 if spec.dtype.itemsize == 1 else 8)
            else size_for(spec.dtype)
        )


class Autocontrast(ToneOp):
    """Stretch the values so that they run from 0 to full scale.

    All colour channels share one range, so hues stay. A flat image stays as it is.
    """

    examples = """
        >>> autocontrast(np.array([[100, 120, 150]], np.uint8))
        array([[  0, 102, 255]], dtype=uint8)
    """
    command = """Stretch dull pictures from black to white.

        megimg autocontrast scan.png -o bright.png --cutoff 1
    """

    cutoff = Argument(number(0, 50), "The percent of values to set aside at each end.", 0)
    per_channel = PER_CHANNEL

    def plan(self, spec: ImageSpec) -> Plan:
        colours, white = self.colours(spec), white_of(spec)

        def stretch(first: int, end: int, low: float, high: float) -> list[Stage]:
            gain = white / (high - low) if high > low else 0
            return [(tone.LINEAR, first, end, low, gain, 0, 0, white)] if gain else []

        def measure(image: Statistics) -> list[Stage]:
            counts = image.counts() if image.has_levels else None
            groups = [(c, c + 1) for c in range(colours)] if self.per_channel else [(0, colours)]
            return [
                s for group in groups for s in stretch(*group, *self._ends(image, counts, *group))
            ]

        # The gain of floats can be anything.
        size = size_for(spec.dtype) if spec.dtype.kind in "iu" else 8
        return TonePlan(spec, spec, size, [], measure)

    def _ends(
        self, image: Statistics, counts: Array | None, first: int, end: int
    ) -> Sequence[float]:
        if counts is not None:
            totals = counts[first:end].sum(axis=0).cumsum()
            aside = int(totals[-1] * self.cutoff // 100)
            return [*map(int, totals.searchsorted([aside, totals[-1] - aside - 1], "right"))]
        low, high, count = image.extremes(first, end)
        aside = min(int(count * self.cutoff // 100), (count - 1) // 2)
        return image.at_ranks(first, end, [aside, count - 1 - aside]) if aside > 0 else (low, high)


class Invert(ToneOp):
    """Subtract each value from the full scale. A bool image is negated."""

    examples = """
        >>> invert(np.array([[0, 55, 255]], np.uint8))
        array([[255, 200,   0]], dtype=uint8)
    """
    command = """Make negatives.

        megimg invert scan.png -o negative.png
    """

    def plan(self, spec: ImageSpec) -> Plan:
        if spec.dtype.kind == "b":
            return LookupPlan(spec, spec, np.arange(256)[None] == 0)
        stage = tone.LINEAR, 0, self.colours(spec), 0, -1, white_of(spec), *bounds_of(spec.dtype)
        return TonePlan(spec, spec, size_for(spec.dtype), [stage])


class Posterize(ToneOp):
    """Keep the highest bits of each value, as torchvision does."""

    examples = """
        >>> posterize(np.array([[0, 100, 255]], np.uint8), 2)
        array([[  0,  64, 192]], dtype=uint8)
    """
    command = """Reduce each channel to a few levels.

        megimg posterize photo.jpg -o poster.png --bits 3
    """

    bits = Argument(
        Kind("int", partial(checks.integer, low=0, high=32), shell="COUNT"), "How many to keep."
    )

    def plan(self, spec: ImageSpec) -> Plan:
        colours, step, top = self.colours(spec), 2.0**-self.bits, 1
        if spec.dtype.kind in "iu":
            top = 1 << white_of(spec).bit_length()
            step = max(step * top, 1)
        stage = tone.FLOOR, 0, colours, step, top - step
        return TonePlan(spec, spec, size_for(spec.dtype), [stage])


class Solarize(ToneOp):
    """Invert the values from a threshold up."""

    examples = """
        >>> solarize(np.array([[0, 100, 200]], np.uint8), 0.5)
        array([[  0, 100,  55]], dtype=uint8)
    """
    command = """Invert the highlights.

        megimg solarize photo.jpg -o solar.jpg --level 0.6
    """

    level = Argument(number(0, 1), "The threshold, as a share of the full scale.")

    def plan(self, spec: ImageSpec) -> Plan:
        colours, white = self.colours(spec), white_of(spec)
        # Whole, so that float32 holds it. A share worked out from a level gives that level.
        level = math.ceil(self.level * white - 1e-6) if spec.dtype.kind in "iu" else self.level
        stages: list[Stage] = [(tone.FOLD, 0, colours, level, white)]
        if spec.levels:
            stages.append((tone.LINEAR, 0, colours, 0, 1, 0, 0, white))
        return TonePlan(spec, spec, size_for(spec.dtype), stages)


def _check_table(name: str, value: Any) -> Array:
    table = as_rectangular(name, value)
    if table.dtype.kind in "OSUMm" or table.itemsize > 8:
        raise TypeError(f"{name} must hold numbers of up to 64 bits, got dtype {table.dtype}")
    sample_of(table.dtype)
    if table.ndim not in (1, 2) or len(table) not in (256, 65536) or not table.size:
        raise ValueError(
            f"{name} must have 256 rows for uint8 or 65536 for uint16, and one column or one for "
            f"each channel, got shape {table.shape}"
        )
    return table.copy()


class Lut(ToneOp):
    """Look each value up in a table: `table[image]`, for uint8 and uint16.

    The result has the table's dtype.
    """

    examples = """
        >>> lut(np.array([[0, 3, 16]], np.uint8), np.arange(256, dtype=np.uint16) ** 2)
        array([[  0,   9, 256]], dtype=uint16)
    """
    command = """Look each value up in a table, such as a tone curve.

    It has 256 rows for 8-bit pictures, and 65536 for 16-bit ones.

        megimg lut photo.jpg -o graded.jpg --table curve.npy
    """

    table = Argument(
        Kind("ArrayLike", _check_table, shell="TABLE"),
        "A row for each level, with one column for all channels or one for each.",
    )

    def plan(self, spec: ImageSpec) -> Plan:
        colours, table = tone.colours_of(spec, self.premultiply), self.table
        if spec.sample not in (Sample.U8, Sample.U16):
            raise TypeError(f"lut needs an image of uint8 or uint16, got {spec.dtype}")
        if len(table) != (levels := 256**spec.dtype.itemsize):
            raise ValueError(
                f"table must have {levels} rows for {spec.dtype.name}, got {len(table)}"
            )
        tables = np.ascontiguousarray(table.reshape(levels, -1).T)
        if len(tables) not in (1, colours):
            raise ValueError(
                f"table must have one column or one for each of {colours} channels, "
                f"got {len(tables)}"
            )
        if colours < spec.channels:
            gain = min(full_scale(table.dtype), 2**53) / (levels - 1)
            kept = np.arange(levels) * gain
            kept = (kept.round() if table.dtype.kind in "biu" else kept).astype(table.dtype)
            rows = [
                *np.broadcast_to(tables, (colours, levels)),
                *[kept] * (spec.channels - colours),
            ]
            tables = np.array(rows, table.dtype)
        meaning = None if spec.meaning == "P" else spec.meaning
        output = spec._replace(dtype=table.dtype, levels=None, meaning=meaning)
        return LookupPlan(spec, output, tables)


class ConvertDtype(ToneOp):
    """Change the dtype, scaling from one full scale to the other.

    Integers are rounded and clamped, and NaN becomes their least value. Floats are not clamped.
    """

    examples = """
        >>> convert_dtype(np.array([[0, 51, 255]], np.uint8), np.float64)
        array([[0. , 0.2, 1. ]])
        >>> convert_dtype(np.array([[0, 1000, 4095]], np.uint16), "uint8", value_range=(0, 4095))
        array([[  0,  62, 255]], dtype=uint8)
    """
    command = """Change the type of the samples, scaling from one full scale to the other.

        megimg convert-dtype photo.jpg -o deep.tif --dtype uint16
    """

    dtype = Argument(DTYPE, "The result's type.")
    value_range = Argument(
        VALUE_RANGE.or_none(),
        "The values that become 0 and full scale.",
        None,
        shell=Shell("from-range"),
    )

    def conversions(self, spec: ImageSpec) -> list[str]:
        return ["upright"] if spec.levels and spec.levels[0] else []

    def plan(self, spec: ImageSpec) -> Plan:
        is_bool = spec.dtype.kind == "b"
        colours = spec.channels if is_bool else self.colours(spec)
        low, high = self.value_range or (0, white_of(spec))
        kind = tone.LEVELS if self.dtype.kind in "iu" else tone.LINEAR
        white, bounds = full_scale(self.dtype), bounds_of(self.dtype)
        stages = [(kind, 0, colours, low, white / (high - low), 0, *bounds)]
        if colours < spec.channels:
            gain = white / full_scale(spec.dtype)
            stages.append((kind, colours, spec.channels, 0, gain, 0, *bounds))
        # Far from zero, float32 may not hold the range's start, or else its gain.
        is_near = abs(low) <= 4 * (high - low) and 1e-20 < high - low < 1e20
        size = size_for(spec.dtype, self.dtype) if is_near else 8
        return TonePlan(spec, spec._replace(dtype=self.dtype, levels=None), size, stages)
