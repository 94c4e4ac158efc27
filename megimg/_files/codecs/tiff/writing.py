"""Writing a TIFF."""

from collections.abc import Sequence
from io import BytesIO

import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from ...encoding import Encoding
from ...errors import Notify
from ...picture import Picture
from . import tags

_LARGEST_CLASSIC_FILE = 2**32 - 2**27
_EXTRAS = {"A": EXTRASAMPLE.UNASSALPHA, "X": EXTRASAMPLE.UNSPECIFIED}


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    is_big = sum(frame.pixels.nbytes for frame in frames) > _LARGEST_CLASSIC_FILE
    stream = BytesIO()
    with tifffile.TiffWriter(stream, bigtiff=is_big, byteorder="<") as writer:
        for frame in frames:
            _write_page(writer, frame)
    if not any(frame.metadata.exif for frame in frames):
        return stream.getvalue()

    data = bytearray(stream.getbuffer())
    stream.seek(0)
    for page, frame in zip(tifffile.TiffFile(stream).pages, frames, strict=True):
        tags.add_directories(data, page.offset, frame.metadata.exif, is_big)
    return bytes(data)


def _write_page(writer: tifffile.TiffWriter, picture: Picture) -> None:
    pixels, metadata, channels = picture.pixels, picture.metadata, picture.channels
    writer.write(
        pixels if len(channels) > 1 else pixels[..., 0],
        photometric=PHOTOMETRIC.RGB if channels.startswith("RGB") else PHOTOMETRIC.MINISBLACK,
        planarconfig="contig" if len(channels) > 1 else None,
        extrasamples=[_EXTRAS[name] for name in channels if name in _EXTRAS] or None,
        compression=COMPRESSION.ADOBE_DEFLATE,
        predictor=pixels.dtype.kind in "iu" and pixels.itemsize <= 2,
        iccprofile=metadata.icc_profile,
        resolution=metadata.dpi and metadata.dpi[::-1],
        extratags=tags.extra_tags(metadata),
        software=False,
        metadata=None,
    )
