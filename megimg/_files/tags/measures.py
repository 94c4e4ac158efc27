"""What a TIFF says of the world that it shows: a place on the map, a pixel's size, a stack's axes.

The tags are kept as they were read, with one record of all that has since been done to the picture.
They are corrected once, when they are written.
"""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from ..._arrays.matrix import Matrices
from ..._arrays.spec import Size, Units

Pair = tuple[float, float]
"""(y, x)"""
GeoTags = tuple[tuple[int, tuple[float, ...] | bytes], ...]

_IDENTITY = (1, 0, 0, 0, 1, 0, 0, 0, 1)


class Change(NamedTuple):
    original: Size
    size: Size
    entries: tuple[float, ...] | None = _IDENTITY
    """Of the matrix from the picture's pixel centres to the original's, if there is one."""
    units: Units = Units.KEPT
    has_new_values: bool = False

    @property
    def matrix(self) -> Matrices | None:
        return None if self.entries is None else np.reshape(self.entries, (3, 3)).astype(np.float64)

    @property
    def moves_nothing(self) -> bool:
        return self.entries == _IDENTITY

    @property
    def keeps_view(self) -> bool:
        """Whether it shows what it did, the same way up, to within one of its pixels."""
        if (matrix := affine(self.matrix)) is None:
            return False
        (height, width), step = self.size, abs(matrix[:2, :2]).max()
        corners = matrix @ [[-0.5, width - 0.5], [-0.5, height - 0.5], [1, 1]]
        errors = corners[:2] + 0.5 - [[0, self.original[1]], [0, self.original[0]]]
        return bool(abs(errors).max() <= step and not (matrix[0, 1] or matrix[1, 0]))

    def then(self, matrix: Matrices | None, size: Size, units: Units) -> "Change":
        before = self.matrix
        both = None if before is None or matrix is None else before @ matrix
        entries = None if both is None else tuple(both.ravel().tolist())
        is_idle = entries == self.entries and size == self.size and units is Units.KEPT
        has_new_values = self.has_new_values or not is_idle
        return Change(self.original, size, entries, max(self.units, units), has_new_values)


def affine(matrix: Matrices | None) -> Matrices | None:
    """The matrix with a last row of (0, 0, 1), unless it has perspective or flattens the plane."""
    if matrix is None or not np.isfinite(matrix).all() or matrix[2, :2].any():
        return None
    is_flat = not matrix[2, 2] or matrix[0, 0] * matrix[1, 1] == matrix[0, 1] * matrix[1, 0]
    return None if is_flat else np.asarray(matrix / matrix[2, 2])


def pixel_size_after(size: Pair, matrix: Matrices | None) -> Pair | None:
    """The sides of a pixel of the output, from those of the input's."""
    if (matrix := affine(matrix)) is None:
        return None
    (a, b), (c, d) = matrix[:2, :2].tolist()
    sides = math.hypot(b * size[1], d * size[0]), math.hypot(a * size[1], c * size[0])
    return sides if all(0 < side < math.inf for side in sides) else None


def resolution_after(resolution: Pair, matrix: Matrices | None) -> Pair | None:
    """The same in pixels for each unit of length, without the noise of taking reciprocals."""
    size = pixel_size_after((1 / resolution[0], 1 / resolution[1]), matrix)
    return size and (float(f"{1 / size[0]:.15g}"), float(f"{1 / size[1]:.15g}"))


class Stack(NamedTuple):
    """The description on a file's first page, which is of all its pages."""

    dialect: Literal["OME", "ImageJ", "tifffile"]
    description: bytes
    pages: int
    channels: int
    is_planar: bool
    extras: tuple[tuple[str, Any], ...] = ()
    """ImageJ's binary tags, as tifffile names them."""
    lut: bytes | None = None
    """That through which ImageJ shows deeper values than a palette could."""
    is_stripped: bool = False


class Measures(NamedTuple):
    change: Change
    geo: GeoTags = ()
    gdal: bytes | None = None
    """GDAL's XML, with the bands' names, scales, offsets and statistics."""
    stack: Stack | None = None
    resolution: Pair | None = None
    """If it has no unit, or one that only ImageJ's description names."""
    in_centimetres: bool = False
    is_stripped: bool = False
    checksum: int | None = None
    """Of the pixels that `read` gave, by which `write` can tell whether statistics still hold."""

    @property
    def is_of_microscope(self) -> bool:
        return self.stack is not None and self.stack.dialect != "tifffile"

    @property
    def names(self) -> list[str]:
        """What a format other than TIFF has no place for."""
        names = ["georeferencing"] * bool(self.geo) + ["GDAL metadata"] * bool(self.gdal)
        if self.stack:
            names.append(f"{self.stack.dialect} description, with any axes and pixel size,")
        return [] if self.is_stripped else names

    def stripped(self) -> "Measures":
        stack = self.stack and self.stack._replace(is_stripped=True)
        return self._replace(geo=(), stack=stack, resolution=None, is_stripped=True)
