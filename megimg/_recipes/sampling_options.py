"""The options that say how pixels are blended, and what lies outside the picture."""

from typing import Any

from .._options import BORDERS
from .definition import Option, flag
from .values import COLOUR, FILL, choice

# Transparent paints over an existing array, and a command has none.
_BORDERS = tuple(name for name in BORDERS if name != "transparent")

# Every step takes it. A command has it among the options about files.
BACKGROUND = Option("background", COLOUR, "For this step's padding and borders.")

NO_ANTIALIAS = flag("no-antialias", "Do not widen the filter when shrinking.")

LINEAR_LIGHT = flag(
    "linear-light",
    "Blend the light that sRGB values stand for, which keeps fine detail from darkening.",
)


def choice_option(name: str, names: tuple[str, ...], default: str) -> Option:
    return Option(name, choice(names), f"One of {', '.join(names)}.  [default: {default}]", default)


def border_options(default: str) -> tuple[Option, Option]:
    """--border and --border-value. `border_arguments` must be given the same default."""
    border = Option(
        "border",
        choice(_BORDERS),
        f"What lies outside the picture: {', '.join(_BORDERS)}.  [default: {default}]",
    )
    value = Option(
        "border-value",
        FILL,
        "Fill the outside with a colour, transparent, a number, or a number for each channel.  "
        "[default: --background, else white; clear in a picture with alpha, and 0 in a .npy]",
    )
    return border, value


def border_arguments(
    default: str,
    border: str | None,
    border_value: object,
    background: str | None,
    *,
    has_gaps: bool = False,
) -> dict[str, Any]:
    """A step's arguments for those options: giving a value asks for the constant border.

    A step `has_gaps` if its positions may not be finite. The value fills those under any border.
    """
    if border_value is None:
        return {"border": border or default, "border_value": background or "auto"}
    if border not in (None, "constant") and not has_gaps:
        raise ValueError(f"--border-value is for --border constant, not {border}")
    return {"border": border or "constant", "border_value": border_value}
