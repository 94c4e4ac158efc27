"""Pictures whose values are numbers first: counts, classes, and data with missing samples.

Their metadata says how they are shown. A TIFF can say the same; other formats get what is shown.
"""

from dataclasses import replace

import numpy as np

from .._arrays.dtypes import full_scale
from .._arrays.missing import held
from . import depth
from .errors import Notify
from .formats import Format
from .picture import Picture, Pixels

_MOST_OVERSHOOT = 1.5  # of a filter, as a share of white
_LARGEST_STEP = 32  # between neighbouring colours of a table that shows a quantity


def colours_of(colormap: Pixels) -> Pixels:
    """A row of RGB for each index. A TIFF has 16 bits, though some writers fill only the low 8."""
    return (colormap.T >> 8 if colormap.max() > 255 else colormap.T).astype(np.uint8)


def is_ramp(colormap: Pixels) -> bool:
    """Whether near numbers have near colours, so that they may be blended."""
    # ImageJ's "HiLo" and the like mark the two ends.
    return bool(abs(np.diff(colours_of(colormap)[1:-1].astype(int), axis=0)).max() <= _LARGEST_STEP)


def has_classes(picture: Picture) -> bool:
    return bool(picture.metadata._colormap) and not is_ramp(picture.colormap)


def consistent(picture: Picture, notify: Notify) -> Picture:
    """Without what the metadata says that cannot be true of these pixels."""
    pixels, metadata = picture.pixels, picture.metadata
    if metadata._colormap and not (
        pixels.shape[2] == 1
        and pixels.dtype.kind == "u"
        and len(picture.colormap.T) == 256**pixels.itemsize
    ):
        notify("its colour table was left out, as it does not fit these values")
        metadata = replace(metadata, _colormap=None)
    if metadata.white_is_zero and not picture.channels.startswith("L"):
        metadata = replace(metadata, white_is_zero=False)
    if metadata.full_scale and (pixels.dtype != np.uint16 or picture.has_alpha):
        metadata = replace(metadata, full_scale=None)
    return replace(picture, metadata=metadata)


def storable(picture: Picture, format: Format, notify: Notify) -> Picture:
    """As the format can hold it, but for its depth and any mask."""
    picture = consistent(picture, notify)
    if format.holds_any_samples:
        picture = with_one_marking(picture, notify)
    pixels, metadata = picture.pixels, picture.metadata
    most = 1 if format.holds_counts else _MOST_OVERSHOOT
    shown = True if picture.mask is None else ~picture.mask
    if (white := metadata.full_scale) and pixels.max(where=shown, initial=0) > most * white:
        notify(f"its values exceed their full scale of {white}, so they were taken as 16-bit")
        picture = replace(picture, metadata=replace(metadata, full_scale=None))
    if format.holds_any_samples:
        return picture
    if metadata._colormap:
        is_indexed = format.label == "PNG" and pixels.dtype == np.uint8 and picture.mask is None
        if is_indexed and metadata.delays is None:
            return Picture(pixels, replace(metadata, _colormap=None), colours_of(picture.colormap))
        return in_colours(picture)
    if pixels.dtype != np.uint8 and not format.holds(pixels.dtype):
        return picture  # It is scaled to 8 bits in one step.
    return (
        picture if format.holds_counts and not metadata.white_is_zero else upright(picture, notify)
    )


def with_one_marking(picture: Picture, notify: Notify) -> Picture:
    """A TIFF has a no-data value, or one mask for all its bands."""
    pixels, mask, metadata = picture.pixels, picture.mask, picture.metadata
    if mask is None:
        return picture
    nodata = held(metadata.nodata, pixels.dtype)
    if nodata is None and (mask != mask[..., :1]).any():
        nodata = held(np.nan, pixels.dtype)
        if nodata is None:
            notify("its bands had different masks, so a pixel is now missing if any band was")
            return replace(picture, mask=np.asarray(mask.any(axis=2, keepdims=True)))
    if nodata is None:
        return picture
    filled = np.where(mask, pixels.dtype.type(nodata), pixels)
    return Picture(filled, replace(metadata, nodata=nodata))


def in_colours(picture: Picture) -> Picture:
    """Indices as the colours of their table. No colour stands for a no-data index."""
    if not picture.metadata._colormap:
        return picture
    colours = colours_of(picture.colormap).take(picture.pixels[..., 0], axis=0)
    metadata = replace(picture.metadata, _colormap=None, nodata=None)
    return Picture(colours, metadata, mask=picture.missing)


def upright(picture: Picture, notify: Notify) -> Picture:
    """Counts as a picture, whose black is 0 and whose white is the dtype's full scale."""
    pixels, metadata = picture.pixels, picture.metadata
    white, is_inverted = metadata.full_scale, metadata.white_is_zero
    if not (white or is_inverted):
        return picture
    if white:
        notify(f"its {white.bit_length()}-bit values were scaled to fill 16 bits")
        pixels = depth.filled(pixels, white)
    if is_inverted:
        notify("its values were inverted, as 0 stood for white")
        pixels = depth.inverted(pixels)
    metadata = replace(metadata, full_scale=None, white_is_zero=False, nodata=None)
    return Picture(pixels, metadata, mask=picture.missing)


def with_mask_as_alpha(picture: Picture) -> Picture:
    """For uint8 and uint16 without bands. A pixel is clear if all its channels are missing."""
    if picture.mask is None:
        return picture
    pixels, shown = picture.pixels, ~picture.mask.all(axis=2)
    if not picture.has_alpha:
        pixels = np.dstack([pixels, np.full_like(pixels[..., 0], full_scale(pixels.dtype))])
    pixels = np.dstack([pixels[..., :-1], pixels[..., -1] * shown])
    return Picture(pixels, replace(picture.metadata, multiband=False))
