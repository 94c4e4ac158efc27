"""Files whose pixels are read a part at a time: a TIFF's page, and a .npy file's array."""

import math

import numpy as np

from .._arrays.canvas import Canvas
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View
from .errors import file_errors
from .npy import read_header
from .ranges import Ranges
from .raw_arrays import RawArray


class NpyFile:
    def __init__(self, file: Ranges) -> None:
        """Raises `OSError` for a bad one."""
        header = file.as_file()
        self.shape, self._is_fortran, self.dtype = read_header(header)
        size, found = math.prod(self.shape) * self.dtype.itemsize, file.size - header.tell()
        if found < size:
            raise OSError(f"the file is cut short: it has {found} of its array's {size} bytes")
        order = -1 if self._is_fortran else 1
        self._file, self._raw = file, RawArray(self.shape[::order], self.dtype, header.tell())

    def read(self, spec: ImageSpec, region: Region) -> np.typing.NDArray[np.generic]:
        spans = spans_of(spec, region)
        if self._is_fortran:
            return self._raw.read(self._file, spans[::-1]).T
        return self._raw.read(self._file, spans)


def spans_of(spec: ImageSpec, region: Region) -> list[tuple[int, int]]:
    spans = [(0, side) for side in spec.shape]
    spans[spec.layout.y_axis], spans[spec.layout.x_axis] = region.rows, region.columns
    return spans


class NpyCanvas(Canvas):
    def __init__(self, file: NpyFile, spec: ImageSpec, source: object) -> None:
        self._file, self.spec, self._source = file, spec, source

    def read(self, region: Region) -> View:
        with file_errors("read", self._source):
            return View(self._file.read(self.spec, region), self.spec.layout, None)
