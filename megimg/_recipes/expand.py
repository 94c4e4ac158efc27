"""The commands that multiply pixels: ``tile`` and ``repeat``."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .definition import Option, command
from .values import PIXEL_PAIR

if TYPE_CHECKING:
    from .._pipeline.pipeline import Pipeline

_TIMES = Option(
    "times",
    PIXEL_PAIR._replace(metavar="COUNT"),
    "How many copies: one number, or ACROSSxDOWN.",
    required=True,
)


@command("tile", _TIMES)
def tile(steps: Pipeline, *, times: tuple[int, int]) -> Pipeline:
    """Lay copies of a picture side by side.

    \b
    Example, four across and three down:
      megimg tile pattern.png -o wallpaper.png --times 4x3
    """
    return steps.tile(times)


@command("repeat", _TIMES)
def repeat(steps: Pipeline, *, times: tuple[int, int]) -> Pipeline:
    """Enlarge pictures by repeating each pixel.

    \b
    Example:
      megimg repeat sprite.png -o large.png --times 8
    """
    return steps.repeat(times)
