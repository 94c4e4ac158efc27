"""``megimg cvt-color``."""

from __future__ import annotations

import click

import megimg

from .params import Shape, parse_size
from .transforming import file_options

_RAW_SUFFIXES = (".nv12", ".nv21", ".yu12", ".i420", ".yv12", ".yuv")


@click.command("cvt-color")
@click.option(
    "--code",
    required=True,
    metavar="NAME",
    help="The conversion, such as RGB2GRAY, RGB2HSV, BGR2RGB or BT601_YUV2RGB_NV21.",
)
@click.option(
    "--frame-size",
    type=parse_size,
    metavar="WxH",
    help="Each input is one raw 8-bit frame, of a picture of this size.",
)
@file_options
def cvt_color(*, code: str, frame_size: Shape | None, background: str | None) -> megimg.Pipeline:
    """Convert colours, or decode raw camera frames.

    Picture files hold RGB. Codes lead from RGB or BGR to GRAY, YUV, XYZ, HSV, HLS or Lab and back,
    and add, drop or reorder channels. YUV2RGB_NV12, _NV21, _YU12 and _YV12 decode full-range
    4:2:0 frames; for video range, put BT601_ or BT709_ in front.

    \b
    Examples:
      megimg cvt-color photo.jpg -o grey.jpg --code RGB2GRAY
      megimg cvt-color shot.nv21 -o shot.png --code YUV2RGB_NV21 --frame-size 1920x1080
    """
    inputs = click.get_current_context().params["inputs"]
    if frame_size is None and any(name.lower().endswith(_RAW_SUFFIXES) for name in inputs):
        raise click.UsageError("a raw frame does not say its size: give --frame-size WxH")
    return megimg.Pipeline().cvt_color(code)
