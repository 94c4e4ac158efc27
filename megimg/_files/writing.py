"""`write`: from an array to a path or a file object."""

import os
import sys
from dataclasses import replace
from io import TextIOBase
from typing import IO, cast

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import checks
from .._arrays.colours import ColourLike
from .._arrays.images import Array, PlainImage
from .._arrays.missing import check_nodata
from .._arrays.quantized import Quantized
from .._arrays.view import as_view
from .._ops.layout import convert_layout
from .._options import Compression, LayoutName
from . import carrying, depth
from .decode import picture_of
from .encode import encode
from .encoding import Encoding
from .errors import file_errors, name_of, warn_of
from .formats import FORMAT_NAMES, TIFF, USUAL_SUFFIXES, Format, format_named, format_of_path
from .labels import with_palette
from .metadata import LARGEST_DPI, Metadata, as_dpi, completed
from .picture import Picture, Pixels
from .reading import origin_of
from .streams import store, target_at

Target = str | os.PathLike[str] | IO[bytes]


def write(
    target: Target,
    image: PlainImage,
    *,
    format: str | None = None,
    quality: int | None = None,
    metadata: Metadata | None = None,
    background: ColourLike = "white",
    value_range: depth.ValueRangeLike = None,
    layout: LayoutName | None = None,
    keep_location: bool = False,
    palette: ArrayLike | None = None,
    compression: Compression | None = None,
    tile: int | None = None,
    pyramid: bool = False,
    progressive: bool = False,
    lossless: bool = False,
    colors: int | None = None,
    effort: int | None = None,
    max_bytes: int | str | None = None,
    srgb: bool = False,
    flatten: ColourLike | None = None,
) -> None:
    """Write an image file. An existing one is replaced, atomically.

    Parameters
    ----------
    target : path, URL or binary file object
    image : array_like
        Grey, grey and alpha, RGB, RGBA or more bands, of integers, floats or bool. A batch, named
        by `layout`, is the frames of an animation or the pages of a TIFF.
    format : {"jpeg", "png", "webp", "tiff", "gif", "bmp", "pnm", "avif", "heic", "jxl", "pdf"}
        By default, what the target's suffix says.
    quality : int, optional
        From 1 to 100. Each format's default looks like JPEG's 85; see docs/files.md. At 100,
        WebP and JPEG XL are lossless.
    metadata : Metadata, optional
        The colour profile, tags, DPI and delays to store, as `read` returns them.
    background : colour
        What shows through transparent pixels in a format without alpha.
    value_range : (low, high) or "auto", optional
        What becomes black and white if the format cannot hold the values; see `read`.
    layout
        As for every operator; see docs/conventions.md.
    keep_location : bool
        Keep a GPS position. Without it, one is kept only in the file that it was read from.
    palette : array_like, optional
        Up to 256 rows of RGB, or in a PNG of RGBA. The image holds labels, which a PNG or a TIFF
        keeps as its indices; `read` gives them back with ``mode="index"``.
    compression : {"none", "deflate", "zstd", "lzw", "jpeg", "group4"}, optional
        For TIFF: by default deflate. jpeg takes `quality`, and group4 black and white alone.
    tile : int, optional
        For TIFF: the side of its tiles, a multiple of 16. By default, and for 0, it has strips.
    pyramid : bool
        For TIFF: add copies of half the size, down to one tile. Tiles are then 256 by default.
    progressive : bool
        For JPEG: have it appear whole, and sharpen as it loads.
    lossless : bool
        Keep every value, or else fail.
    colors : int, optional
        For PNG, GIF, WebP, TIFF and PDF: dither to at most so many, from 2 to 256.
    effort : int, optional
        From 1, the quickest, to 9, the smallest. It is for PNG, WebP, AVIF, HEIC and JPEG XL.
    max_bytes : int or str, optional
        Such as "150k". `quality` is lowered to the highest that fits, and if none does it fails.
    srgb : bool
        Convert through the colour profile, and leave that out.
    flatten : colour, optional
        Lay transparency over it, in any format.

    Raises
    ------
    ImageFileError
        If the file cannot be written.

    Warns
    -----
    ImageFileWarning
        If the format forced a loss, such as transparency in a JPEG.
    """
    chosen_format = _format_for(target, format)
    encoding = Encoding.checked(
        quality=quality,
        background=background,
        value_range=value_range,
        keep_location=keep_location,
        compression=compression,
        tile=tile,
        pyramid=pyramid,
        progressive=progressive,
        lossless=lossless,
        colors=colors,
        effort=effort,
        max_bytes=max_bytes,
        srgb=srgb,
        flatten=flatten,
    )
    if chosen_format != TIFF and (names := encoding.tiff_options):
        raise ValueError(f"{names[0]} is for TIFF, got {chosen_format.label}")
    metadata = None if metadata is None else _checked(metadata)

    notices: list[str] = []
    # Only Pillow knows whether its values are palette indices, or inks.
    pillow = sys.modules.get("PIL.Image")
    if palette is not None and np.asarray(image).dtype == bool:
        image = np.asarray(image).astype(np.uint8)
    if (
        palette is None
        and pillow
        and isinstance(image, pillow.Image)
        and image.mode not in ("I", "F")
    ):
        from .codecs.pillow import Still

        image.load()
        still = Still(image)
        pixels, is_cmyk = still.pixels(0, notices.append), still.first.model == "CMYK"
        if metadata is None:
            metadata = completed(still.first.metadata, pixels.shape[2] >= 3 and not is_cmyk)
            metadata = replace(metadata, _origin=origin_of(getattr(image, "filename", None)))
        frames = [picture_of(pixels, metadata, is_cmyk, notices.append)]
    else:
        frames = as_frames(image, layout, metadata or Metadata())
        size = frames[0].pixels.shape[0], frames[0].pixels.shape[1]
        metadata = carrying.for_writing(frames[0].metadata, image, size, notices.append)
        if metadata is not frames[0].metadata:
            frames = [replace(frame, metadata=metadata) for frame in frames]
    if palette is not None:
        frames = with_palette(frames, palette, chosen_format)
    origin = frames[0].metadata._origin
    if origin is not None and origin == origin_of(target):
        encoding = replace(encoding, keep_location=True)
    with file_errors("write", target):
        data = encode(frames, chosen_format, encoding, notices.append).data
        if isinstance(target, str | os.PathLike):
            store(target_at(target), data, overwrite=True, flush=True)
        else:
            target.write(data)
    warn_of(notices, target)


def _checked(metadata: object) -> Metadata:
    """One that a caller made may hold anything. Timing is checked once the frames are known."""
    if not isinstance(metadata, Metadata):
        raise TypeError(checks.wrong("metadata", "a Metadata, as read returns", metadata))
    for name in "icc_profile", "exif", "xmp", "iptc":
        if not isinstance(block := getattr(metadata, name), bytes | None):
            raise TypeError(checks.wrong(f"metadata.{name}", "bytes or None", block))
    pairs = metadata.text
    if not checks.is_sequence(pairs) or not all(
        isinstance(pair, tuple | list) and [isinstance(part, str) for part in pair] == [True, True]
        for pair in pairs
    ):
        raise TypeError(checks.wrong("metadata.text", "(keyword, text) pairs", pairs))
    checks.flag("metadata.white_is_zero", metadata.white_is_zero)
    if (white := metadata.full_scale) is not None:
        metadata = replace(
            metadata, full_scale=checks.integer("metadata.full_scale", white, 256, 2**16 - 1)
        )
    if metadata.nodata is not None:
        metadata = replace(metadata, nodata=check_nodata("metadata.nodata", metadata.nodata))
    if metadata.dpi is None:
        return metadata
    dpi = as_dpi(*checks.pair("metadata.dpi", metadata.dpi, checks.real))
    if dpi is None:
        raise ValueError(
            checks.wrong("metadata.dpi", f"above 0, up to {LARGEST_DPI}", metadata.dpi)
        )
    return replace(metadata, dpi=dpi)


def _format_for(target: Target, name: str | None) -> Format:
    is_path = isinstance(target, str | os.PathLike)
    if not is_path and (isinstance(target, TextIOBase) or not hasattr(target, "write")):
        raise TypeError(
            f"target must be a path or a binary file object, got {type(target).__name__}"
        )
    format = format_of_path(name_of(target)) if name is None else format_named(name)
    if format is None:
        raise ValueError(
            f"format must be given (one of {FORMAT_NAMES}), "
            f"as {name_of(target)} does not end in one of {USUAL_SUFFIXES}"
        )
    return format


def as_frames(image: PlainImage, layout: LayoutName | None, metadata: Metadata) -> list[Picture]:
    """An image, or each of a batch, as a picture file holds it."""
    if isinstance(image, Quantized):
        raise TypeError("image must not be a Quantized: write its .to_float() or its .data")
    view = as_view(image, layout)

    def stacked(array: Array) -> Array:
        if view.layout.name == "HWC":
            return array[None]
        return convert_layout(array, cast(LayoutName, view.layout.name), "NHWC")

    stack = stacked(_as_samples(view.array))
    if len(stack) > 1:
        _check_timing(metadata, len(stack))
    if view.mask is None or not view.mask.array.any():
        return [Picture(pixels, metadata) for pixels in stack]
    masks = stacked(view.mask.array.view(bool))
    return [Picture(pixels, metadata, mask=m) for pixels, m in zip(stack, masks, strict=True)]


def _check_timing(metadata: Metadata, frames: int) -> None:
    checks.integer("metadata.loop", metadata.loop, 0, 2**31)
    if metadata.delays is not None:
        wanted = f"{frames} times in milliseconds, one for each frame"
        delays = checks.items("metadata.delays", metadata.delays, frames, wanted)
        if any(checks.finite("metadata.delays", delay) < 0 for delay in delays):
            raise ValueError(checks.wrong("metadata.delays", wanted, delays))


def _as_samples(array: Array) -> Pixels:
    if array.dtype == bool:
        return array.astype(np.uint8) * np.uint8(255)
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype.kind not in "iuf" or array.itemsize > 8:
        raise TypeError(f"image must hold integers, floats or bool, got {array.dtype}")
    return array.astype(array.dtype.name, copy=False)  # In this machine's byte order.
