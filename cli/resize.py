"""``megimg resize``."""

from typing import Any

import click

from megimg._options import INTERPOLATIONS

from .file_options import Files, file_options
from .params import PIXELS, parse_factor, parse_size

# White, or clear in a picture that has an alpha channel.
_DEFAULT_PADDING = "#ffffff00"

Shape = tuple[int, int]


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
@click.option(
    "--interpolation",
    type=click.Choice(INTERPOLATIONS, case_sensitive=False),
    default="lanczos3",
    show_default=True,
    metavar="NAME",
    help=f"One of {', '.join(INTERPOLATIONS)}.",
)
@click.option("--no-antialias", is_flag=True, help="Do not widen the filter when shrinking.")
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
    files: Files,
) -> None:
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

    from megimg import Pipeline

    from .runner import run_and_report, usage_errors

    sampling: dict[str, Any] = {"interpolation": interpolation, "antialias": not no_antialias}
    with usage_errors():
        if fit:
            pipeline = Pipeline().fit(fit, enlarge=enlarge, **sampling)
        elif cover:
            pipeline = Pipeline().cover(cover, **sampling)
        elif pad:
            padding = files.background or _DEFAULT_PADDING
            pipeline = Pipeline().letterbox(pad, border_value=padding, **sampling)
        else:
            pipeline = Pipeline().resize(size, width=width, height=height, scale=scale, **sampling)
    run_and_report(pipeline, files)
