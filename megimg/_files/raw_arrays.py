"""Parts of an array that lies in a file as plain values, in C order."""

import math
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arrays.images import Array
from .._arrays.view import allocate
from .ranges import Ranges, as_blocks

Spans = Sequence[tuple[int, int]]
"""The first and the end along each axis."""


def bytes_of(array: Array) -> memoryview:
    """Of a contiguous array."""
    return array.reshape(-1).view(np.uint8).data


def write_at(descriptor: int, data: bytes | memoryview, offset: int) -> None:
    rest = memoryview(data)
    while rest:
        count = os.pwrite(descriptor, rest, offset)
        rest, offset = rest[count:], offset + count


class RawArray(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int

    def _places(self, spans: Spans, axes: int) -> Array:
        """Of the part's first byte, under each index of so many of its first axes."""
        strides = [self.dtype.itemsize * math.prod(self.shape[i + 1 :]) for i in range(len(spans))]
        places = np.array([self.offset], np.int64)
        for axis, ((first, end), stride) in enumerate(zip(spans, strides, strict=True)):
            indices = np.arange(first, end if axis < axes else first + 1)
            places = (places[:, None] + indices * stride).ravel()
        return places

    def _last_cut(self, spans: Spans) -> int:
        return max((i for i, span in enumerate(spans) if span != (0, self.shape[i])), default=0)

    def read(self, file: Ranges, spans: Spans) -> Array:
        part: Array = allocate(tuple(end - first for first, end in spans), self.dtype)
        last = max(self._last_cut(spans), 1)  # Rows run along this axis and the later ones.
        places, height = self._places(spans, last - 1), part.shape[last - 1]
        pitch = self.dtype.itemsize * math.prod(self.shape[last:])
        rows = part.reshape(len(places) * height, -1).view(np.uint8)
        tops = np.arange(0, len(rows), height)
        file.fill_blocks(rows, as_blocks(places, pitch, tops, 0, height, rows.shape[1]))
        return part

    def write(self, descriptor: int, spans: Spans, part: Array) -> None:
        places = self._places(spans, self._last_cut(spans)).tolist()
        runs = np.ascontiguousarray(part, self.dtype).reshape(len(places), -1)
        for run, place in zip(runs, places, strict=True):
            write_at(descriptor, bytes_of(run), place)
