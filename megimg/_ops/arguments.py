"""The kinds of argument, and the arguments themselves, that several operators share."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, cast

import numpy as np

from .._arrays import checks
from .._arrays.borders import check_border_value
from .._arrays.checks import Name
from .._arrays.colours import as_colour
from .._arrays.dtypes import COMPUTABLE
from .._arrays.missing import check_nodata
from .._arrays.signatures import Premultiply
from .._arrays.spec import Size
from .._options import BLUR_BORDERS, BORDERS, Border
from .declaration import Argument, Kind, Op, Shell, Step

BorderValue = float | tuple[float, ...] | str


def choice(annotation: str, names: Sequence[Name]) -> Kind[Name]:
    check = partial(checks.choice, options=names)
    return Kind(annotation, check, f"One of {', '.join(names)}.", f"choice({tuple(names)})")


def pixel_pair(low: int = 1, shell: str = "PIXEL_PAIR") -> Kind[Size]:
    check = partial(checks.pair, check=partial(checks.integer, low=low))
    return Kind("IntPair", check, "One number, or a (y, x) pair.", shell)


def _premultiply_in_step(name: str, value: object) -> Premultiply:
    if isinstance(value, str):
        checks.choice("premultiply, unless True or False,", value, ["auto"])
        return "auto"
    return checks.flag(name, value)


def _border_in_step(name: str, value: object) -> Border:
    if (border := checks.choice(name, value, BORDERS)) == "transparent":
        raise ValueError(
            "border transparent paints over an out array, which a step does not have: "
            f"use one of {', '.join(BLUR_BORDERS)}"
        )
    return border


def _border_value_in_step(name: str, value: object) -> BorderValue:
    if not isinstance(value, str):
        return check_border_value(name, value)
    if value.lower() == "auto":
        return "auto"
    as_colour(name, value)
    return value


def number(low: float = -math.inf, high: float = math.inf) -> Kind[float]:
    def check(name: str, value: object) -> float:
        if not low <= (given := checks.finite(name, value)) <= high:
            wanted = f"from {low:g} to {high:g}" if high < math.inf else f"{low:g} or more"
            raise ValueError(checks.wrong(name, wanted, value))
        return given

    return Kind("float", check, shell="REAL")


def _check_dtype(name: str, value: Any) -> np.dtype[Any]:
    try:
        dtype: np.dtype[Any] = np.dtype(value)
    except (TypeError, ValueError, SyntaxError):
        dtype = np.dtype(object)
    if value is None or dtype.name not in COMPUTABLE.split(", "):
        raise TypeError(checks.wrong(name, f"one of {COMPUTABLE}", value))
    return dtype.newbyteorder("=")


def _check_value_range(name: str, value: Any) -> tuple[float, float]:
    low, high = (checks.finite(name, end) for end in checks.items(name, value, 2, "(low, high)"))
    if not 0 < high - low < math.inf:
        raise ValueError(checks.wrong(name, "(low, high), with low under high", value))
    return low, high


DTYPE = Kind("DTypeLike", _check_dtype, shell="DTYPE")
VALUE_RANGE = Kind("Sequence[float]", _check_value_range, "(low, high).", "RANGE")
FLAG = Kind("bool", checks.flag)
LENGTH = Kind("int", checks.integer, shell="LENGTH")
SHAPE = pixel_pair(shell="SIZE")._replace(form="(height, width), or one number for both.")
FILTER_BORDER: Kind[Border] = choice("BlurBorder", BLUR_BORDERS)
BORDER = choice("Border", BORDERS)._replace(
    shell=FILTER_BORDER.shell,
    in_step=FILTER_BORDER._replace(annotation="Border", check=_border_in_step),
)
BORDER_VALUE: Kind[BorderValue] = Kind(
    "BorderValue",
    check_border_value,
    "A number, or one for each channel, in stored units.",
    "FILL",
    Kind("BorderValueLike", _border_value_in_step, "A number, one for each channel, or a colour."),
)

AS_SIZE = Shell("size")
_WEIGHING: Kind[Premultiply] = Kind(
    "bool",
    checks.flag,
    in_step=Kind("Premultiply", _premultiply_in_step, '"auto" does so for a file that has alpha.'),
)
PREMULTIPLY = Argument(
    _WEIGHING,
    "Take the last channel for straight alpha, and weigh the colours by it.",
    False,
    shell=Shell(default="auto", is_hidden=True),
)
SPARES_ALPHA = Argument(
    _WEIGHING,
    "Take the last channel for alpha, and leave it alone. A file's alpha always is.",
    False,
    shell=Shell(is_hidden=True),
)
LINEAR_LIGHT = Argument(
    FLAG,
    "Blend the light that sRGB values stand for, which keeps fine detail from darkening.",
    False,
)
ANTIALIAS = Argument(
    FLAG,
    "Widen the filter where the picture shrinks, so that every pixel counts.",
    False,
    shell=Shell(default=True, help="Do not widen the filter when shrinking."),
)


NODATA = Argument(
    Kind("float", check_nodata, "It may be NaN.", "NUMBER").or_none(),
    "The value that marks missing samples, which are left out: by default a file's own.",
    None,
)


class _BorderArgument(Argument[Border]):
    """It is None only until `Bordered.check` has run."""

    usual: Border


def border_argument(usual: Border, kind: Kind[Border] = BORDER) -> Argument[Border]:
    unless = "" if usual == "constant" else ", or constant if a value is given"
    help = f"What lies outside the picture: by default {usual}{unless}."
    argument = _BorderArgument(cast(Kind[Border], kind.or_none()), help, None)
    argument.usual = usual
    return argument


class Bordered(Op):
    """An operator that can show what lies outside the image. A subclass declares `border`."""

    has_gaps: ClassVar[bool] = False
    """Whether a position may not be finite. The value is then shown under any border."""

    _usual: ClassVar[Border]

    border: Argument[Border]
    border_value = Argument(
        BORDER_VALUE.or_none(),
        "The constant border. By default it is 0, or missing if any sample can be.",
        None,
        shell=Shell(
            help="A constant border. By default it is --background, or else white; it is clear in "
            "a picture with alpha, no-data in a file that has such a value, and 0 in a .npy."
        ),
    )

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._usual = cast(_BorderArgument, cls.arguments["border"]).usual

    def check(self) -> None:
        self.border = self.border or (self._usual if self.border_value is None else "constant")

    def is_implied(self, name: str) -> bool:
        if name == "border":
            return self.border == (self._usual if self.border_value is None else "constant")
        return super().is_implied(name)

    @classmethod
    def from_options(cls, background: str | None, **options: Any) -> Step:
        border = options["border"]
        if options["border_value"] is None:
            options |= {"border": border or cls._usual, "border_value": background or "auto"}
        elif border not in (None, "constant") and not cls.has_gaps:
            raise ValueError(f"--border-value is for --border constant, not {border}")
        return cls.of(**options)
