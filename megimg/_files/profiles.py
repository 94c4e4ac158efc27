"""ICC profiles, by way of Little CMS."""

from contextlib import suppress
from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from .._arrays.colours import Colour
from .picture import Pixels
from .pillow_arrays import to_array, to_image

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_COLOUR_SPACES = {"L": b"GRAY", "RGB": b"RGB ", "CMYK": b"CMYK"}


class UnusableProfileError(Exception):
    """A profile is damaged, or has no tables for the direction asked for."""


def describes(profile: bytes, mode: str) -> bool:
    """Whether a profile is one for "L", "RGB" or "CMYK" values. Viewers ignore one that is not."""
    return profile[16:20] == _COLOUR_SPACES[mode]


def is_profile(data: bytes) -> bool:
    return data[36:40] == b"acsp"


def deep_to_srgb(colours: Pixels, profile: bytes) -> Pixels:
    """16-bit grey or RGB values in sRGB, at that depth, which Pillow cannot convert."""
    import imagecodecs

    is_grey = colours.shape[2] == 1
    try:
        converted = imagecodecs.cms_transform(
            np.ascontiguousarray(colours[..., 0] if is_grey else colours),
            profile,
            imagecodecs.cms_profile("srgb"),
            colorspace="gray" if is_grey else "rgb",
            outcolorspace="rgb",
            intent=imagecodecs.CMS.INTENT.PERCEPTUAL,
            flags=imagecodecs.CMS.FLAGS.NOOPTIMIZE,
        )
    except imagecodecs.CmsError as error:
        raise UnusableProfileError from error
    return converted[..., 1:2] if is_grey else converted


def grey_to_srgb(grey: Pixels, profile: bytes) -> Pixels:
    """8-bit grey values as the sRGB greys that look the same."""
    ramp = np.arange(256, dtype=np.uint8).reshape(1, 256, 1)
    table = to_array(_transform(to_image(ramp), profile, None, "RGB"))[0, :, 1]
    converted: Pixels = table[grey]
    return converted


def colour_to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """An RGB, RGBA or CMYK image in sRGB. Alpha is carried over."""
    return _transform(image, profile, None, "RGBA" if image.mode == "RGBA" else "RGB")


def from_srgb(rgb: tuple[int, ...], profile: bytes, mode: str) -> tuple[int, ...]:
    """The "L" or "RGB" values that look, under `profile`, like this sRGB colour."""
    swatch = _transform(Image.new("RGB", (1, 1), rgb), None, profile, mode)
    return tuple(swatch.tobytes())


def _transform(
    image: Image.Image, source: bytes | None, target: bytes | None, mode: str
) -> Image.Image:
    """Convert with the perceptual intent. None stands for sRGB."""
    # Precomputed tables are several levels off in dark greys, and do not pay for a few pixels.
    is_small = image.width * image.height <= 256
    return _planned(source, target, image.mode, mode, is_small).apply(image)


@lru_cache(maxsize=8)  # A folder's pictures share a few profiles, and a plan takes milliseconds.
def _planned(
    source: bytes | None, target: bytes | None, given: str, wanted: str, is_exact: bool
) -> "ImageCmsTransform":
    from PIL import ImageCms  # Here because most pictures never need it.

    try:
        source_profile, target_profile = (
            ImageCms.ImageCmsProfile(BytesIO(data) if data else ImageCms.createProfile("sRGB"))
            for data in (source, target)
        )
        return ImageCms.ImageCmsTransform(
            source_profile,
            target_profile,
            given,
            wanted,
            ImageCms.Intent.PERCEPTUAL,
            flags=ImageCms.Flags.NOOPTIMIZE if is_exact else ImageCms.Flags.NONE,
        )
    except (OSError, ValueError) as error:
        raise UnusableProfileError from error


def stored_colour(
    colour: Colour, channels: int, full_scale: float, profile: bytes | None
) -> tuple[float, ...]:
    """A colour as one pixel of a grey, grey and alpha, RGB or RGBA image."""
    if not 1 <= channels <= 4:
        raise ValueError(f"a colour needs an image of 1 to 4 channels, got {channels}")
    rgb = colour[:3]
    luma = 0.299 * colour.red + 0.587 * colour.green + 0.114 * colour.blue
    values: tuple[float, ...] = rgb if channels >= 3 else (luma,)
    if profile is not None and rgb not in ((0, 0, 0), (255, 255, 255)):
        # Some camera and scanner profiles only convert one way.
        with suppress(UnusableProfileError):
            values = from_srgb(rgb, profile, "RGB" if channels >= 3 else "L")
    if channels in (2, 4):
        values = (*values, colour.alpha)
    return tuple(value * full_scale / 255 for value in values)
