"""From a picture to a file's bytes. Failures are `OSError`s that give the cause."""

from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np

from . import convert, exif, profiles
from .colours import Colour
from .errors import Notify
from .formats import JPEG, PNG, Format
from .picture import Picture
from .pillow_arrays import to_image

DEFAULT_QUALITY = 85
# From here up, halving the resolution of a JPEG's colour would cost more than quantization does.
_FULL_CHROMA_QUALITY = 90
_JPEG_SEGMENT_BYTES = 65533
_LARGEST_DPI = 65535


def encode(
    picture: Picture, format: Format, *, quality: int | None, background: Colour, notify: Notify
) -> bytes:
    """Encode a picture, first giving up whatever the format cannot hold."""
    format.check_size(*picture.pixels.shape[:2])
    picture = _storable(_with_fitting_profile(picture, notify), format, background, notify)

    options = _metadata_options(picture, format, notify)
    if format is not PNG:
        options["quality"] = DEFAULT_QUALITY if quality is None else quality
    if format is JPEG and not picture.is_grey:
        options["subsampling"] = "4:4:4" if options["quality"] >= _FULL_CHROMA_QUALITY else "4:2:0"

    format.load_plugin()  # Or `save` would load every plugin to find this one.
    stream = BytesIO()
    try:
        to_image(picture.pixels).save(stream, format.label, **options)
    except ValueError as error:
        raise OSError(f"the {format.label} encoder failed ({error})") from error
    return stream.getvalue()


def _with_fitting_profile(picture: Picture, notify: Notify) -> Picture:
    profile = picture.metadata.icc_profile
    if profile is None or profiles.describes(profile, "L" if picture.is_grey else "RGB"):
        return picture
    kind = "grey" if picture.is_grey else "RGB"
    notify(f"the colour profile is not one for {kind} pixels and was left out")
    return replace(picture, metadata=replace(picture.metadata, icc_profile=None))


def _storable(picture: Picture, format: Format, background: Colour, notify: Notify) -> Picture:
    keeps_depth = format.holds_16_bit_grey and picture.pixels.shape[2] == 1
    if picture.pixels.dtype != np.uint8 and not keeps_depth:
        notify("its 16-bit samples were written as 8-bit")
        picture = convert.to_8_bits(picture)
    if picture.has_alpha and not format.holds_alpha:
        if not picture.is_opaque:
            notify(f"{format.label} has no transparency, so the background colour shows through")
        picture = convert.flatten(picture, background, notify)
    return picture if format.holds_grey else convert.to_colour(picture, notify)


def _metadata_options(picture: Picture, format: Format, notify: Notify) -> dict[str, Any]:
    metadata = picture.metadata
    height, width = picture.pixels.shape[:2]
    tags = exif.for_size(metadata.exif, height, width, notify)
    if tags is not None and format is JPEG and len(tags) > _JPEG_SEGMENT_BYTES:
        notify("its EXIF data is too long for JPEG and was left out")
        tags = None
    options = {
        "icc_profile": metadata.icc_profile,
        "exif": tags or exif.only_orientation(metadata.exif),
        "dpi": metadata.dpi[::-1] if metadata.dpi and max(metadata.dpi) <= _LARGEST_DPI else None,
    }
    return {name: value for name, value in options.items() if value is not None}
