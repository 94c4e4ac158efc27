"""The profiles that are more than curves and a matrix, by way of Little CMS. It loads Pillow."""

from functools import lru_cache
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms

from .errors import UnusableProfileError
from .picture import Pixels
from .pillow_arrays import to_array, to_image


def to_srgb(pixels: Pixels, profile: bytes) -> Pixels:
    """Grey or RGB of 8 or 16 bits, in sRGB. Alpha is carried over."""
    count = 1 if pixels.shape[2] < 3 else 3
    if pixels.dtype == np.uint16:
        colours = _deep_to_srgb(pixels[..., :count], profile)
    elif count == 1:
        colours = _grey_levels(profile)[pixels[..., :1]]
    else:
        image = to_image(pixels)
        return to_array(_transform(image, profile, None, image.mode))
    return np.dstack([colours, pixels[..., count:]])


def inks_to_srgb(inks: Pixels, profile: bytes | None) -> Pixels:
    """8-bit CMYK. Without a profile, by the simple formula."""
    image = Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes())
    return to_array(_transform(image, profile, None, "RGB") if profile else image.convert("RGB"))


@lru_cache(maxsize=8)
def _grey_levels(profile: bytes) -> Pixels:
    """For each level, the sRGB grey that looks the same."""
    ramp = np.arange(256, dtype=np.uint8).reshape(1, 256, 1)
    return to_array(_transform(to_image(ramp), profile, None, "RGB"))[0, :, 1]


def _deep_to_srgb(colours: Pixels, profile: bytes) -> Pixels:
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


def from_srgb(rgb: tuple[int, ...], profile: bytes, mode: str) -> tuple[int, ...]:
    """The "L" or "RGB" values that look, under `profile`, like this sRGB colour."""
    swatch = _transform(Image.new("RGB", (1, 1), rgb), None, profile, mode)
    return tuple(swatch.tobytes())


def picture_from_srgb(pixels: Pixels, profile: bytes) -> Pixels:
    """The same for RGB or RGBA, by way of 8 bits."""
    image = to_image(pixels if pixels.itemsize == 1 else np.rint(pixels / 257).astype(np.uint8))
    converted = to_array(_transform(image, None, profile, image.mode))
    return converted if pixels.itemsize == 1 else converted * np.uint16(257)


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
) -> ImageCms.ImageCmsTransform:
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
