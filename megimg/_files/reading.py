"""`read`: from a path, a URL, bytes or a file object to an array."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from io import BufferedReader, FileIO, TextIOBase
from typing import IO, Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from .._arrays import checks
from .._arrays.colours import ColourLike, as_background
from .._arrays.limits import MAX_PIXELS
from .._arrays.spec import Region
from .._options import READ_MODES, ReadMode
from . import carrying, convert, depth, ranges
from .decode import Decoder
from .encode import alike_or_first
from .errors import file_errors, warn_of
from .formats import NPY_PICTURE, SIGNATURE_BYTES, TIFF, format_of_content
from .metadata import Metadata
from .streams import open_stored, stored_at
from .urls import Url

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | NDArray[np.uint8] | IO[bytes]

_NPY_MAGIC = b"\x93NUMPY"


@overload
def read(
    source: Source,
    *,
    mode: ReadMode | None = ...,
    frame: int | None = ...,
    orient: bool = ...,
    background: ColourLike = ...,
    value_range: depth.ValueRangeLike = ...,
    max_pixels: int = ...,
    box: Sequence[int] | None = ...,
    level: int = ...,
    with_metadata: Literal[False] = ...,
) -> NDArray[Any]: ...
@overload
def read(
    source: Source,
    *,
    mode: ReadMode | None = ...,
    frame: int | None = ...,
    orient: bool = ...,
    background: ColourLike = ...,
    value_range: depth.ValueRangeLike = ...,
    max_pixels: int = ...,
    box: Sequence[int] | None = ...,
    level: int = ...,
    with_metadata: Literal[True],
) -> tuple[NDArray[Any], Metadata]: ...
@overload
def read(
    source: Source,
    *,
    mode: ReadMode | None = ...,
    frame: int | None = ...,
    orient: bool = ...,
    background: ColourLike = ...,
    value_range: depth.ValueRangeLike = ...,
    max_pixels: int = ...,
    box: Sequence[int] | None = ...,
    level: int = ...,
    with_metadata: bool,
) -> NDArray[Any] | tuple[NDArray[Any], Metadata]: ...
def read(
    source: Source,
    *,
    mode: ReadMode | None = None,
    frame: int | None = 0,
    orient: bool = True,
    background: ColourLike = "white",
    value_range: depth.ValueRangeLike = None,
    max_pixels: int = MAX_PIXELS,
    box: Sequence[int] | None = None,
    level: int = 0,
    with_metadata: bool = False,
) -> NDArray[Any] | tuple[NDArray[Any], Metadata]:
    """Read an image file. Its content decides the format, not its name.

    Parameters
    ----------
    source : path, URL, bytes or binary file object
        Bytes may be in a uint8 array of one axis. A file object is read from where it stands
        to its end, and left open.
    mode : {None, "stored", "L", "RGB", "RGBA", "index"}
        None keeps the file's channels and depth, and gives colour pictures as sRGB. "stored" keeps
        its values too, whatever their colour space, as None does with `with_metadata`. Both expand
        a palette and convert CMYK. "L", "RGB" and "RGBA" give 8-bit sRGB. "index" gives a mask's
        labels: a palette file's indices, or the numbers stored in a grey file.
    frame : int or None
        Which frame or page, counted from the end if negative. None gives all of them, as NHWC.
    orient : bool
        Turn the picture upright, as its EXIF orientation says.
    background : colour
        What shows through transparent pixels in the modes "L" and "RGB".
    value_range : (low, high) or "auto", optional
        What becomes black and white when a mode needs 8 bits of deeper data. "auto" is its least
        and greatest finite value, and is the default except for uint16 (its whole range) and
        floats that lie from 0 to 1.
    max_pixels : int
        A file is refused, before it is decoded, if the frames asked for have more in all.
    box : (left, top, right, bottom), optional
        Just this part, in the pixels of `level` and after `orient`. Of a TIFF or a .npy file, only
        what it touches is read, at a URL too.
    level : int
        Which copy in a TIFF's pyramid: 0 is the picture itself, and each further one is smaller.
    with_metadata : bool
        Also return the `Metadata` that describes the returned pixels, for `write`.

    Returns
    -------
    ndarray, or (ndarray, Metadata)
        HW for one channel, otherwise HWC; NHWC for ``frame=None``. A TIFF with a mask gives a
        masked array; see docs/measurements.md.

    Raises
    ------
    ImageFileError
        If the file is missing, cut short, damaged, too large or not an image.

    Warns
    -----
    ImageFileWarning
        If something in the file could not be returned, such as pages of another size.
    """
    mode = None if mode is None else checks.choice("mode", mode, READ_MODES)
    backdrop = as_background(background)
    orient = checks.flag("orient", orient)
    with_metadata = checks.flag("with_metadata", with_metadata)
    max_pixels = checks.integer("max_pixels", max_pixels, high=2**64)
    frame = None if frame is None else checks.integer("frame", frame, -(2**63), 2**63)
    levels = depth.check_range(value_range)

    level = checks.integer("level", level, 0)
    region = (
        None
        if box is None
        else Region(*checks.box(box, partial(checks.integer, low=0, high=2**62)))
    )

    notices: list[str] = []
    with file_errors("read", source):
        decoder = open_image(source, in_parts=bool(region or level))
        decoder.take_level(level)
        pixels = None
        if frame == 0 and not (with_metadata or region or level):
            pixels = decoder.decode_plainly(mode, orient, max_pixels)
        if pixels is not None:
            return pixels[..., 0] if pixels.shape[2] == 1 else pixels
        if decoder.holds_numbers and (mode == "stored" or (mode is None and with_metadata)):
            decoder.take_as_numbers()
        frames = decoder.decode(
            frame,
            notices.append,
            max_pixels=max_pixels,
            orient=orient,
            indices=mode == "index",
            box=region,
        )
    if mode is None and not with_metadata:
        frames = [convert.shown_as_srgb(picture, notices.append) for picture in frames]
    elif mode in convert.EIGHT_BIT_MODES:
        frames = convert.to_mode(frames, mode, backdrop, levels, notices.append)
    if frame is None:
        frames = list(alike_or_first(frames, notices.append))
        image = np.stack([picture.pixels for picture in frames])
    else:
        pixels = np.ascontiguousarray(frames[0].pixels)
        image = pixels[..., 0] if pixels.shape[2] == 1 else pixels
    warn_of(notices, source)
    image = carrying.as_read(image, frames, with_metadata and decoder.format is TIFF)
    if not with_metadata:
        return image
    metadata = carrying.with_checksum(frames[0].metadata, image)
    return image, replace(metadata, _origin=origin_of(source))


def _ranges(file: IO[bytes], consumed: int, least: int) -> ranges.Ranges | None:
    found = ranges.ranges_of(file, least)
    return found if found and file.tell() == consumed else None


def origin_of(file: object) -> str | None:
    """Equal for two names of one file, and None for what has no name."""
    if not isinstance(file, str | os.PathLike) or not file:
        return None
    place = stored_at(file)
    return place.name if isinstance(place, Url) else os.path.realpath(place)


def open_image(source: Source, in_parts: bool = False) -> Decoder:
    """Take in an image file. Anything else, however long, is refused after a few bytes.

    A TIFF stays where it is if it is large, or is wanted `in_parts`. So does a .npy file's array,
    which counts as a picture only then.
    """
    if isinstance(source, bytes):
        if in_parts and source.startswith(_NPY_MAGIC):
            return Decoder(source, NPY_PICTURE)
        return Decoder(source, format_of_content(source[:SIGNATURE_BYTES]))
    if isinstance(source, bytearray | memoryview):
        return open_image(bytes(source), in_parts)
    if isinstance(source, str | os.PathLike):
        with open_stored(stored_at(source), 0 if in_parts else None) as file:
            return open_image(file, in_parts)
    if isinstance(source, np.ndarray):  # as `np.fromfile` and `cv2.imencode` give
        if source.dtype != np.uint8 or source.size != max(source.shape, default=0):
            raise TypeError(
                "source must hold a file's bytes, as uint8 along one axis, "
                f"got an array of {source.dtype} and shape {source.shape}"
            )
        return open_image(source.tobytes(), in_parts)
    if isinstance(source, TextIOBase) or not hasattr(source, "read"):
        raise TypeError(
            f"source must be a path, bytes or a binary file object, got {type(source).__name__}"
        )
    start = b""
    while len(start) < SIGNATURE_BYTES and (more := source.read(SIGNATURE_BYTES - len(start))):
        start += more
    if in_parts and start.startswith(_NPY_MAGIC):
        return Decoder(_ranges(source, len(start), 0) or start + source.read(), NPY_PICTURE)
    format = format_of_content(start)
    if format == TIFF and (
        found := _ranges(source, len(start), 0 if in_parts else ranges.LARGE_FILE)
    ):
        return Decoder(found, format)
    if type(source) is BufferedReader and isinstance(source.raw, FileIO) and source.seekable():
        place = source.tell() - len(start)
        source.seek(0, os.SEEK_END)  # which empties its buffer, so that the file is copied once
        source.raw.seek(place)
        return Decoder(source.raw.readall(), format)
    return Decoder(start + source.read(), format)
