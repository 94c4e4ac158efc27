"""threshold."""

import math
from typing import Any

import numpy as np

from .._arrays import checks
from .._arrays.images import Array
from .._arrays.layouts import PLANES
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, blank, copied
from .._plans import tone
from .._plans.missing import missing_planes
from .._plans.plan import Effect, Plan, Stage
from .._plans.statistics import Statistics
from .._plans.tone import TonePlan, size_for, white_of
from .arguments import FLAG, number, pixel_pair
from .box_blur import RunningSums, pooled_means
from .declaration import Argument, Kind, Shell
from .tone import ToneOp

_METHODS = "otsu", "mean"
_BINS = 256  # for Otsu's method, unless each level can have one


def _check_value(name: str, value: Any) -> float | str:
    if isinstance(value, str):
        return checks.choice(f"{name}, unless a number,", value, _METHODS)
    return checks.finite(name, value)


class Threshold(ToneOp):
    """Make each value full scale where it is greater than a threshold, and 0 elsewhere.

    Channels are independent, and each image of a batch has its own "otsu".
    """

    examples = """
        >>> threshold(np.array([[20, 30, 180, 200]], np.uint8))
        array([[  0,   0, 255, 255]], dtype=uint8)
    """
    command = """Make pictures black and white.

    The first suits even lighting, and the second a photographed page:

        megimg threshold scan.png -o print.png
        megimg threshold photo.jpg -o page.png --value mean --window 51 --offset 12
    """

    value = Argument(
        Kind("Level", _check_value, shell="LEVEL"),
        "A number in stored units; otsu, for the one that best splits the histogram; or mean, for "
        "the mean of a window around each pixel.",
        "otsu",
        by_position=True,
    )
    window = Argument(pixel_pair().or_none(), "For mean: its size, in pixels.", None)
    offset = Argument(number(), "Taken from the threshold.", 0)
    invert = Argument(FLAG, "Exchange black and white.", False)
    grey = Argument(
        FLAG,
        "Convert a picture from a file to grey first.",
        False,
        shell=Shell(default=True, help="Compare each colour channel by itself."),
    )

    def check(self) -> None:
        if self.value == "mean" and self.window is None:
            raise ValueError("value mean needs a window, such as 25 pixels")
        if self.value != "mean" and self.window is not None:
            raise ValueError(f"window is for value mean, not {self.value}")

    def conversions(self, spec: ImageSpec) -> list[str]:
        return ["grey"] * (self.grey and tone.is_rgb(spec))

    def plan(self, spec: ImageSpec) -> Plan:
        colours, white = self.colours(spec), white_of(spec)
        if self.window:
            return _AboveMeans(spec, self, colours)
        size, ends = size_for(spec.dtype), (white, 0) if self.invert else (0, white)

        def step(first: int, end: int, level: float) -> Stage:
            return tone.STEP, first, end, _at_most(level - self.offset, size), *ends

        def measure(image: Statistics) -> list[Stage]:
            return [step(c, c + 1, level) for c, level in enumerate(_otsu_levels(image, colours))]

        if isinstance(self.value, str):
            return TonePlan(spec, spec, size, [], measure)
        return TonePlan(spec, spec, size, [step(0, colours, self.value)])


def _at_most(level: float, size: int) -> float:
    """The float of `size` bytes that the same values are greater than."""
    if size == 8:
        return level
    with np.errstate(over="ignore"):
        nearest = np.float32(level)
    return float(
        nearest if float(nearest) <= level else np.nextafter(nearest, np.float32(-math.inf))
    )


def _otsu_levels(image: Statistics, colours: int) -> list[float]:
    if image.has_levels:
        return [_otsu_bin(counts) for counts in image.counts()[:colours]]
    return [_otsu_level(image, channel) for channel in range(colours)]


def _otsu_level(image: Statistics, channel: int) -> float:
    """The greatest value of the darker class."""
    low, high, _ = image.extremes(channel, channel + 1)
    if low / 2 == high / 2:
        return 0.0  # as for a flat image of uint8
    counts, greatest = np.zeros(_BINS, np.int64), np.full(_BINS, low)
    for values in image.values(channel, channel + 1):
        shares = (values / 2 - low / 2) / (high / 2 - low / 2)
        places = np.minimum((shares * _BINS).astype(np.intp), _BINS - 1)
        counts += np.bincount(places, minlength=_BINS)
        np.maximum.at(greatest, places, values)
    return float(greatest[: _otsu_bin(counts) + 1].max())


def _otsu_bin(counts: Array) -> int:
    """The last bin of the darker class: the first that gives the most variance between classes."""
    below, sums = counts.cumsum(dtype=float), (counts * np.arange(len(counts))).cumsum(dtype=float)
    pairs = below * (below[-1] - below)
    return int(
        ((sums[-1] * below - sums * below[-1]) ** 2 / np.maximum(pairs, 1) * (pairs > 0)).argmax()
    )


class _AboveMeans(Plan):
    """By running sums if they suit; else in float64, with missing samples left out of the means."""

    effect, is_linear = Effect.MAPS, False

    def __init__(self, source: ImageSpec, op: Threshold, colours: int) -> None:
        self.source = self.output = source
        self._op, self._colours, self._running = op, colours, None
        assert op.window
        if colours == source.channels and RunningSums.suit(source, op.window):
            self._running = RunningSums(source, op.window, "replicate")
            self._running.comparison = op.offset, op.invert, white_of(source)
        floats = ImageSpec(source.extents, PLANES, np.dtype(np.float64))
        self._pooled = pooled_means(floats, op.window, "replicate", None)

    def needs(self, region: Region) -> Region:
        running = None if self.source.has_missing else self._running
        return (running or self._pooled).needs(region).union(region)

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        if self._running and not self.source.has_missing:
            return self._running.run(src, dst, region)
        values = copied(src.planes(), np.float64)
        if self.source.has_missing:
            valid = ~missing_planes(src, self.source, False)
            with np.errstate(invalid="ignore"):
                means = self._means(np.where(valid, values, 0), region) / self._means(
                    1.0 * valid, region
                )
        else:
            means = self._means(values, region)
        if region:
            given = self.needs(region)
            values = values[:, :, *region.shifted(-given.top, -given.left).slices]
        is_white = (values > means - self._op.offset) != self._op.invert
        is_colour = (
            np.arange(self.source.channels).reshape(-1, 1, 1, values.shape[4]) < self._colours
        )
        dst.planes()[...] = np.where(is_colour, is_white * float(white_of(self.source)), values)
        return "pooled"

    def _means(self, values: Array, region: Region | None) -> Array:
        means = blank(self._pooled.output.resized(*(region or self.source.whole).size))
        self._pooled.run(View(values, PLANES, None), means, region)
        return means.array
