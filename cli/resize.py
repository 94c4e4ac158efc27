"""``megimg resize``."""

from __future__ import annotations

from typing import Any

import click

import megimg
from megimg._options import INTERPOLATIONS

from .params import PIXELS, Shape, parse_factor, parse_size
from .sampling_options import (
    DEFAULT_FILL,
    antialias_option,
    interpolation_option,
    linear_light_option,
)
from .transforming import file_options


@click.command()
@click.option("--width", type=PIXELS, metavar="N", help="This wide; alone, it keeps the aspect.")
@click.option("--height", type=PIXELS, metavar="N", help="This high; alone, it keeps the aspect.")
@click.option(
    "--size", type=parse_size, metavar="WxH", help="Exactly this size, stretching if need be."
)
@click.option(
    "--scale",
    type=parse_factor,
    metavar="FACTOR",
    help="Both sides times this, such as 0.5 or 50%.",
)
@click.option("--fit", type=parse_size, metavar="WxH", help="Inside this size, keeping the aspect.")
@click.option(
    "--cover", type=parse_size, metavar="WxH", help="Exactly this size, cropping about the centre."
)
@click.option(
    "--pad", type=parse_size, metavar="WxH", help="Exactly this size, padding with --background."
)
@click.option("--enlarge", is_flag=True, help="Let --fit enlarge small pictures.")
@interpolation_option(INTERPOLATIONS, "lanczos3")
@antialias_option
@linear_light_option
@file_options
def resize(
    *,
    width: int | None,
    height: int | None,
    size: Shape | None,
    scale: float | None,
    fit: Shape | None,
    cover: Shape | None,
    pad: Shape | None,
    enlarge: bool,
    interpolation: str,
    no_antialias: bool,
    linear_light: bool,
    background: str | None,
) -> megimg.Pipeline:
    """Change the size of pictures.

    They come out upright, with their colour profile. Sizes are WIDTHxHEIGHT, in pixels.

    \b
    Examples:
      megimg resize photo.jpg -o small.jpg --width 640
      megimg resize photos/*.jpg -o thumbs/ --fit 400x400 --format webp
    """
    if sum(way is not None for way in (width or height, size, scale, fit, cover, pad)) != 1:
        raise click.UsageError(
            "give one size: --width and/or --height, --size, --scale, --fit, --cover or --pad"
        )

    steps = megimg.Pipeline()
    sampling: dict[str, Any] = {
        "interpolation": interpolation,
        "antialias": not no_antialias,
        "premultiply": "auto",
        "linear_light": linear_light,
    }
    if fit:
        return steps.fit(fit, enlarge=enlarge, **sampling)
    if cover:
        return steps.cover(cover, **sampling)
    if pad:
        return steps.letterbox(pad, border_value=background or DEFAULT_FILL, **sampling)
    return steps.resize(size, width=width, height=height, scale=scale, **sampling)
