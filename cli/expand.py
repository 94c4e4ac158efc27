"""The commands that multiply pixels: ``tile`` and ``repeat``."""

from __future__ import annotations

import click

import megimg

from .params import parse_pixel_pair
from .transforming import file_options

times_option = click.option(
    "--times",
    type=parse_pixel_pair,
    required=True,
    metavar="COUNT",
    help="How many copies: one number, or ACROSSxDOWN.",
)


@click.command()
@times_option
@file_options
def tile(*, times: tuple[int, int], background: str | None) -> megimg.Pipeline:
    """Lay copies of a picture side by side.

    \b
    Example, four across and three down:
      megimg tile pattern.png -o wallpaper.png --times 4x3
    """
    return megimg.Pipeline().tile(times)


@click.command()
@times_option
@file_options
def repeat(*, times: tuple[int, int], background: str | None) -> megimg.Pipeline:
    """Enlarge pictures by repeating each pixel.

    \b
    Example:
      megimg repeat sprite.png -o large.png --times 8
    """
    return megimg.Pipeline().repeat(times)
