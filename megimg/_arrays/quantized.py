"""Integer arrays that stand for real values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._machine import require_memory
from .._options import QUANTIZED_KINDS, QuantizedKind
from . import checks
from .dtypes import round_half_away


class Storage(NamedTuple):
    dtype: str
    low: int
    high: int


STORAGE: dict[str, Storage] = {
    "qint8": Storage("int8", -128, 127),
    "quint8": Storage("uint8", 0, 255),
    "qint4": Storage("int8", -8, 7),
    "quint4": Storage("uint8", 0, 15),
    "qint32": Storage("int32", -(2**31), 2**31 - 1),
}
NIBBLE_KINDS = ("qint4", "quint4")


def _parameters(
    kind: object, scale: object, zero_point: object
) -> tuple[QuantizedKind, float, int]:
    name = checks.choice("kind", kind, QUANTIZED_KINDS)
    _, low, high = STORAGE[name]
    zero = checks.integer(f"zero_point of {name}", zero_point, low, high)
    return name, checks.positive("scale", scale), zero


@dataclass(frozen=True, eq=False)
class Quantized:
    """Integers that stand for the values `(data - zero_point) * scale`.

    Operators work on the stored integers, and hand back the same kind, scale and zero point.

    Parameters
    ----------
    data : array_like
        int8 for qint8 and qint4 (-8 to 7), uint8 for quint8 and quint4 (0 to 15), int32 for
        qint32. It is not copied.
    kind : str
    scale : float
    zero_point : int

    Examples
    --------
    >>> Quantized.from_float([[0.0, 0.26, 9.0]], "quint4", scale=0.25, zero_point=8).data
    array([[ 8,  9, 15]], dtype=uint8)
    """

    data: NDArray[Any]
    kind: QuantizedKind
    scale: float
    zero_point: int = 0

    def __post_init__(self) -> None:
        kind, scale, zero_point = _parameters(self.kind, self.scale, self.zero_point)
        data = np.asarray(self.data)
        dtype, low, high = STORAGE[kind]
        if data.dtype.name != dtype:
            raise TypeError(
                f"data of kind {kind} must be {dtype}, got {data.dtype}; "
                "Quantized.from_float quantizes real values"
            )
        if kind in NIBBLE_KINDS and data.size and not (low <= data.min() and data.max() <= high):
            raise ValueError(
                f"data of kind {kind} must lie from {low} to {high}, "
                f"got {data.min()} to {data.max()}"
            )
        vars(self).update(data=data, kind=kind, scale=scale, zero_point=zero_point)

    @classmethod
    def from_float(
        cls, array: ArrayLike, kind: QuantizedKind, scale: float, zero_point: int = 0
    ) -> Quantized:
        """Quantize `array`: divide by `scale`, round halves away from zero, shift and clamp."""
        kind, scale, zero_point = _parameters(kind, scale, zero_point)
        require_memory(40 * np.size(array), "quantizing, in float64,")
        values = np.asarray(array, np.float64)
        if np.isnan(values).any():
            raise ValueError("array holds NaN, which has no quantized value")
        dtype, low, high = STORAGE[kind]
        reach = 2.0**33 * scale  # past every kind's range, and keeps infinities out of the sums
        levels = round_half_away(values.clip(-reach, reach) / scale) + zero_point
        return cls(levels.clip(low, high).astype(dtype), kind, scale, zero_point)

    def to_float(self) -> NDArray[np.float32]:
        """The values that the integers stand for."""
        require_memory(12 * self.data.size, "a Quantized image as floats")
        values = self.data.astype(np.float64)
        values -= self.zero_point
        values *= self.scale
        return values.astype(np.float32)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape
