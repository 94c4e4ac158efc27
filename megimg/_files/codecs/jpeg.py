"""JPEG. The extra pictures that phones embed are passed over."""

import os
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from typing import IO

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from .. import exif
from ..errors import CutShortError, Notify
from ..picture import Picture, Pixels
from ..pillow_arrays import load_as_array
from .pillow import Still, open_with, options_for, save_to

# From here up, halving the resolution of colour would cost more than quantization does.
_FULL_CHROMA_QUALITY = 90
_LONGEST_EXIF, _LONGEST_XMP = 65533, 65504
_START_OF_SCAN, _END_OF_IMAGE = 0xDA, b"\xff\xd9"
_UNDECODED = (127, 128)  # The first in CMYK, which is stored inverted.
# All application segments but Adobe's, which says how colours are stored.
_METADATA_MARKERS = frozenset(range(0xE0, 0xF0)) - {0xEE}
# Sequential and progressive. A lossless JPEG has no frequencies to leave out.
_DCT_FRAME_MARKERS = frozenset({0xC0, 0xC1, 0xC2, 0xC9, 0xCA})


class _JpegFile(JpegImageFile):
    def _read_dpi_from_exif(self) -> None:
        """`Reader` does so itself, without decoding every tag."""


class Reader(Still):
    def __init__(self, data: bytes) -> None:
        try:
            image = open_with(_JpegFile, data)
        except CutShortError:
            raise
        except Exception:  # Pillow gives up on a whole file over one malformed segment.
            data = _without_bad_segments(data)
            image = open_with(_JpegFile, data)
        super().__init__(image)
        self._data, self._first_scan = data, image.fp.tell() if image.fp else 0
        if image.info.get("jfif_unit") not in (1, 2):  # Pillow makes up 72 where EXIF has none.
            metadata = self.first.metadata
            dpi = exif.dpi_of(metadata.exif)
            self.first = replace(self.first, metadata=replace(metadata, dpi=dpi))
        self._unloaded: Image.Image | None = image  # each can be decoded at one size only
        markers = {segment[1] for segment in _segments(data)[0]}
        if markers & _DCT_FRAME_MARKERS and not self.first.is_cmyk:  # inks do not average as light
            self.reductions = (8, 4, 2)

    def pixels(self, index: int, notify: Notify) -> Pixels:
        return self._whole(1)

    def reduced(self, factor: int) -> Pixels:
        pixels = self._whole(factor)
        # A last row or column that stands for a sliver must not count as a whole one.
        for lines, side in (pixels, self.first.height), (pixels.swapaxes(0, 1), self.first.width):
            if (share := side % factor / factor) and len(lines) > 1:
                lines[-1] = np.rint(share * lines[-1] + (1 - share) * lines[-2])
        return pixels

    def _whole(self, factor: int) -> Pixels:
        # A download that stopped leaves zeros, which decode as if they were data.
        if self._data.endswith(bytes(16)) and self._data.rfind(_END_OF_IMAGE) < self._first_scan:
            raise CutShortError
        image, self._unloaded = self._unloaded or open_with(_JpegFile, self._data), None
        pixels = _decoded(image, factor)
        if all(sample in _UNDECODED for sample in pixels[-1, -1].tolist()):
            self._check_whole(pixels, factor)
        return pixels

    def _check_whole(self, pixels: Pixels, factor: int) -> None:
        """libjpeg leaves grey what follows an early end marker, and Pillow does not tell.

        Bytes put in before that marker change the picture only if it still lacked some.
        """
        end = self._data.find(_END_OF_IMAGE, self._first_scan)
        padded = self._data[:end] + bytes(256) + self._data[end:]
        if not np.array_equal(_decoded(open_with(_JpegFile, padded), factor), pixels):
            raise CutShortError


def _decoded(image: Image.Image, factor: int) -> Pixels:
    if factor > 1:
        image.draft(None, (image.width // factor, image.height // factor))
    return load_as_array(image)


def _segments(data: bytes) -> tuple[list[bytes], int]:
    """Those before the first scan, or before any stray bytes, and where they end."""
    segments, position = [], 2
    while (
        position + 4 <= len(data)
        and data[position] == 0xFF
        and data[position + 1] != _START_OF_SCAN
    ):
        end = position + 2 + int.from_bytes(data[position + 2 : position + 4])
        segments.append(data[position:end])
        position = end
    return segments, position


def _without_bad_segments(data: bytes) -> bytes:
    """The file with only those metadata segments that Pillow can parse."""
    segments, position = _segments(data)
    tables = b"".join(segment for segment in segments if segment[1] not in _METADATA_MARKERS)
    kept = [data[:2]]
    for segment in segments:
        if segment[1] in _METADATA_MARKERS:
            try:
                open_with(_JpegFile, data[:2] + segment + tables + data[position:][:64])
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
    with _file_in_memory() as file:
        save_to(file, picture.pixels, JpegImageFile, quality=quality, **options)
        file.seek(0)
        return file.read()


def _file_in_memory() -> IO[bytes]:
    """Pillow lets other threads run while it encodes a JPEG only if the file has a descriptor."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("megimg"), "w+b")
    return BytesIO()
