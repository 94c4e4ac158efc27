"""Labels and their palette, as a file holds them."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._arrays.points import as_rectangular
from .formats import PNG, TIFF, Format
from .picture import Picture


def with_palette(frames: list[Picture], palette: ArrayLike, format: Format) -> list[Picture]:
    """The frames' values become its indices."""
    if format not in (PNG, TIFF):
        raise ValueError(f"palette needs PNG or TIFF, which keep the labels, got {format.label}")
    colours = as_rectangular("palette", palette)
    if colours.ndim == 1 and colours.size % 3 == 0:  # as Pillow has it
        colours = colours.reshape(-1, 3)
    widths = (3, 4) if format == PNG else (3,)
    if colours.ndim != 2 or colours.shape[1] not in widths or not 0 < len(colours) <= 256:
        wanted = "RGB or RGBA" if format == PNG else "RGB"
        raise ValueError(f"palette must be 1 to 256 rows of {wanted}, got shape {colours.shape}")
    if colours.dtype.kind not in "iu" or colours.min() < 0 or colours.max() > 255:
        raise ValueError("palette must hold whole numbers from 0 to 255")
    if len(frames) > 1 and format == PNG:
        raise ValueError(f"a PNG with a palette holds one picture, got {len(frames)}: use TIFF")
    indexed = []
    for frame in frames:
        labels = frame.pixels
        if labels.shape[2] > 1 or labels.dtype.kind not in "iu" or frame.mask is not None:
            got = f"{labels.shape[2]} of {labels.dtype}" + ", masked" * (frame.mask is not None)
            raise ValueError(f"palette needs labels: one channel of integers, got {got}")
        if labels.min() < 0 or labels.max() >= len(colours):
            label = labels.min() if labels.min() < 0 else labels.max()
            raise ValueError(f"palette has {len(colours)} colours, and none for the label {label}")
        picture = Picture(labels.astype(np.uint8), frame.metadata, colours.astype(np.uint8))
        indexed.append(with_colormap(picture) if format == TIFF else picture)
    return indexed


def with_colormap(picture: Picture) -> Picture:
    """A PNG's opaque palette as a TIFF's."""
    assert picture.palette is not None
    table = np.zeros((3, 256), "<u2")
    table[:, : len(picture.palette)] = picture.palette.T * np.uint16(257)
    return Picture(picture.pixels, replace(picture.metadata, _colormap=table.tobytes()))
