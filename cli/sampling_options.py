"""The options that say how pixels are blended, and what lies outside the picture."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from megimg._options import BORDERS

from .params import parse_border_value

Command = TypeVar("Command", bound=Callable[..., Any])

# White, or clear in a picture that has an alpha channel, or zero in a .npy file.
DEFAULT_FILL = "#ffffff00"

# Transparent paints over an existing array, and a command has none.
_BORDERS = [name for name in BORDERS if name != "transparent"]

antialias_option = click.option(
    "--no-antialias", is_flag=True, help="Do not widen the filter when shrinking."
)

linear_light_option = click.option(
    "--linear-light",
    is_flag=True,
    help="Blend the light that sRGB values stand for, which keeps fine detail from darkening.",
)


def interpolation_option(names: Sequence[str], default: str) -> Callable[[Command], Command]:
    return choice_option("--interpolation", names, default)


def choice_option(flag: str, names: Sequence[str], default: str) -> Callable[[Command], Command]:
    return click.option(
        flag,
        type=click.Choice(names, case_sensitive=False),
        default=default,
        show_default=True,
        metavar="NAME",
        help=f"One of {', '.join(names)}.",
    )


def border_options(default: str) -> Callable[[Command], Command]:
    """--border and --border-value. The step's own default border must be `default`."""
    border = click.option(
        "--border",
        type=click.Choice(_BORDERS, case_sensitive=False),
        metavar="NAME",
        help=f"What lies outside the picture: {', '.join(_BORDERS)}.  [default: {default}]",
    )
    value = click.option(
        "--border-value",
        type=parse_border_value,
        metavar="VALUE",
        help="Fill the outside with a colour, a number, or a number for each channel.  "
        "[default: --background, else white; clear in a picture with alpha, and 0 in a .npy]",
    )
    return lambda command: border(value(command))


def border_arguments(
    border: str | None, border_value: object, background: str | None
) -> dict[str, Any]:
    """A step's arguments for those options: giving a value asks for the constant border."""
    if border_value is None:
        fill = {"border_value": background or DEFAULT_FILL}
        return fill if border is None else {"border": border, **fill}
    if border not in (None, "constant"):
        raise click.UsageError(f"--border-value is for --border constant, not {border}")
    return {"border": "constant", "border_value": border_value}
