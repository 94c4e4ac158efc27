"""`read`: from a path, bytes or a file object to an array."""

import os
from io import BytesIO, TextIOBase
from typing import IO, Any, Literal, get_args, overload

from numpy.typing import NDArray

from .._arrays import checks
from . import convert
from .colours import ColourLike, as_background
from .decode import decode
from .errors import Notify, file_errors, warn_of
from .formats import SIGNATURE_BYTES, Format, format_of_content
from .metadata import Metadata
from .picture import Picture

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
Mode = Literal["L", "RGB", "RGBA", "index"]

MAX_PIXELS = 2**30


@overload
def read(
    source: Source,
    *,
    mode: Mode | None = ...,
    orient: bool = ...,
    background: ColourLike = ...,
    max_pixels: int = ...,
    with_metadata: Literal[False] = ...,
) -> NDArray[Any]: ...
@overload
def read(
    source: Source,
    *,
    mode: Mode | None = ...,
    orient: bool = ...,
    background: ColourLike = ...,
    max_pixels: int = ...,
    with_metadata: Literal[True],
) -> tuple[NDArray[Any], Metadata]: ...
@overload
def read(
    source: Source,
    *,
    mode: Mode | None = ...,
    orient: bool = ...,
    background: ColourLike = ...,
    max_pixels: int = ...,
    with_metadata: bool,
) -> NDArray[Any] | tuple[NDArray[Any], Metadata]: ...
def read(
    source: Source,
    *,
    mode: Mode | None = None,
    orient: bool = True,
    background: ColourLike = "white",
    max_pixels: int = MAX_PIXELS,
    with_metadata: bool = False,
) -> NDArray[Any] | tuple[NDArray[Any], Metadata]:
    """Read a JPEG, PNG or WebP file. Its content decides which, not its name.

    Parameters
    ----------
    source : path, bytes or binary file object
        A file object is read from where it stands to its end, and left open.
    mode : {None, "L", "RGB", "RGBA", "index"}
        None gives the file's own values and channels, with a palette expanded and CMYK as sRGB.
        "L", "RGB" and "RGBA" give 8-bit sRGB, through the file's colour profile. "index" gives
        a palette file's indices.
    orient : bool
        Turn the picture upright, as its EXIF orientation says.
    background : colour
        What shows through transparent pixels in the modes "L" and "RGB".
    max_pixels : int
        A larger picture is refused before it is decoded.
    with_metadata : bool
        Also return the `Metadata` that describes the returned pixels, for `write`.

    Returns
    -------
    ndarray, or (ndarray, Metadata)
        HW for one channel, otherwise HWC.

    Raises
    ------
    ImageFileError
        If the file is missing, cut short, damaged, too large or not an image.

    Warns
    -----
    ImageFileWarning
        If something in the file could not be returned, such as an animation's later frames.
    """
    mode = None if mode is None else checks.choice("mode", mode, get_args(Mode))
    backdrop = as_background(background)
    orient = checks.flag("orient", orient)
    with_metadata = checks.flag("with_metadata", with_metadata)
    max_pixels = checks.integer("max_pixels", max_pixels, high=2**64)

    notices: list[str] = []
    picture, _ = read_picture(
        source, notices.append, orient=orient, indices=mode == "index", max_pixels=max_pixels
    )
    if mode is not None and mode != "index":
        picture = convert.to_mode(picture, mode, backdrop, notices.append)
    warn_of(notices, source)

    pixels = picture.pixels
    image = pixels[..., 0] if pixels.shape[2] == 1 else pixels
    return (image, picture.metadata) if with_metadata else image


def read_picture(
    source: Source,
    notify: Notify,
    *,
    orient: bool = True,
    indices: bool = False,
    max_pixels: int = MAX_PIXELS,
) -> tuple[Picture, Format]:
    """A file's own pixels and metadata, and the format that they were stored in."""
    with file_errors("read", source):
        if isinstance(source, str | os.PathLike):
            with open(source, "rb") as file:
                data, format = _contents(file)
        elif isinstance(source, bytes | bytearray | memoryview):
            data, format = _contents(BytesIO(source))
        else:
            data, format = _contents(source)
        picture = decode(
            data, format, orient=orient, indices=indices, max_pixels=max_pixels, notify=notify
        )
    return picture, format


def _contents(file: IO[bytes]) -> tuple[bytes, Format]:
    """All of an image file. Anything else, however long, is refused after a few bytes."""
    if isinstance(file, TextIOBase) or not hasattr(file, "read"):
        raise TypeError(
            f"source must be a path, bytes or a binary file object, got {type(file).__name__}"
        )
    start = file.read(SIGNATURE_BYTES)
    format = format_of_content(start)
    return start + file.read(), format
