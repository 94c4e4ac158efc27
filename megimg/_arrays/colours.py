"""Colours as users give them."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import checks

ColourLike = str | int | Sequence[int]


class Colour(NamedTuple):
    """An sRGB colour with straight alpha, each from 0 to 255."""

    red: int
    green: int
    blue: int
    alpha: int = 255

    @property
    def is_grey(self) -> bool:
        return self.red == self.green == self.blue


_WHITE = Colour(255, 255, 255)
CLEAR = Colour(255, 255, 255, 0)
"""CSS's "transparent", but white where alpha is dropped, as the default background is."""


def as_colour(name: str, value: Any) -> Colour:
    """Check the argument `name`: a CSS colour, a grey level, or RGB or RGBA values."""
    if type(value) is str and value == "white":  # The default, which should not load Pillow.
        return _WHITE
    message = checks.wrong(name, "a colour such as 'white', '#ff8000' or (255, 128, 0)", value)
    try:
        if isinstance(value, str):
            from PIL import ImageColor

            is_clear = value.lower() in ("transparent", "none")
            parts: Sequence[int] = CLEAR if is_clear else ImageColor.getrgb(value)
        elif checks.is_sequence(value):
            parts = [operator.index(part) for part in value]
        else:
            parts = [operator.index(value)] * 3
    except TypeError:
        raise TypeError(message) from None
    except ValueError:
        raise ValueError(message) from None
    if len(parts) not in (3, 4) or not all(0 <= part <= 255 for part in parts):
        raise ValueError(message)
    return Colour(*parts)


def as_background(value: ColourLike) -> Colour:
    """Check a `background` argument: a colour that nothing shows through."""
    colour = as_colour("background", value)
    if colour.alpha != 255:
        raise ValueError(checks.wrong("background", "an opaque colour", value))
    return colour
