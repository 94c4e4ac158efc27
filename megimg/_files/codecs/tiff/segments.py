"""Compressing a page's strips or tiles, and putting them into a file."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import imagecodecs
import numpy as np

from ...._arrays import canvas
from ...._arrays.spec import Region, Size
from ...._options import Compression
from ...disk import set_aside
from ...picture import Pixels
from ...raw_arrays import bytes_of, write_at
from ..group4 import in_group4

Data = bytes | memoryview

_STRIP_BYTES = 1 << 18
_BLOCK_ROWS = 512  # Taller blocks have less halo to read twice, and wider ones longer reads.


class Coding(NamedTuple):
    """How one directory's pixels are stored."""

    size: Size
    lanes: int
    """The samples of a pixel, in one plane."""
    planes: int
    dtype: np.dtype[np.generic]
    bits: int
    compression: Compression
    tile: Size | None
    predicts: bool = False
    quality: int = 0
    rows: int = 0
    """Of a strip, if they must be those of another directory."""

    @property
    def segment(self) -> Size:
        if self.tile:
            return self.tile
        rows = self.rows or max(
            _STRIP_BYTES // (self.size[1] * self.lanes * self.dtype.itemsize), 1
        )
        return min(
            -(-rows // 16) * 16 if self.compression == "jpeg" else rows, self.size[0]
        ), self.size[1]

    @property
    def grid(self) -> Size:
        (height, width), (rows, columns) = self.size, self.segment
        return -(-height // rows), -(-width // columns)

    def raw_lengths(self) -> np.typing.NDArray[np.int64]:
        """Of each segment, if they are not compressed."""
        rows, columns = self.segment
        heights = np.full((self.planes, *self.grid), rows, np.int64)
        if not self.tile:
            heights[:, -1] = (self.size[0] - 1) % rows + 1
        return heights.ravel() * -(-columns * self.lanes * self.bits // 8)

    def blocks(self) -> list[Region]:
        """The parts that are made at a time. Each is whole segments."""
        (height, width), (rows, columns) = self.size, self.segment
        pixels = canvas.BAND_BYTES // (self.lanes * self.planes * self.dtype.itemsize)
        if self.tile:
            rows *= max(min(_BLOCK_ROWS, int(pixels**0.5)) // rows, 1)
            columns *= max(pixels // (rows * columns), 1)
        else:
            rows *= max(min(max(pixels // width, 128), 4 * pixels // width) // rows, 1)
        return [
            Region(left, top, min(left + columns, width), min(top + rows, height))
            for top in range(0, height, rows)
            for left in range(0, width, columns)
        ]

    def rows_of(self, block: Region, pixels: Pixels) -> Iterator[tuple[int, Pixels]]:
        """Each row of a block's segments as one contiguous array, with the index of its first."""
        (rows, columns), (down, across) = self.segment, self.grid
        for plane in range(self.planes):
            for top in range(0, block.size[0], rows):
                part = pixels[top : top + rows, :, plane : plane + self.lanes]
                lacks = (rows - len(part) if self.tile else 0, -part.shape[1] % columns)
                if any(lacks):  # The edge goes on, or a JPEG would ring against black.
                    padding = (0, lacks[0]), (0, lacks[1]), (0, 0)
                    part = np.pad(
                        part, padding, "edge" if self.compression == "jpeg" else "constant"
                    )
                tiles = part.reshape(len(part), -1, columns, self.lanes).swapaxes(0, 1)
                index = (plane * down + (block.top + top) // rows) * across + block.left // columns
                yield index, np.ascontiguousarray(tiles, self.dtype)

    def packed(self, values: Pixels) -> Pixels:
        """(..., width, lanes), with each row's samples at their own number of bits."""
        if self.bits == 8 * self.dtype.itemsize:
            return values
        rows = values.reshape(-1, values.shape[-2] * self.lanes)
        if self.bits > 1:
            rows = np.unpackbits(rows.astype(">u2")[..., None].view(np.uint8), axis=2)[
                ..., -self.bits :
            ]
        return np.packbits(rows.reshape(len(rows), -1), axis=1)

    def compressed(self, segment: Pixels) -> Data:
        if self.compression == "jpeg":
            space: dict[str, Any] = {"outcolorspace": "YCbCr", "subsampling": "420"}
            space = space if self.lanes == 3 else {}
            return bytes(imagecodecs.jpeg8_encode(segment, self.quality, optimize=True, **space))
        if self.compression == "group4":
            return in_group4(segment[..., 0])
        if self.predicts:
            segment = np.asarray(imagecodecs.delta_encode(segment, axis=1))
        encode = getattr(imagecodecs, f"{self.compression}_encode")
        return bytes(encode(bytes_of(self.packed(segment))))


class Sink:
    """A file that is written at any place, by several threads."""

    def __init__(self, descriptor: int | None) -> None:
        """Without a descriptor, it is in memory."""
        self._descriptor, self._parts = descriptor, list[tuple[int, Data]]()
        self.end = 0

    def reserve(self, length: int) -> int:
        self.end += length
        return self.end - length

    def reserve_much(self, length: int) -> int:
        if self._descriptor is not None:
            set_aside(self._descriptor, self.end, length)
        return self.reserve(length)

    def put(self, data: Data, offset: int) -> None:
        if self._descriptor is None:
            self._parts.append((offset, data))
        else:
            write_at(self._descriptor, data, offset)

    def joined(self) -> bytes:
        return b"".join(data for _, data in sorted(self._parts, key=lambda part: part[0]))
