"""The commands that only move pixels: ``flip``, ``crop`` and ``pad``."""

from __future__ import annotations

from typing import Any

import click

import megimg

from .params import parse_box, parse_padding
from .sampling_options import border_arguments, border_options
from .transforming import file_options


@click.command()
@click.option("--horizontal", is_flag=True, help="Exchange left and right.")
@click.option("--vertical", is_flag=True, help="Exchange top and bottom.")
@file_options
def flip(*, horizontal: bool, vertical: bool, background: str | None) -> megimg.Pipeline:
    """Mirror pictures.

    \b
    Example:
      megimg flip selfie.jpg -o mirrored.jpg --horizontal
    """
    if not (horizontal or vertical):
        raise click.UsageError("give --horizontal, --vertical or both")
    return megimg.Pipeline().flip(horizontal=horizontal, vertical=vertical)


@click.command()
@click.option(
    "--box",
    type=parse_box,
    required=True,
    metavar="L,T,R,B",
    help="The left, top, right and bottom edges, in pixels from the top left of the picture.",
)
@file_options
def crop(*, box: list[int], background: str | None) -> megimg.Pipeline:
    """Cut a rectangle out of pictures.

    \b
    Example, 640 wide and 480 high:
      megimg crop photo.jpg -o detail.jpg --box 100,50,740,530
    """
    return megimg.Pipeline().crop(box)


@click.command()
@click.option(
    "--padding",
    type=parse_padding,
    required=True,
    metavar="PIXELS",
    help="N all round, X,Y (X at left and right, Y above and below), or LEFT,TOP,RIGHT,BOTTOM.",
)
@border_options("constant")
@file_options
def pad(*, padding: list[tuple[int, int]], **border: Any) -> megimg.Pipeline:
    """Add margins to pictures.

    To pad to a given size, see resize --pad.

    \b
    Examples:
      megimg pad photo.jpg -o framed.jpg --padding 20 --background black
      megimg pad tile.png -o wide.png --padding 64,0 --border reflect
    """
    return megimg.Pipeline().pad(padding, **border_arguments(**border))
