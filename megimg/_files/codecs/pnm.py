"""PBM, PGM and PPM: a line of text, then bare samples. Pillow would cut 16-bit colour to 8."""

import math
import re
from collections.abc import Sequence

import numpy as np

from .. import depth
from ..encoding import Encoding
from ..errors import CutShortError, Notify
from ..metadata import Metadata, as_comments, comments_of
from ..picture import Picture, Pixels
from . import base

_COMMENT = rb"#[^\r\n]*+"
_SPACE = b" \t\n\r\f\v"
_NUMBER = re.compile(rb"(?:\s|%b)*+(\d{1,10})(?:%b)?\s" % (_COMMENT, _COMMENT))


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        is_binary, kind = divmod(int(data[1:2]) - 1, 3)
        self._is_text, self._is_bitmap = not is_binary, kind == 0
        numbers, position = [], 2
        for _ in range(2 if self._is_bitmap else 3):
            match = _NUMBER.match(data, position)
            if match is None:
                raise ValueError("its header lacks a number")
            numbers.append(int(match[1]))
            position = match.end()
        width, height, self._white = [*numbers, 1][:3]
        if not 0 < self._white < 2**16:
            raise ValueError(f"its largest value is given as {self._white}")
        self._samples = memoryview(data)[position:]
        channels = 3 if kind == 2 else 1
        lines = [comment[1:].strip() for comment in re.findall(_COMMENT, data[:position])]
        counts = self._white if 255 < self._white < 2**16 - 1 else None
        metadata = Metadata(text=as_comments([b"\n".join(lines)]), full_scale=counts)
        self.first = base.Header(height, width, channels, metadata, self._white.bit_length())

    def pixels(self, index: int, notify: Notify) -> Pixels:
        values = self._stored()
        if self.first.metadata.full_scale:
            return values
        return depth.filled(1 - values if self._is_bitmap else values, self._white)

    def indices(self, index: int) -> Pixels:
        return self._stored() if self.first.channels == 1 else super().indices(index)

    def _stored(self) -> Pixels:
        header = self.first
        shape = (header.height, header.width, header.channels)
        if self._is_text:
            text = re.sub(_COMMENT, b"", self._samples)
            text = text[: junk.start() if (junk := re.search(rb"[^\d\s]", text)) else None]
            if self._is_bitmap:
                digits = np.frombuffer(text.translate(None, _SPACE), np.uint8) - ord("0")
                values = _shaped(digits, shape)
            else:
                values = _shaped(np.fromstring(text.strip(), np.int64, sep=" "), shape)
        elif self._is_bitmap:
            rows = _shaped(np.frombuffer(self._samples, np.uint8), (shape[0], -(-shape[1] // 8)))
            values = np.unpackbits(rows, axis=1, count=header.width)[..., None]
        else:
            stored = header.dtype.newbyteorder(">")
            count = len(self._samples) // stored.itemsize
            values = _shaped(np.frombuffer(self._samples, stored, count), shape)
        if values.max() > self._white:
            raise ValueError(f"it has values above its stated largest, {self._white}")
        return values.astype(header.dtype)


def _shaped(values: Pixels, shape: tuple[int, ...]) -> Pixels:
    if values.size < math.prod(shape):
        raise CutShortError
    return values[: math.prod(shape)].reshape(shape)


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    [picture] = frames
    pixels = picture.pixels
    height, width, _ = pixels.shape
    lines = (line for text in comments_of(picture.metadata) for line in text.splitlines())
    start = b"".join(b"# %b\n" % line for line in lines) + b"%d %d\n" % (width, height)
    if pixels.dtype == bool:
        return b"P4\n" + start + np.packbits(~pixels[..., 0], axis=1).tobytes()
    white = picture.metadata.full_scale or np.iinfo(pixels.dtype).max
    start = b"P%d\n%b%d\n" % (5 if picture.is_grey else 6, start, white)
    return start + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()
