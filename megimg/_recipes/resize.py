"""``megimg resize``."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._options import INTERPOLATIONS
from .definition import Option, command, flag
from .sampling_options import LINEAR_LIGHT, NO_ANTIALIAS, choice_option
from .values import FACTOR, LENGTH, SIZE, Shape

if TYPE_CHECKING:
    from .._pipeline.pipeline import Pipeline


@command(
    "resize",
    Option("width", LENGTH, "This wide; alone, it keeps the aspect."),
    Option("height", LENGTH, "This high; alone, it keeps the aspect."),
    Option("size", SIZE, "Exactly this size, stretching if need be."),
    Option("scale", FACTOR, "Both sides times this, such as 0.5 or 50%."),
    Option("fit", SIZE, "Inside this size, keeping the aspect."),
    Option("cover", SIZE, "Exactly this size, cropping about the centre."),
    Option("pad", SIZE, "Exactly this size, padding with --background."),
    flag("enlarge", "Let --fit enlarge small pictures."),
    choice_option("interpolation", INTERPOLATIONS, "lanczos3"),
    NO_ANTIALIAS,
    LINEAR_LIGHT,
    paints=True,
)
def resize(
    steps: Pipeline,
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
) -> Pipeline:
    """Change the size of pictures.

    They come out upright, with their colour profile. Sizes are WIDTHxHEIGHT, in pixels.

    \b
    Examples:
      megimg resize photo.jpg -o small.jpg --width 640
      megimg resize photos/*.jpg -o thumbs/ --fit 400x400 --format webp
    """
    if sum(way is not None for way in (width or height, size, scale, fit, cover, pad)) != 1:
        raise ValueError(
            "give one size: --width and/or --height, --size, --scale, --fit, --cover or --pad"
        )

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
        return steps.letterbox(pad, border_value=background or "auto", **sampling)
    return steps.resize(size, width=width, height=height, scale=scale, **sampling)
