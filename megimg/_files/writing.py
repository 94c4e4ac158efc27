"""`write`: from an array to a path or a file object."""

import os
from io import TextIOBase
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from .._arrays import checks
from .._arrays.quantized import Quantized
from .._arrays.view import Array, as_view
from .._options import LayoutName
from .atomic import write_atomically
from .colours import Colour, ColourLike, as_background
from .decode import metadata_of, picture_of
from .encode import encode
from .errors import Notify, file_errors, name_of, warn_of
from .formats import FORMAT_NAMES, USUAL_SUFFIXES, Format, format_named, format_of_path
from .metadata import Metadata
from .picture import Picture, Pixels

Target = str | os.PathLike[str] | IO[bytes]


def write(
    target: Target,
    image: ArrayLike,
    *,
    format: str | None = None,
    quality: int | None = None,
    metadata: Metadata | None = None,
    background: ColourLike = "white",
    layout: LayoutName | None = None,
) -> None:
    """Write a JPEG, PNG or WebP file. An existing one is replaced, atomically.

    Parameters
    ----------
    target : path or binary file object
    image : array_like
        One image: grey, grey and alpha, RGB or RGBA; uint8, uint16, bool, or floats from 0 to 1.
    format : {"jpeg", "png", "webp"}, optional
        By default, what the target's suffix says.
    quality : int, optional
        From 1 to 100, for JPEG and WebP; 85 by default.
    metadata : Metadata, optional
        The colour profile, EXIF and DPI to store, as `read` returns them.
    background : colour
        What shows through transparent pixels in a format without alpha.
    layout
        As for every operator; see docs/conventions.md.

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
    quality = None if quality is None else checks.integer("quality", quality, 1, 100)
    backdrop = as_background(background)
    if not isinstance(metadata, Metadata | None):
        raise TypeError(checks.wrong("metadata", "a Metadata, as read returns", metadata))

    notices: list[str] = []
    # Only Pillow knows whether its values are palette indices, or inks.
    if isinstance(image, Image.Image) and image.mode not in ("I", "F"):
        image.load()
        picture = picture_of(image, metadata or metadata_of(image), notices.append)
    else:
        picture = Picture(as_pixels(image, layout), metadata or Metadata())
    write_picture(
        target, picture, chosen_format, notices.append, quality=quality, background=backdrop
    )
    warn_of(notices, target)


def write_picture(
    target: Target,
    picture: Picture,
    format: Format,
    notify: Notify,
    *,
    quality: int | None,
    background: Colour,
    overwrite: bool = True,
) -> None:
    """Encode a picture and put it in place."""
    with file_errors("write", target):
        data = encode(picture, format, quality=quality, background=background, notify=notify)
        if isinstance(target, str | os.PathLike):
            write_atomically(Path(target), data, overwrite=overwrite)
        else:
            target.write(data)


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


def as_pixels(image: ArrayLike, layout: LayoutName | None) -> Pixels:
    """One image as a picture file holds it. Values that would be clipped are refused."""
    if isinstance(image, Quantized):
        raise TypeError("image must not be a Quantized: write its .to_float() or its .data")
    view = as_view(image, layout)
    array, batch = view.array, view.layout.extents(view.array.shape)[0]
    if batch != 1:
        raise ValueError(f"image must be one image, got a batch of {batch}")
    if view.channels > 4:
        raise ValueError(f"image must have 1 to 4 channels, got {view.channels}")
    rows_first = np.moveaxis(array, (view.layout.y_axis, view.layout.x_axis), (0, 1))
    return _as_samples(rows_first.reshape(view.height, view.width, view.channels))


def _as_samples(array: Array) -> Pixels:
    if array.dtype.name in ("uint8", "uint16"):
        return array.astype(array.dtype.name, copy=False)  # In this machine's byte order.
    if array.dtype.name not in ("bool", "float16", "bfloat16", "float32", "float64"):
        raise TypeError(f"image must be uint8, uint16, bool or floating-point, got {array.dtype}")
    values = array.astype(np.float32)
    levels: Array = np.floor(values * 255 + 0.5)
    if not (levels.min() >= 0 and levels.max() <= 255):
        raise ValueError(
            f"image of floats must hold values from 0 to 1, got {values.min():g} to "
            f"{values.max():g}; scale or clip it first"
        )
    return levels.astype(np.uint8)
