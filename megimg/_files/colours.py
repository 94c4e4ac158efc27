"""Colours as users give them, and the stored values that show them."""

import operator
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from PIL import ImageColor

from .._arrays import checks
from . import profiles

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

    def stored(self, channels: int, full_scale: float, profile: bytes | None) -> tuple[float, ...]:
        """This colour as one pixel of a grey, grey and alpha, RGB or RGBA image."""
        if not 1 <= channels <= 4:
            raise ValueError(f"a colour needs an image of 1 to 4 channels, got {channels}")
        rgb = self[:3]
        luma = 0.299 * self.red + 0.587 * self.green + 0.114 * self.blue
        values: tuple[float, ...] = rgb if channels >= 3 else (luma,)
        if profile is not None and rgb not in ((0, 0, 0), (255, 255, 255)):
            # Some camera and scanner profiles only convert one way.
            with suppress(profiles.UnusableProfileError):
                values = profiles.from_srgb(rgb, profile, "RGB" if channels >= 3 else "L")
        if channels in (2, 4):
            values = (*values, self.alpha)
        return tuple(value * full_scale / 255 for value in values)


CLEAR = Colour(255, 255, 255, 0)
"""CSS's "transparent", but white where alpha is dropped, as the default background is."""


def as_colour(name: str, value: Any) -> Colour:
    """Check the argument `name`: a CSS colour, a grey level, or RGB or RGBA values."""
    message = checks.wrong(name, "a colour such as 'white', '#ff8000' or (255, 128, 0)", value)
    try:
        if isinstance(value, str):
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
