"""Windows bitmaps: by Pillow, or by imagecodecs if bit masks say where the colours lie.

Plain 24-bit rows need neither.
"""

import struct
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from ..._ops.functions import cvt_color
from .. import icc
from ..encoding import Encoding
from ..errors import CutShortError, Notify
from ..metadata import Metadata, as_dpi
from ..picture import Picture, Pixels
from . import base
from .pillow import Still, open_with, options_for, saved

_FILE_HEADER, _CORE_HEADER, _V3_HEADER, _V4_HEADER, _V5_HEADER = 14, 12, 56, 108, 124  # bytes
_UNCOMPRESSED, _MASKS, _ALPHA_MASKS = 0, 3, 6


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        header = data[_FILE_HEADER : _FILE_HEADER + _V5_HEADER].ljust(_V5_HEADER, b"\0")
        length, width, height, _, bits, coding = struct.unpack_from("<I2i2HI", header)
        masks = struct.unpack_from("<4I", header, 40)
        if length == _CORE_HEADER:
            (width, height, _, bits), coding = struct.unpack_from("<4H", header, 4), _UNCOMPRESSED
        if coding in (_UNCOMPRESSED, _MASKS, _ALPHA_MASKS):
            data = _with_last_padding(data, abs(height), width * bits)

        self._still = None
        self._rows: Pixels | None = None
        if coding == _UNCOMPRESSED and bits == 24 and width > 0 and height:
            start, pitch = int.from_bytes(data[10:14], "little"), -(-3 * width // 4) * 4
            rows = np.ndarray((abs(height), width, 3), np.uint8, data, start, (pitch, 3, 1))
            self._rows = rows[::-1] if height > 0 else rows
        if coding in (_MASKS, _ALPHA_MASKS) and bits in (16, 32) and any(masks[:3]):
            self._data = data[:30] + _MASKS.to_bytes(4, "little") + data[34:]
            has_alpha = masks[3] != 0 and (length >= _V3_HEADER or coding == _ALPHA_MASKS)
            across, down = (dots * 0.0254 for dots in struct.unpack_from("<2i", header, 24))
            metadata = Metadata(dpi=as_dpi(down, across))
            self.first = base.Header(abs(height), width, 3 + has_alpha, metadata)
        else:
            self._still = Still(open_with(BmpImageFile, data))
            self.first = self._still.first
        metadata = replace(self.first.metadata, icc_profile=_profile(data, header, length))
        self.first = replace(self.first, metadata=metadata, bits=5 if bits == 16 else min(bits, 8))

    def pixels(self, index: int, notify: Notify) -> Pixels:
        if self._rows is not None:
            return cvt_color(self._rows, "BGR2RGB")
        if self._still:
            return self._still.pixels(index, notify)
        import imagecodecs

        return imagecodecs.bmp_decode(self._data)[..., : self.first.channels]

    def indices(self, index: int) -> Pixels:
        return self._still.indices(index) if self._still else super().indices(index)


def _with_last_padding(data: bytes, rows: int, row_bits: int) -> bytes:
    """Rows are padded to four bytes, but some programs stop at the last pixel."""
    end = int.from_bytes(data[10:14], "little") + rows * -(-row_bits // 32) * 4
    if len(data) < end - (-row_bits % 32) // 8:
        raise CutShortError
    return data.ljust(end, b"\0")


def _profile(data: bytes, header: bytes, length: int) -> bytes | None:
    if length >= _V5_HEADER and header[56:60] == b"DEBM":
        start, size = struct.unpack_from("<2I", header, 112)
        return data[_FILE_HEADER + start : _FILE_HEADER + start + size] or None
    if length < _V4_HEADER or any(header[56:60]):
        return None
    # Calibrated RGB: the primaries in XYZ, and a gamma for each.
    corners = list(struct.iter_unpack("<3i", header[60:96]))
    primaries = [part / sum(corner) for corner in corners if sum(corner) for part in corner[:2]]
    return icc.for_primaries(icc.D65, primaries, int.from_bytes(header[100:104], "little") / 65536)


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    [picture] = frames
    return saved(picture.pixels, BmpImageFile, **{"dpi": (0, 0), **options_for(picture.metadata)})
