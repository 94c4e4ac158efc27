"""Writing a TIFF."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, FILETYPE, PHOTOMETRIC, RESUNIT

from ...encoding import Encoding
from ...errors import Notify
from ...metadata import LARGEST_DPI, Metadata
from ...picture import Picture
from ...tags.measures import Pair, resolution_after
from . import stacks, tags
from .samples import threads_for

_LARGEST_CLASSIC_FILE = 2**32 - 2**27
_EXTRAS = {"A": EXTRASAMPLE.UNASSALPHA, "X": EXTRASAMPLE.UNSPECIFIED}


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    is_big = sum(frame.pixels.nbytes for frame in frames) > _LARGEST_CLASSIC_FILE
    has_resolution = _resolution(frames[0].metadata, is_described=True)[0] is not None
    description, stream = stacks.description_of(frames, has_resolution, notify), BytesIO()
    with tifffile.TiffWriter(stream, bigtiff=is_big, byteorder="<") as writer:
        for frame in frames:
            options = _page_options(frame, description is not None, notify)
            if description and frame is frames[0]:
                options["description"] = description.text
                options["extratags"] += description.tags
            threads = threads_for(frame.pixels.nbytes)
            writer.write(**options, software=False, metadata=None, maxworkers=threads)
            if frame.mask is not None:
                writer.write(
                    ~frame.mask[..., 0],
                    photometric=PHOTOMETRIC.MASK,
                    subfiletype=FILETYPE.MASK,
                    compression=COMPRESSION.ADOBE_DEFLATE,
                    software=False,
                    metadata=None,
                )
    if not any(frame.metadata.exif for frame in frames):
        return stream.getvalue()

    data = bytearray(stream.getbuffer())
    stream.seek(0)
    pages = [page for page in tifffile.TiffFile(stream).pages if not page.aspage().is_mask]
    for page, frame in zip(pages, frames, strict=True):
        tags.add_directories(data, page.offset, frame.metadata.exif, is_big)
    return bytes(data)


def _page_options(picture: Picture, is_described: bool, notify: Notify) -> dict[str, Any]:
    pixels, metadata, channels = picture.pixels, picture.metadata, picture.channels
    resolution, unit = _resolution(metadata, is_described)
    options: dict[str, Any] = {
        "data": pixels[..., 0],
        "photometric": PHOTOMETRIC.RGB if channels.startswith("RGB") else PHOTOMETRIC.MINISBLACK,
        "extrasamples": [_EXTRAS[name] for name in channels if name in _EXTRAS] or None,
        "iccprofile": metadata.icc_profile,
        "resolution": resolution and resolution[::-1],
        "resolutionunit": unit,
        "extratags": tags.extra_tags(metadata, notify),
    }
    stack = metadata._measures and metadata._measures.stack
    if len(channels) > 1 and is_described and stack and stack.is_planar:
        options |= {"data": np.moveaxis(pixels, 2, 0), "planarconfig": "separate"}
    elif len(channels) > 1:
        options |= {"data": pixels, "planarconfig": "contig"}
    if metadata._colormap:
        options |= {"photometric": PHOTOMETRIC.PALETTE, "colormap": picture.colormap}
    elif metadata.white_is_zero:
        options["photometric"] = PHOTOMETRIC.MINISWHITE
    if metadata.full_scale and (bits := metadata.full_scale.bit_length()) < 16:
        return options | {"bitspersample": bits}  # which tifffile cannot compress
    predicts = pixels.dtype.kind in "iu" and pixels.itemsize <= 2 and not metadata._colormap
    return options | {"compression": COMPRESSION.ADOBE_DEFLATE, "predictor": predicts}


def _resolution(metadata: Metadata, is_described: bool) -> tuple[Pair | None, RESUNIT | None]:
    """In the unit that it came in, which ImageJ's description may refer to."""
    measures, dpi = metadata._measures, metadata.dpi
    if not (dpi or is_described or not measures):
        dpi = stacks.dpi_of(metadata)
    if dpi and max(dpi) <= LARGEST_DPI:
        if measures and measures.in_centimetres:
            return (dpi[0] / 2.54, dpi[1] / 2.54), RESUNIT.CENTIMETER
        return dpi, RESUNIT.INCH
    if measures and measures.resolution:
        resolution = resolution_after(measures.resolution, measures.change.matrix)
        if resolution and max(resolution) <= LARGEST_DPI:
            return resolution, RESUNIT.NONE
    return None, None
