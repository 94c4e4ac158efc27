"""Changing a picture's depth, channels or colour space. Its metadata follows each change."""

from dataclasses import replace

import numpy as np
from PIL import Image

from . import exif, profiles
from .colours import Colour
from .errors import Notify
from .picture import Picture
from .pillow_arrays import to_array, to_image


def to_8_bits(picture: Picture) -> Picture:
    """Scale 16-bit samples to the nearest 8-bit ones."""
    if picture.pixels.dtype == np.uint8:
        return picture
    table = ((np.arange(65536) + 128) // 257).astype(np.uint8)
    return replace(picture, pixels=table[picture.pixels])


def to_srgb(picture: Picture, notify: Notify) -> Picture:
    """Convert an 8-bit picture through its profile, which it then no longer needs."""
    pixels, profile = picture.pixels, picture.metadata.icc_profile
    if profile is None:
        return picture
    try:
        if picture.is_grey:
            pixels = np.dstack([profiles.grey_to_srgb(pixels[..., :1], profile), pixels[..., 1:]])
        else:
            pixels = to_array(profiles.colour_to_srgb(to_image(pixels), profile))
    except profiles.UnusableProfileError:
        notify("its colour profile is damaged, so its values were taken as sRGB")
    tags = exif.for_srgb(picture.metadata.exif, notify)
    return Picture(pixels, replace(picture.metadata, icc_profile=None, exif=tags))


def to_colour(picture: Picture, notify: Notify) -> Picture:
    """Give a grey picture three colour channels. A grey profile is applied first, at 8 bits."""
    if not picture.is_grey:
        return picture
    if picture.metadata.icc_profile is not None:
        picture = to_srgb(to_8_bits(picture), notify)
    repeats = [3, 1] if picture.has_alpha else [3]
    return replace(picture, pixels=np.repeat(picture.pixels, repeats, axis=2))


def flatten(picture: Picture, background: Colour, notify: Notify) -> Picture:
    """Lay an 8-bit picture over a background, which removes its alpha."""
    if not picture.has_alpha:
        return picture
    if not background.is_grey:
        picture = to_colour(picture, notify)
    image = to_image(picture.pixels)
    values = background.stored(picture.pixels.shape[2] - 1, 255, picture.metadata.icc_profile)
    canvas = Image.new(image.mode.removesuffix("A"), image.size, tuple(map(round, values)))
    canvas.paste(image, mask=image)
    return replace(picture, pixels=to_array(canvas))


def to_mode(picture: Picture, mode: str, background: Colour, notify: Notify) -> Picture:
    """The picture as 8-bit sRGB in the mode "L", "RGB" or "RGBA"."""
    picture = to_srgb(to_8_bits(picture), notify)
    if mode != "RGBA":
        picture = flatten(picture, background, notify)
    if picture.pixels.shape[2] == len(mode):
        return picture
    return replace(picture, pixels=to_array(to_image(picture.pixels).convert(mode)))
