"""The commands ``pool`` and ``adaptive-pool``."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

import megimg
from megimg._options import POOL_MODES, WINDOW_KINDS, PoolMode

from .params import Shape, parse_pixel_pair, parse_size
from .sampling_options import Command, choice_option
from .transforming import file_options


def mode_option(default: PoolMode) -> Callable[[Command], Command]:
    return choice_option("--mode", POOL_MODES, default)


@click.command()
@click.option(
    "--window", type=parse_pixel_pair, required=True, metavar="PIXELS", help="One number, or WxH."
)
@mode_option("max")
@click.option(
    "--stride",
    type=parse_pixel_pair,
    metavar="PIXELS",
    help="From one window to the next: one number, or X,Y.  [default: the window]",
)
@click.option(
    "--padding",
    type=parse_pixel_pair,
    default="0",
    metavar="PIXELS",
    help="Added on both sides: one number, or X,Y. Only --mode average counts it, as zeros.",
)
@file_options
def pool(*, background: str | None, **pooling: Any) -> megimg.Pipeline:
    """Take the maximum or the mean of each window.

    \b
    Examples:
      megimg pool frame.png -o binned.png --window 2 --mode average
      megimg pool layer.npy -o pooled.npy --window 3 --stride 2 --padding 1 --layout NCHW
    """
    return megimg.Pipeline().pool(**pooling)


@click.command("adaptive-pool")
@click.option("--size", type=parse_size, required=True, metavar="WxH", help="The result's size.")
@mode_option("average")
@choice_option("--windows", WINDOW_KINDS, "uniform")
@file_options
def adaptive_pool(*, size: Shape, background: str | None, **pooling: Any) -> megimg.Pipeline:
    """Pool to a given size.

    Uniform windows are MegEngine's, and proportional ones PyTorch's.

    \b
    Example:
      megimg adaptive-pool mask.png -o small.png --size 64x48 --mode max --windows proportional
    """
    return megimg.Pipeline().adaptive_pool(size, **pooling)
