"""``megimg split``."""

from __future__ import annotations

from typing import TYPE_CHECKING

from megimg._recipes.definition import Option
from megimg._recipes.values import PIXEL_PAIR, SIZE

from .params import as_click_option
from .transforming import transforming_command

if TYPE_CHECKING:
    from megimg._recipes.recipe import Recipe


def _build(
    size: tuple[int, int], overlap: tuple[int, int] | None, background: str | None
) -> Recipe:
    """Cut pictures into tiles.

    The output needs {row} and {column}, which count from 0. The tiles at the right and the bottom
    may be smaller. Those of a GeoTIFF keep their place on the map.

    \b
    Example:
      megimg split map.tif -o 'tiles/{row}_{column}.tif' --size 512x512 --overlap 64
    """
    from megimg._arrays.tiling import Tiling
    from megimg._recipes.recipe import Recipe

    return Recipe(tiling=Tiling.checked(size, overlap or (0, 0)))


_OPTIONS = (
    Option("size", SIZE, "Of a tile.", "size", required=True),
    Option("overlap", PIXEL_PAIR, f"What neighbours share. {PIXEL_PAIR.form}", "overlap"),
)

split = transforming_command("split", [*map(as_click_option, _OPTIONS)], _build, _build.__doc__)
