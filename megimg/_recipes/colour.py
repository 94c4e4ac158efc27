"""The commands that leave pixels in their places: ``cvt-color`` and ``convert``."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .definition import Kind, Option, command
from .values import SIZE, Shape

if TYPE_CHECKING:
    from .._pipeline.pipeline import Pipeline

FRAME_SIZE = Option(
    "frame-size", SIZE, "Each input is one raw 8-bit frame, of a picture of this size."
)


@command(
    "cvt-color",
    Option(
        "code",
        Kind("NAME", str.strip, 'a name, such as "RGB2GRAY"'),
        "The conversion, such as RGB2GRAY, RGB2HSV, BGR2RGB or BT601_YUV2RGB_NV21.",
        required=True,
    ),
    FRAME_SIZE,
)
def cvt_color(steps: Pipeline, *, code: str, frame_size: Shape | None) -> Pipeline:
    """Convert colours, or decode raw camera frames.

    Picture files hold RGB. Codes lead from RGB or BGR to GRAY, YUV, XYZ, HSV, HLS or Lab and back,
    and add, drop or reorder channels. YUV2RGB_NV12, _NV21, _YU12 and _YV12 decode full-range
    4:2:0 frames; for video range, put BT601_ or BT709_ in front.

    \b
    Examples:
      megimg cvt-color photo.jpg -o grey.jpg --code RGB2GRAY
      megimg cvt-color shot.nv21 -o shot.png --code YUV2RGB_NV21 --frame-size 1920x1080
    """
    # `frame_size` is for whatever reads the files: an array knows its size.
    return steps.cvt_color(code)


@command("convert")
def convert(steps: Pipeline) -> Pipeline:
    """Write pictures in another format.

    A note names anything that the new format cannot hold.

    \b
    Examples:
      megimg convert photo.avif -o photo.jpg --strip
      megimg convert scans/*.tif -o previews/ --format png --range auto
    """
    return steps
