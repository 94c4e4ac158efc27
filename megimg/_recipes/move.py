"""The commands that only move pixels: ``flip``, ``crop`` and ``pad``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .definition import Option, command, flag
from .sampling_options import border_arguments, border_options
from .values import BOX, PADDING

if TYPE_CHECKING:
    from .._pipeline.pipeline import Pipeline


@command(
    "flip",
    flag("horizontal", "Exchange left and right."),
    flag("vertical", "Exchange top and bottom."),
)
def flip(steps: Pipeline, *, horizontal: bool, vertical: bool) -> Pipeline:
    """Mirror pictures.

    \b
    Example:
      megimg flip selfie.jpg -o mirrored.jpg --horizontal
    """
    if not (horizontal or vertical):
        raise ValueError("give --horizontal, --vertical or both")
    return steps.flip(horizontal=horizontal, vertical=vertical)


@command(
    "crop",
    Option(
        "box",
        BOX,
        "The left, top, right and bottom edges, in pixels from the top left of the picture.",
        required=True,
    ),
)
def crop(steps: Pipeline, *, box: list[int]) -> Pipeline:
    """Cut a rectangle out of pictures.

    \b
    Example, 640 wide and 480 high:
      megimg crop photo.jpg -o detail.jpg --box 100,50,740,530
    """
    return steps.crop(box)


@command(
    "pad",
    Option(
        "padding",
        PADDING,
        "N all round, X,Y (X at left and right, Y above and below), or LEFT,TOP,RIGHT,BOTTOM.",
        required=True,
    ),
    *border_options("constant"),
    paints=True,
)
def pad(steps: Pipeline, *, padding: list[tuple[int, int]], **border: Any) -> Pipeline:
    """Add margins to pictures.

    To pad to a given size, see resize --pad.

    \b
    Examples:
      megimg pad photo.jpg -o framed.jpg --padding 20 --background black
      megimg pad tile.png -o wide.png --padding 64,0 --border reflect
    """
    return steps.pad(padding, **border_arguments("constant", **border))
