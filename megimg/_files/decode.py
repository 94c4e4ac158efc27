"""From a file's bytes to a picture. Failures are `OSError`s that give the cause."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from io import BytesIO

import numpy as np
from PIL import Image

from . import exif, profiles
from .errors import Notify
from .formats import PNG, WEBP, Format
from .metadata import Metadata
from .picture import Picture, Pixels
from .pillow_arrays import to_array

_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Where a PNG's header, always its first chunk, has the bit depth and the colour type.
_PNG_BITS, _PNG_COLOUR_TYPE = 24, 25
_PNG_GREY, _PNG_GREY_ALPHA = 0, 4


class _CutShortError(OSError):
    def __init__(self) -> None:
        super().__init__("the file is cut short")


class _WholeFile(BytesIO):
    """A stream that raises at its end.

    Pillow pads a cut file with grey if anyone in the process has set `LOAD_TRUNCATED_IMAGES`.
    """

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if not data and size is not None and size > 0:
            raise _CutShortError
        return data


def decode(
    data: bytes, format: Format, *, orient: bool, indices: bool, max_pixels: int, notify: Notify
) -> Picture:
    """Decode the first frame. With `indices`, a palette is not expanded."""
    image = _load(data, format, max_pixels)
    frames = getattr(image, "n_frames", 1)
    if frames > 1:
        notify(f"only the first of its {frames} frames was read")

    metadata = metadata_of(image)
    if orient:
        image, metadata = _upright(image, metadata, notify)

    if indices:
        if image.mode != "P":
            raise OSError("it has no palette, which mode='index' needs")
        return Picture(to_array(image), replace(metadata, icc_profile=None))
    if format is not PNG:
        return picture_of(image, metadata, notify)

    bits, colour_type = data[_PNG_BITS], data[_PNG_COLOUR_TYPE]
    if bits == 16 and colour_type != _PNG_GREY:
        notify("its 16-bit samples were read as 8-bit")
    if colour_type == _PNG_GREY_ALPHA and image.mode != "LA":
        image = image.convert("LA")  # Pillow opens the 16-bit kind as RGBA.
    return picture_of(image, metadata, notify, bits)


def metadata_of(image: Image.Image) -> Metadata:
    """What Pillow found beside the pixels."""
    info = image.info
    x_dpi, y_dpi = map(float, info.get("dpi", (0, 0)))
    return Metadata(
        icc_profile=info.get("icc_profile") or None,
        exif=info.get("exif") or None,
        dpi=(y_dpi, x_dpi) if x_dpi > 0 and y_dpi > 0 else None,
    )


def picture_of(image: Image.Image, metadata: Metadata, notify: Notify, bits: int = 8) -> Picture:
    """Bring a Pillow image to grey or RGB, with alpha if it has any kind of transparency.

    `bits` is the depth at which the file stored its samples, and so its colour key.
    """
    space = "CMYK" if image.mode == "CMYK" else "L" if _is_grey(image) else "RGB"
    if metadata.icc_profile is not None and not profiles.describes(metadata.icc_profile, space):
        metadata = replace(metadata, icc_profile=None)

    if image.mode == "CMYK":
        image = _cmyk_to_srgb(image, metadata.icc_profile, notify)
        metadata = replace(metadata, icc_profile=None, exif=exif.for_srgb(metadata.exif, notify))
    elif image.mode == "1":
        image = image.convert("L")
    elif not _is_grey(image) and image.mode not in ("RGB", "RGBA"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")

    pixels = to_array(image)
    if "transparency" in image.info and pixels.shape[2] in (1, 3):
        pixels = _with_colour_key(pixels, image.info["transparency"], bits)
    return Picture(pixels, metadata)


def _load(data: bytes, format: Format, max_pixels: int) -> Image.Image:
    if format is WEBP and len(data) < 8 + int.from_bytes(data[4:8], "little"):
        raise _CutShortError
    # Not `Image.open`, which applies a process-wide pixel limit in place of ours and takes the
    # extra pictures in a phone's JPEG for frames.
    with _decoder_errors(format):
        image = format.load_plugin()(_WholeFile(data))
    if image.width * image.height > max_pixels:
        raise OSError(
            f"at {image.width}x{image.height} it has more pixels than max_pixels={max_pixels}"
        )
    # All at once: an arithmetic-coded JPEG cannot be decoded in instalments.
    image.decodermaxblock = max(len(data), image.decodermaxblock)
    with _decoder_errors(format):
        image.load()
    return image


@contextmanager
def _decoder_errors(format: Format) -> Iterator[None]:
    try:
        yield
    except _CutShortError:
        raise
    except Image.DecompressionBombError as error:
        raise OSError(f"it has more pixels than Pillow opens as {format.label}") from error
    except (OSError, SyntaxError, ValueError, EOFError, IndexError, struct.error) as error:
        raise OSError(f"its {format.label} data is damaged or unsupported ({error})") from error


def _upright(
    image: Image.Image, metadata: Metadata, notify: Notify
) -> tuple[Image.Image, Metadata]:
    orientation = exif.orientation_of(metadata.exif)
    if orientation == 1:
        return image, metadata
    image = image.transpose(_TO_UPRIGHT[orientation])
    tags = exif.without_orientation(metadata.exif, notify)
    tags = exif.for_size(tags, image.height, image.width, notify)
    dpi = metadata.dpi[::-1] if metadata.dpi and orientation > 4 else metadata.dpi
    return image, replace(metadata, exif=tags, dpi=dpi)


def _is_grey(image: Image.Image) -> bool:
    return Image.getmodebase(image.mode) == "L" and image.mode != "PA"


def _cmyk_to_srgb(image: Image.Image, profile: bytes | None, notify: Notify) -> Image.Image:
    if profile is not None:
        with suppress(profiles.UnusableProfileError):
            return profiles.colour_to_srgb(image, profile)
    notify("it is CMYK with no usable colour profile, so its colours are approximate")
    return image.convert("RGB")


def _with_colour_key(pixels: Pixels, key: int | tuple[int, ...], bits: int) -> Pixels:
    """Add an alpha channel that is clear wherever a pixel has the key's colour."""
    # Pillow scales samples to the dtype, but leaves the key as it was stored.
    opaque = np.iinfo(pixels.dtype).max
    if pixels.dtype == np.uint16:
        scaled = np.asarray(key)
    elif bits == 16:
        scaled = np.asarray(key) >> 8
    else:
        largest = 2**bits - 1
        scaled = (np.asarray(key) & largest) * (opaque // largest)
    alpha = (pixels != scaled).any(axis=2).astype(pixels.dtype) * opaque
    return np.dstack([pixels, alpha])
