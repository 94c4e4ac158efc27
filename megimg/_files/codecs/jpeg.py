"""JPEG. The extra pictures that phones embed are passed over."""

from collections.abc import Sequence
from dataclasses import replace

from PIL.JpegImagePlugin import JpegImageFile

from .. import exif
from ..errors import CutShortError, Notify
from ..picture import Picture
from .pillow import Still, open_with, options_for, saved

# From here up, halving the resolution of colour would cost more than quantization does.
_FULL_CHROMA_QUALITY = 90
_LONGEST_EXIF, _LONGEST_XMP = 65533, 65504
_START_OF_SCAN = 0xDA
# All application segments but Adobe's, which says how colours are stored.
_METADATA_MARKERS = frozenset(range(0xE0, 0xF0)) - {0xEE}


class Reader(Still):
    def __init__(self, data: bytes) -> None:
        try:
            image = open_with(JpegImageFile, data)
        except CutShortError:
            raise
        except Exception:  # Pillow gives up on a whole file over one malformed segment.
            image = open_with(JpegImageFile, _without_bad_segments(data))
        super().__init__(image)
        if image.info.get("jfif_unit") not in (1, 2):  # Pillow makes up 72 where EXIF has none.
            metadata = self.first.metadata
            dpi = exif.dpi_of(metadata.exif)
            self.first = replace(self.first, metadata=replace(metadata, dpi=dpi))


def _without_bad_segments(data: bytes) -> bytes:
    """The file with only those metadata segments that Pillow can parse."""
    segments, position = [], 2
    while data[position] == 0xFF and data[position + 1] != _START_OF_SCAN:
        end = position + 2 + int.from_bytes(data[position + 2 : position + 4])
        segments.append(data[position:end])
        position = end
    tables = b"".join(segment for segment in segments if segment[1] not in _METADATA_MARKERS)
    kept = [data[:2]]
    for segment in segments:
        if segment[1] in _METADATA_MARKERS:
            try:
                open_with(JpegImageFile, data[:2] + segment + tables + data[position:][:64])
            except Exception:
                continue
            kept.append(segment)
    return b"".join([*kept, tables, data[position:]])


def encode(frames: Sequence[Picture], quality: int, notify: Notify) -> bytes:
    [picture] = frames
    metadata = picture.metadata
    if len(metadata.exif or b"") > _LONGEST_EXIF:
        notify("its EXIF data is too long for JPEG and was left out")
        metadata = replace(metadata, exif=exif.only_orientation(metadata.exif))
    if len(metadata.xmp or b"") > _LONGEST_XMP:
        notify("its XMP data is too long for JPEG and was left out")
        metadata = replace(metadata, xmp=None)
    options = options_for(metadata)
    if not picture.is_grey:
        options["subsampling"] = "4:4:4" if quality >= _FULL_CHROMA_QUALITY else "4:2:0"
    return saved(picture.pixels, JpegImageFile, quality=quality, **options)
