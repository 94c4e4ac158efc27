"""A file that is read a range at a time: on a disk, or at a URL."""

import os
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from io import BufferedReader, FileIO, RawIOBase
from stat import S_ISREG
from threading import Lock
from typing import IO, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from .._arrays.images import Array
from .errors import CutShortError
from .urls import Url

_BLOCK, _LONGEST_READ = 1 << 16, 1 << 22
LARGE_FILE = 1 << 22
"""The bytes from which a TIFF or a .npy file is not read whole."""


def as_blocks(*columns: ArrayLike) -> Array:
    """A table for `fill_blocks`, from columns that broadcast."""
    return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.int64).reshape(-1, 6).copy()


class Ranges(ABC):
    """It is sliced as bytes are. Several threads may read it at once."""

    size: int
    worth_skipping = 1 << 13
    """A gap shorter than this is better read than left out."""

    @abstractmethod
    def fill(self, buffer: memoryview, offset: int) -> None:
        """Raises `CutShortError` if the file ends first."""

    def fill_blocks(self, rows: Array, blocks: Array) -> None:
        """Fill rectangles of a contiguous 2-D array of bytes.

        Each is its offset in the file, the bytes from one of its rows to the next there, and its
        top, left, height and width in the array.
        """
        ranges, parts = [], []
        for offset, pitch, top, left, height, width in blocks.tolist():
            step = 1 if pitch - width >= self.worth_skipping else max(_LONGEST_READ // pitch, 1)
            for y in range(0, height, step):
                part = rows[top + y : top + min(y + step, height), left : left + width]
                ranges.append((offset + y * pitch, (len(part) - 1) * pitch + width))
                parts.append((part, pitch))
        for (part, pitch), data in zip(parts, self.fetched(ranges), strict=True):
            part[...] = np.ndarray(part.shape, np.uint8, data, strides=(pitch, 1))

    def fetched(self, ranges: Sequence[tuple[int, int]]) -> Iterator[memoryview]:
        """The bytes of each (offset, length). Neighbours are read together."""
        first = 0
        while first < len(ranges):
            start, end, last = ranges[first][0], sum(ranges[first]), first + 1
            while (
                last < len(ranges)
                and end - start < self.worth_skipping << 6
                and 0 <= ranges[last][0] - end < self.worth_skipping
            ):
                end, last = sum(ranges[last]), last + 1
            if end > self.size:
                raise CutShortError
            self.fill(buffer := np.empty(end - start, np.uint8).data, start)
            for offset, length in ranges[first:last]:
                yield buffer[offset - start : offset - start + length]
            first = last

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self.size)
        data = bytearray(max(stop - start, 0))
        self.fill(memoryview(data), start)
        return bytes(data)

    def as_file(self) -> BufferedReader:
        return BufferedReader(self.cursor())

    def cursor(self) -> RawIOBase:
        return _Cursor(self)


class _Cursor(RawIOBase):
    def __init__(self, ranges: Ranges) -> None:
        self.ranges, self._place = ranges, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self.ranges.size)[whence]
        return self._place

    def readinto(self, buffer: Any) -> int:
        part = memoryview(buffer).cast("B")[: max(self.ranges.size - self._place, 0)]
        self.ranges.fill(part, self._place)
        self._place += len(part)
        return len(part)


def ranges_of(file: object, least: int) -> Ranges | None:
    """For a whole file that is open, if it can be read so and has at least so many bytes."""
    raw = getattr(file, "raw", None)
    if isinstance(raw, _Cursor):
        return raw.ranges
    if not (isinstance(raw, FileIO) and hasattr(os, "preadv")):
        return None
    status = os.fstat(raw.fileno())
    return (
        OnDisk(cast(IO[bytes], raw))
        if S_ISREG(status.st_mode) and status.st_size >= least
        else None
    )


class InMemory(Ranges):
    def __init__(self, data: bytes) -> None:
        self._data, self.size = memoryview(data), len(data)

    def fill(self, buffer: memoryview, offset: int) -> None:
        if offset + len(buffer) > self.size:
            raise CutShortError
        buffer[:] = self._data[offset : offset + len(buffer)]


class OnDisk(Ranges):
    """It keeps the file open, and so reads the same one whatever becomes of its name."""

    def __init__(self, file: IO[bytes]) -> None:
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)
        self.size = os.fstat(self._descriptor).st_size

    def fill(self, buffer: memoryview, offset: int) -> None:
        while buffer:
            if not (count := os.preadv(self._descriptor, [buffer], offset)):
                raise CutShortError
            buffer, offset = buffer[count:], offset + count

    def fill_blocks(self, rows: Array, blocks: Array) -> None:
        from .disk import read_blocks

        if not read_blocks(self._descriptor, rows, blocks, self.worth_skipping):
            raise CutShortError


class AtUrl(Ranges):
    """Short reads, as of headers and tags, come from blocks that are kept."""

    worth_skipping = _BLOCK

    def __init__(self, url: Url, size: int) -> None:
        self._url, self.size, self._lock = url, size, Lock()
        self._blocks: dict[int, bytes] = {}
        self._whole: InMemory | None = None

    def fill(self, buffer: memoryview, offset: int) -> None:
        end = offset + len(buffer)
        if len(buffer) > _BLOCK // 4:
            data = self._fetch(offset, end)
        else:
            first = offset // _BLOCK
            blocks = b"".join(map(self._block, range(first, -(-end // _BLOCK))))
            data = blocks[offset - first * _BLOCK : end - first * _BLOCK]
        if len(data) < len(buffer):
            raise CutShortError
        buffer[:] = data

    def _block(self, number: int) -> bytes:
        with self._lock:
            if number not in self._blocks:
                if len(self._blocks) >= 256:
                    del self._blocks[next(iter(self._blocks))]
                self._blocks[number] = self._fetch(number * _BLOCK, (number + 1) * _BLOCK)
            return self._blocks[number]

    def _fetch(self, start: int, end: int) -> bytes:
        if (end := min(end, self.size)) <= start:
            return b""
        if self._whole is None:
            data = self._url.read(start, end)
            if len(data) < self.size:
                return data
            self._whole = InMemory(data)  # A server may know no ranges, and send everything.
        return self._whole[start:end]
