"""Windows bitmaps."""

import struct
from collections.abc import Sequence
from dataclasses import replace

from PIL.BmpImagePlugin import BmpImageFile

from ..errors import Notify
from ..picture import Picture
from .pillow import Still, open_with, options_for, saved

_FILE_HEADER_BYTES, _CORE_HEADER_BYTES, _V5_HEADER_BYTES = 14, 12, 124


class Reader(Still):
    def __init__(self, data: bytes) -> None:
        super().__init__(open_with(BmpImageFile, data))
        header = memoryview(data)[_FILE_HEADER_BYTES:]
        [length] = struct.unpack_from("<I", header)
        [pixel_bits] = struct.unpack_from("<H", header, 10 if length == _CORE_HEADER_BYTES else 14)
        metadata = self.first.metadata
        if length >= _V5_HEADER_BYTES and bytes(header[56:60]) == b"DEBM":  # Pillow does not look.
            start, size = struct.unpack_from("<2I", header, 112)
            metadata = replace(metadata, icc_profile=bytes(header[start : start + size]) or None)
        bits = 5 if pixel_bits == 16 else min(pixel_bits, 8)
        self.first = replace(self.first, metadata=metadata, bits=bits)


def encode(frames: Sequence[Picture], quality: int, notify: Notify) -> bytes:
    [picture] = frames
    return saved(picture.pixels, BmpImageFile, **{"dpi": (0, 0), **options_for(picture.metadata)})
