"""``megimg blur``."""

from __future__ import annotations

from typing import Any

import click

import megimg

from .params import parse_pair, parse_pixel_pair
from .sampling_options import border_arguments, border_options, linear_light_option
from .transforming import file_options


@click.command()
@click.option(
    "--sigma",
    type=parse_pair,
    metavar="PIXELS",
    help="The strength: one standard deviation, or X,Y.",
)
@click.option(
    "--ksize",
    type=parse_pixel_pair,
    metavar="PIXELS",
    help="The window: one odd number, or WxH.  [default: about 8 times sigma]",
)
@border_options("reflect_101")
@linear_light_option
@file_options
def blur(
    *,
    sigma: tuple[float, float] | None,
    ksize: tuple[int, int] | None,
    linear_light: bool,
    **border: Any,
) -> megimg.Pipeline:
    """Soften pictures with a Gaussian blur.

    Give --sigma, --ksize or both.

    \b
    Examples:
      megimg blur scan.png -o soft.png --sigma 2.5
      megimg blur photo.jpg -o streaked.jpg --sigma 20,0 --ksize 161x1
    """
    if sigma is None and ksize is None:
        raise click.UsageError("give --sigma, --ksize or both")
    return megimg.Pipeline().gaussian_blur(
        sigma,
        ksize=ksize,
        premultiply="auto",
        linear_light=linear_light,
        **border_arguments(**border),
    )
