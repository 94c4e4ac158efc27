"""All that is known of an image but its values, and the parts of one."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from .._kernels.common.pixels import Sample
from .._options import QuantizedKind
from .dtypes import COMPUTABLE, sample_of
from .layouts import Layout, Shape
from .limits import MAX_SIDE

_OPAQUE = Sample.OPAQUE

Size = tuple[int, int]
"""(height, width)"""


class Units(IntEnum):
    """What has become of the meaning of a value, such as a height or a count."""

    KEPT = 0
    SUMMED = 1
    CHANGED = 2


class Region(NamedTuple):
    """A rectangle of whole pixels, by its edges."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, rows: tuple[int, int], columns: tuple[int, int]) -> "Region":
        return cls(columns[0], rows[0], columns[1], rows[1])

    @property
    def rows(self) -> tuple[int, int]:
        return self.top, self.bottom

    @property
    def columns(self) -> tuple[int, int]:
        return self.left, self.right

    @property
    def size(self) -> Size:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def shifted(self, y: int, x: int) -> "Region":
        return Region(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def union(self, other: "Region | None") -> "Region":
        """The least region that holds both."""
        if other is None:
            return self
        return Region(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


class ImageSpec(NamedTuple):
    """An array fills in the first few fields, and a file the rest too."""

    shape: Shape
    layout: Layout
    dtype: np.dtype[Any]
    quantized: tuple[QuantizedKind, float, int] | None = None
    """The kind, scale and zero point of a `Quantized`."""
    meaning: str | None = None
    """A letter for each channel: L or RGB, A for straight alpha, X for data and P for indices."""
    profile: bytes | None = None
    is_opaque: bool = True
    """Whether alpha, if there is one, is known to be at full scale everywhere."""
    is_data: bool = False
    """Whether the values are measurements, among which white means nothing."""
    levels: tuple[int, int] | None = None
    """The values of black and white, unless they are 0 and the dtype's full scale."""
    nodata: float | None = None
    """The value that marks a missing sample."""
    is_masked: bool = False
    """Whether its views have a mask of the samples that are missing."""

    @property
    def size(self) -> Size:
        return self.shape[self.layout.y_axis], self.shape[self.layout.x_axis]

    @property
    def whole(self) -> Region:
        return Region(0, 0, self.shape[self.layout.x_axis], self.shape[self.layout.y_axis])

    @property
    def channels(self) -> int:
        return self.layout.channels(self.shape)

    @property
    def batch(self) -> int:
        return self.shape[self.layout.axes[0]] if self.layout.axes[0] >= 0 else 1

    @property
    def extents(self) -> Shape:
        """(batch, groups, height, width, lanes)"""
        return self.layout.extents(self.shape)

    @property
    def sample(self) -> Sample:
        return sample_of(self.dtype)

    @property
    def has_alpha(self) -> bool:
        return self.meaning is not None and self.meaning.endswith("A")

    @property
    def has_missing(self) -> bool:
        return self.is_masked or self.nodata is not None

    def resized(self, height: int, width: int, is_painted: bool = False) -> "ImageSpec":
        """The spec at another size. If it `is_painted` with a border, that may be clear."""
        if height > MAX_SIDE or width > MAX_SIDE:
            raise ValueError(
                f"the result's sides must be at most {MAX_SIDE} pixels, got {height} by {width}"
            )
        spec = tuple.__new__(ImageSpec, (self.layout.resized(self.shape, height, width), *self[1:]))
        return spec._replace(is_opaque=False) if is_painted and self.has_alpha else spec

    def with_batch(self, count: int) -> "ImageSpec":
        axis = self.layout.axes[0]
        if axis < 0:
            return self
        return self._replace(shape=(*self.shape[:axis], count, *self.shape[axis + 1 :]))

    def require_computable(self, advice: str = "") -> None:
        """Refuse values that cannot be blended; `advice` names what would work on them."""
        if sample_of(self.dtype) is _OPAQUE:
            raise TypeError(
                f"image of dtype {self.dtype} cannot be filtered: "
                f"convert it to one of {COMPUTABLE}{advice}"
            )
        if self.meaning == "P":
            raise ValueError(
                f"image holds palette indices, which cannot be blended: convert it to RGB{advice}"
            )
