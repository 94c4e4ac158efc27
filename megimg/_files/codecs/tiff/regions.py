"""A part of a TIFF page, from just the strips or tiles that it touches."""

import math
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from threading import Lock
from typing import NamedTuple

import numpy as np
from tifffile import COMPRESSION

from ...._arrays.spec import Region
from ...._arrays.view import allocate
from ...._runtime.pieces import in_order
from ...._runtime.threads import wanted_threads
from ...errors import CutShortError, RefusedError
from ...picture import Pixels
from ...ranges import Ranges, as_blocks
from .pages import Directory

_KEPT_BYTES = 1 << 25  # of decoded segments, which neighbouring parts share
_WORTH_THREADS = 1 << 20  # bytes of samples


class Segment(NamedTuple):
    """A strip or a tile. A tile has its whole size even where it overhangs the page."""

    number: int
    plane: int
    top: int
    left: int
    height: int
    width: int


Decode = Callable[[Segment, bytes], Pixels]


class Grid:
    """A page's segments."""

    def __init__(self, page: Directory) -> None:
        self.page, self.height, self.width = page, page.tilelength, page.tilewidth
        if not page.is_tiled:
            self.height, self.width = min(page.rowsperstrip, page.imagelength), page.imagewidth
        self.down, self.across = (
            -(-page.imagelength // self.height),
            -(-page.imagewidth // self.width),
        )
        if len(page.dataoffsets) < page.shaped[0] * self.down * self.across:
            raise CutShortError
        self.is_raw = (
            page.compression == COMPRESSION.NONE
            and page.predictor == page.fillorder == 1
            and page.bitspersample == 8 * page.dtype.itemsize
        )

    def rows(self, region: Region) -> range:
        return range(region.top // self.height, -(-region.bottom // self.height))

    def columns(self, region: Region) -> range:
        return range(region.left // self.width, -(-region.right // self.width))

    def touched(self, region: Region) -> list[Segment]:
        page, height, width = self.page, self.height, self.width
        return [
            Segment(
                (plane * self.down + row) * self.across + column,
                plane,
                row * height,
                column * width,
                height if page.is_tiled else min(height, page.imagelength - row * height),
                width,
            )
            for plane in range(page.shaped[0])
            for row in self.rows(region)
            for column in self.columns(region)
        ]

    def named(self, segment: Segment) -> str:
        if not self.page.is_tiled:
            return f"strip {segment.number} (from row {segment.top})"
        return f"tile {segment.number} (at x={segment.left}, y={segment.top})"


class Segments:
    """Those of all the pages of one file. Several threads may read at once."""

    def __init__(self, file: Ranges) -> None:
        self._file, self._lock = file, Lock()
        self._kept: OrderedDict[tuple[int, int], Pixels] = OrderedDict()
        self._kept_bytes = 0
        self._tables: dict[tuple[int, int], tuple[Pixels, ...]] = {}

    def read(self, page: Directory, region: Region, decode: Decode) -> Pixels:
        """HWC, in the page's own type."""
        grid = Grid(page)
        dtype = np.dtype(np.uint8 if page.dtype == bool else page.dtype.name)
        if grid.is_raw:
            return np.asarray(self._raw(grid, region), dtype, order="C")

        samples: Pixels = allocate((*region.size, page.samplesperpixel), dtype)
        if samples.nbytes < _WORTH_THREADS or wanted_threads() == 1:
            self._fill(samples, grid, region, decode)
            return samples

        def fill(top: int) -> None:
            band = region._replace(top=max(top, region.top), bottom=min(top + step, region.bottom))
            self._fill(
                samples[band.top - region.top : band.bottom - region.top], grid, band, decode
            )

        step = max(_WORTH_THREADS // 2 // samples[0].nbytes // grid.height, 1) * grid.height
        deque(in_order(fill, range(region.top // step * step, region.bottom, step)), 0)
        return samples

    def _fill(self, samples: Pixels, grid: Grid, region: Region, decode: Decode) -> None:
        page = grid.page
        touched, lanes = grid.touched(region), page.shaped[-1]
        stored_ones = [segment for segment in touched if page.databytecounts[segment.number]]
        if len(stored_ones) < len(touched):  # GDAL leaves out tiles that are empty.
            samples[...] = page.nodata
        found = self._decoded(grid, stored_ones, region, decode)
        for (_, plane, top, left, height, width), values in found:
            y, x = top - region.top, left - region.left
            place = samples[max(y, 0) : y + height, max(x, 0) : x + width, plane : plane + lanes]
            y, x = max(-y, 0), max(-x, 0)
            place[...] = values[y : y + place.shape[0], x : x + place.shape[1]]

    def _raw(self, grid: Grid, region: Region) -> Pixels:
        """Just the bytes that are wanted, of segments that are not compressed."""
        page, (height, width), (left, top, right, bottom) = grid.page, region.size, region
        planes, lanes = page.shaped[0], page.shaped[-1]
        stored = page.dtype.newbyteorder(page.parent.byteorder)
        samples: Pixels = allocate((planes, height, width, lanes), stored)
        pixel = lanes * stored.itemsize
        plane, row, column = np.ix_(range(planes), grid.rows(region), grid.columns(region))
        numbers, pitch = (plane * grid.down + row) * grid.across + column, grid.width * pixel
        offsets, lengths = (table[numbers] for table in self._places(page))
        y, x = row * grid.height, column * grid.width
        first_y, end_y = np.maximum(y, top), np.minimum(y + grid.height, bottom)
        first_x, end_x = np.maximum(x, left), np.minimum(x + grid.width, right)
        if (is_short := (lengths > 0) & (lengths < (end_y - y) * pitch)).any():
            segment = grid.touched(region)[int(is_short.argmax())]
            raise RefusedError(f"its {grid.named(segment)} is cut short")
        blocks = as_blocks(
            offsets + (first_y - y) * pitch + (first_x - x) * pixel,
            pitch,
            plane * height + first_y - top,
            (first_x - left) * pixel,
            end_y - first_y,
            (end_x - first_x) * pixel,
        )
        if not lengths.all():  # GDAL leaves out tiles that are empty.
            samples[...], blocks = page.nodata, blocks[lengths.ravel() > 0]
        self._file.fill_blocks(samples.reshape(planes * height, -1).view(np.uint8), blocks)
        return samples.transpose(1, 2, 0, 3).reshape(height, width, -1)

    def _places(self, page: Directory) -> tuple[Pixels, Pixels]:
        """The offset and the length of each segment."""
        if (key := (page.offset, page.dataoffsets[0])) not in self._tables:
            tables = np.array(page.dataoffsets, np.uint64), np.array(page.databytecounts, np.uint64)
            self._tables[key] = tuple(t.clip(0, 2**62).astype(np.int64) for t in tables)
        offsets, lengths = self._tables[key]
        return offsets, lengths

    def _decoded(
        self, grid: Grid, segments: list[Segment], region: Region, decode: Decode
    ) -> Iterator[tuple[Segment, Pixels]]:
        page, lacking = grid.page, []
        for segment in segments:
            with self._lock:
                values = self._kept.get(key := (page.offset, page.dataoffsets[segment.number]))
                if values is not None:
                    self._kept.move_to_end(key)
            if values is None:
                lacking.append((key, segment))
            else:
                yield segment, values
        ranges = [(page.dataoffsets[s.number], page.databytecounts[s.number]) for _, s in lacking]
        for (key, segment), data in zip(lacking, self._file.fetched(ranges), strict=True):
            rows = min(segment.height, page.imagelength - segment.top)
            columns = min(segment.width, page.imagewidth - segment.left)
            try:
                values = decode(segment, bytes(data))
                if len(values) < rows or values.shape[1] < columns:
                    raise ValueError("it is too small")
            except (RuntimeError, ValueError) as error:
                raise RefusedError(f"its {grid.named(segment)} is damaged: {error}") from error
            is_inside = region.top <= segment.top <= region.bottom - rows and (
                region.left <= segment.left <= region.right - columns
            )
            if not is_inside:
                self._keep(key, values)
            yield segment, values

    def _keep(self, key: tuple[int, int], values: Pixels) -> None:
        """The last is kept however large it is, as it may be a page's only strip."""
        with self._lock:
            if key not in self._kept:
                self._kept[key], self._kept_bytes = values, self._kept_bytes + values.nbytes
            while self._kept_bytes > _KEPT_BYTES and len(self._kept) > 1:
                self._kept_bytes -= self._kept.popitem(last=False)[1].nbytes


def smallest_part(page: Directory) -> int:
    """The pixels that must be decoded together."""
    grid = Grid(page)
    return 1 if grid.is_raw else math.prod((grid.height, grid.width))
