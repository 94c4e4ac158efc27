"""Between a PNG's samples and its compressed data: libdeflate, and kernels for the row filters."""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import imagecodecs
import numpy as np

from ..._runtime.isa import kernels
from ..._runtime.threads import get_num_threads
from ..errors import CutShortError
from ..picture import Pixels

# The first row and column of each pass of an interlaced picture, and its steps down and across.
_PASSES = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
_PASSES += [(1, 0, 2, 1)]
_EFFORT, _LEVELS = 5, (1, 2, 3, 5, 6, 7, 9, 10, 12)
# They take any buffer, though their annotations do not say so.
_inflate: Any = imagecodecs.deflate_decode
_deflate: Any = imagecodecs.deflate_encode
_MOST_EXPANSION = 1032  # of deflate


class Raster(NamedTuple):
    height: int
    width: int
    samples: int
    bits: int

    @property
    def row_bytes(self) -> int:
        return -(-self.width * self.samples * self.bits // 8)

    @property
    def filtered_bytes(self) -> int:
        return self.height * (1 + self.row_bytes)

    @property
    def pixel_bytes(self) -> int:
        """As the filters count them."""
        return max(self.samples * self.bits // 8, 1)

    def passes(self) -> Iterator[tuple["Raster", tuple[slice, slice]]]:
        """Each that holds pixels, with their places in the whole."""
        for top, left, down, across in _PASSES:
            rows, columns = range(top, self.height, down), range(left, self.width, across)
            if rows and columns:
                part = self._replace(height=len(rows), width=len(columns))
                yield part, (slice(top, None, down), slice(left, None, across))


def decoded(data: bytes | memoryview, raster: Raster, is_interlaced: bool) -> Pixels:
    """The stored samples, in uint8 or uint16."""
    if not is_interlaced:
        return _samples(_inflated(data, raster.filtered_bytes), raster)
    passes = list(raster.passes())
    rows = _inflated(data, sum(part.filtered_bytes for part, _ in passes))
    pixels = np.empty(raster[:3], np.uint16 if raster.bits == 16 else np.uint8)
    for part, places in passes:
        pixels[places] = _samples(rows[: part.filtered_bytes], part)
        rows = rows[part.filtered_bytes :]
    return pixels


def check_whole(data: bytes | memoryview, raster: Raster, is_interlaced: bool) -> None:
    """Raise `CutShortError` if rows are missing, without holding them."""
    parts = [part for part, _ in raster.passes()] if is_interlaced else [raster]
    stream, needed = zlib.decompressobj(), sum(part.filtered_bytes for part in parts)
    while needed > 0 and (rows := stream.decompress(data, 1 << 20)):
        needed, data = needed - len(rows), stream.unconsumed_tail
    if needed > 0:
        raise CutShortError


def _inflated(data: bytes | memoryview, size: int) -> Pixels:
    if size > _MOST_EXPANSION * len(data):
        raise CutShortError
    rows = np.empty(size, np.uint8)
    try:
        found = len(_inflate(data, out=rows.data))
    except imagecodecs.DeflateError:  # It takes no stream that lacks its end, or has more rows.
        start = zlib.decompressobj().decompress(data, size)
        rows[: (found := len(start))] = np.frombuffer(start, np.uint8)
    if found < size:
        raise CutShortError
    return rows


def _samples(rows: Pixels, raster: Raster) -> Pixels:
    """They lie in the memory of `rows`, if they have whole bytes."""
    height, width, samples, bits = raster
    kernels.png_rows.unfilter_rows(rows, height, raster.pixel_bytes)
    stored = rows[: len(rows) - height]
    if bits == 8:
        return stored.reshape(height, width, samples)
    if bits == 16:
        values = stored.view(np.uint16)
        return (values.byteswap(inplace=True) if np.little_endian else values).reshape(raster[:3])
    if bits == 1:
        return np.unpackbits(stored.reshape(height, -1), axis=1, count=width)[..., None]
    unpacked: Pixels = np.arange(256, dtype=np.uint8)[:, None] >> _shifts(bits) & (2**bits - 1)
    return unpacked.take(stored, axis=0).reshape(height, -1, 1)[:, :width].copy()


def _shifts(bits: int) -> Pixels:
    """Of the samples in a byte, from the first."""
    return np.arange(0, 8, bits, dtype=np.uint8)[::-1]


def encoded(pixels: Pixels, bits: int, is_indexed: bool, effort: int | None) -> bytes:
    """Indices are not filtered, since near numbers need not have near colours."""
    height, width, samples = pixels.shape
    raster = Raster(height, width, samples, bits)
    rows = np.empty((raster.height, 1 + raster.row_bytes), np.uint8)
    if is_indexed:
        rows[...] = 0
        for place, shift in enumerate(_shifts(bits)):
            column = pixels[:, place :: 8 // bits, 0]
            rows[:, 1 : 1 + column.shape[1]] |= column << shift
    else:
        stored = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">"))
        how = raster.height, raster.pixel_bytes, get_num_threads()
        kernels.png_rows.filter_rows(stored, rows, *how)
    return bytes(_deflate(rows.reshape(-1).data, _LEVELS[(effort or _EFFORT) - 1]))
