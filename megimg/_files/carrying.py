"""What an array carries from `read`, through the operators, to `write`: a mask and a trace."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._arrays.images import Array
from .._arrays.spec import Size
from .._arrays.traces import Trace, trace_of, traced
from . import numbers
from .errors import Notify
from .metadata import Metadata, changed, has_true_dpi
from .picture import Picture
from .tags import gdal


def as_read(image: Array, frames: Sequence[Picture], is_tiff: bool) -> Array:
    """The frames' pixels, with what the operators must know of them."""
    first, metadata = frames[0], frames[0].metadata
    size = first.pixels.shape[0], first.pixels.shape[1]
    has_classes = numbers.has_classes(first)
    is_measured = metadata._measures or (is_tiff and has_true_dpi(metadata))
    if is_measured or has_classes or first.nodata is not None:
        image = traced(image, Trace(size, metadata.dpi, size, np.eye(3), first.nodata, has_classes))
    if all(frame.mask is None for frame in frames):
        return image
    from .._arrays.masked import masked

    masks = [np.broadcast_to(False if f.mask is None else f.mask, f.pixels.shape) for f in frames]
    return masked(image, np.stack(masks).reshape(image.shape))


def with_checksum(metadata: Metadata, image: Array) -> Metadata:
    """Statistics hold only for these very values, which the caller may go on to change."""
    if not ((measures := metadata._measures) and gdal.has_statistics(measures.gdal)):
        return metadata
    return replace(metadata, _measures=measures._replace(checksum=_checksum(image)))


def for_writing(metadata: Metadata, image: object, size: Size, notify: Notify) -> Metadata:
    """The metadata of the array that `read` gave, for the `image` that has been made of it."""
    trace = trace_of(image)
    if trace is not None and trace.original == metadata._size:
        own = metadata.dpi if metadata.dpi != trace.dpi else None  # One that the caller has set.
        metadata = replace(metadata, dpi=None) if own else metadata
        metadata = changed(metadata, trace.matrix_for(size), size, trace.units, notify)
        metadata = replace(metadata, dpi=own or metadata.dpi)
    # Without it the result would show false values.
    if trace and trace.nodata is not None and (metadata.nodata is None or trace.has_new_nodata):
        metadata = replace(metadata, nodata=trace.nodata)
    measures = metadata._measures
    if measures and measures.checksum is not None and measures.checksum != _checksum(image):
        change = measures.change._replace(has_new_values=True)
        metadata = replace(metadata, _measures=measures._replace(change=change))
    return metadata


def _checksum(image: object) -> int:
    return zlib.crc32(np.ascontiguousarray(image).data)
