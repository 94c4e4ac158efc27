"""median_blur and the four operators of morphology."""

from typing import Any, ClassVar

import numpy as np

from .._arrays import checks
from .._arrays.limits import MAX_BYTE_MEDIAN, MAX_MEDIAN, MAX_TAPS
from .._arrays.points import as_rectangular
from .._arrays.spec import ImageSpec, Size
from .._plans.chain import Chain
from .._plans.correlation import CorrelationPlan, Weights
from .._plans.plan import Plan
from .._plans.ranks import ExtremePlan, Footprint, MedianPlan
from .arguments import FILTER_BORDER, NODATA, Bordered, border_argument, pixel_pair
from .declaration import Argument, Kind, Op


def _check_odd(name: str, value: object) -> Size:
    size = checks.pair(name, value, lambda _, side: checks.integer(name, side, 1, MAX_BYTE_MEDIAN))
    if even := [side for side in size if side % 2 == 0]:
        wanted = f"odd, such as {even[0] - 1} or {even[0] + 1}"
        raise ValueError(checks.wrong(name, wanted, value))
    return size


class MedianBlur(Bordered):
    """Replace each pixel by the median of a window around it, which removes specks and keeps edges.

    Channels are independent. NaN counts as greater than any number.
    """

    examples = """
        >>> median_blur(np.array([[10, 10, 255, 10, 90, 90]], np.uint8), (1, 3))
        array([[10, 10, 10, 90, 90, 90]], dtype=uint8)
    """
    command = """Remove specks, and keep edges.

        megimg median-blur scan.png -o clean.png --ksize 3
    """
    has_gradient = False

    ksize = Argument(pixel_pair()._replace(check=_check_odd), "The odd window, in pixels.")
    border = border_argument("replicate", FILTER_BORDER)
    nodata = NODATA

    def plan(self, spec: ImageSpec, skips_nan: bool = False) -> Plan:
        if max(self.ksize) > MAX_MEDIAN and spec.dtype.name not in ("uint8", "bool"):
            wanted = f"at most {MAX_MEDIAN}, except for uint8 with no missing samples"
            raise ValueError(checks.wrong("ksize", wanted, max(self.ksize)))
        return MedianPlan(spec, self.ksize, self.border, self.border_value, skips_nan)

    def plan_values(self, spec: ImageSpec) -> Plan:
        return self.plan(spec, skips_nan=True)

    def plan_weights(self, spec: ImageSpec) -> Plan:
        column, row = (np.full(side, 1 / side) for side in self.ksize)
        return CorrelationPlan(spec, Weights(column[:, None], row), self.border, self.border_value)


def _check_footprint(name: str, value: Any) -> Footprint:
    if not checks.is_sequence(value) or not any(map(checks.is_sequence, value)):
        if isinstance(value, np.ndarray) and value.ndim and not value.size:
            raise ValueError(f"{name} must not be empty, got shape {value.shape}")
        return pixel_pair().check(name, value)
    mask = as_rectangular(name, value)
    if mask.ndim != 2 or mask.size > MAX_TAPS:
        raise ValueError(
            f"{name} must be 2-D, of at most {MAX_TAPS} pixels, got shape {mask.shape}"
        )
    if mask.dtype.kind not in "biuf" or ((mask != 0) & (mask != 1)).any():
        raise ValueError(checks.wrong(name, "an array of bools, or of 0 and 1", mask.tolist()))
    if not mask.any():
        raise ValueError(f"{name} must not be empty: none of its pixels is True")
    return (mask.shape[0], mask.shape[1]) if mask.all() else mask.astype(bool)


class _Morphology(Op):
    has_gradient = False
    maxima: ClassVar[tuple[bool, ...]]
    """Whether each pass takes the maximum. A second one mirrors the footprint."""

    footprint = Argument(
        Kind(
            "Footprint",
            _check_footprint,
            "A side, (height, width) or a 2-D bool array, which is anchored at `size // 2`.",
            "FOOTPRINT",
        ),
        "The pixels around each that count. Those outside the picture never do.",
        3,
        by_position=True,
    )
    nodata = NODATA
    _only: int | None = None  # of the passes

    def passes(self) -> list[Op]:
        if len(self.maxima) == 1 or self._only is not None:
            return []
        parts = [self.with_checked(nodata=None) for _ in self.maxima]
        for number, part in enumerate(parts):
            part._only = number
        return [*parts]

    def _pass(self, spec: ImageSpec, number: int) -> ExtremePlan:
        return ExtremePlan(spec, self.footprint, self.maxima[number], is_mirrored=number > 0)

    def plan(self, spec: ImageSpec) -> Plan:
        if len(self.maxima) == 1 or self._only is not None:
            return self._pass(spec, self._only or 0)
        return Chain(spec, [self._pass(spec, 0), self._pass(spec, 1)])

    def plan_weights(self, spec: ImageSpec) -> Plan:
        shares = Weights(*self._pass(spec, self._only or 0).shares())
        return CorrelationPlan(spec, shares, "replicate", None)


class Erode(_Morphology):
    """Replace each pixel by the least under a footprint, which shrinks what is bright."""

    examples = """
        >>> erode(np.array([[0, 9, 9, 9, 0]], np.uint8), (1, 3))
        array([[0, 0, 9, 0, 0]], dtype=uint8)
    """
    command = """Shrink what is bright, which thickens dark print.

        megimg erode scan.png -o bold.png --footprint 2
    """
    maxima = (False,)


class Dilate(_Morphology):
    """Replace each pixel by the greatest under a footprint, which grows what is bright."""

    examples = """
        >>> dilate(np.array([[False, False, True, False, False]]), (1, 3))
        array([[False,  True,  True,  True, False]])
    """
    command = """Grow what is bright, such as a mask.

        megimg dilate scan.png -o thin.png --footprint disc:5
    """
    maxima = (True,)


class Opening(_Morphology):
    """Remove the bright things into which a footprint does not fit.

    It erodes, and then dilates by the mirrored footprint, so nothing moves and nothing brightens.
    """

    examples = """
        >>> opening(np.array([[0, 9, 0, 9, 9, 9, 0]], np.uint8), (1, 3))
        array([[0, 0, 0, 9, 9, 9, 0]], dtype=uint8)
    """
    command = """Remove bright specks and threads, and keep larger shapes.

        megimg opening scan.png -o opened.png --footprint 3
    """
    maxima = False, True


class Closing(_Morphology):
    """Fill the dark things into which a footprint does not fit.

    It dilates, and then erodes by the mirrored footprint, so nothing moves and nothing darkens.
    """

    examples = """
        >>> closing(np.array([[9, 0, 9, 0, 0, 0, 9]], np.uint8), (1, 3))
        array([[9, 9, 9, 0, 0, 0, 9]], dtype=uint8)
    """
    command = """Fill dark specks and cracks, and keep larger shapes.

        megimg closing scan.png -o closed.png --footprint 3
    """
    maxima = True, False
