"""Arrays that remember where their pixels lay in a map or a calibrated image.

`read` gives one for such a file, and each operator passes the record on. So an operator knows the
file's no-data value, and `write` knows how to move its georeferencing, with no option.
"""

from typing import Any, NamedTuple

import numpy as np

from .images import Array
from .matrix import Matrices
from .spec import ImageSpec, Size, Units


class Trace(NamedTuple):
    original: Size
    """That of the picture that was read."""
    dpi: tuple[float, float] | None
    """Likewise."""
    size: Size
    """That of the image which `matrix` is true of. Slicing leaves another."""
    matrix: Matrices | None
    """From its pixel centres to the original's, if that is known."""
    nodata: float | None = None
    has_classes: bool = False
    """Its values are the numbers of a palette's colours."""
    units: Units = Units.KEPT
    has_new_nodata: bool = False
    """An operator has given it a no-data value other than the file's."""

    def matrix_for(self, size: Size) -> Matrices | None:
        return self.matrix if size == self.size else None

    def after(
        self, source: ImageSpec, output: ImageSpec, matrix: Matrices | None, units: Units
    ) -> "Trace":
        """For the result of a plan."""
        before = self.matrix_for(source.size)
        is_replaced = (output.nodata,) != (self.nodata,)  # Tuples find `math.nan` equal.
        return self._replace(
            size=output.size,
            matrix=None if before is None or matrix is None else before @ matrix,
            nodata=output.nodata,
            has_classes=output.meaning == "P",
            units=max(self.units, units),
            has_new_nodata=self.has_new_nodata or is_replaced,
        )


_REORDERING = np.roll, np.sort, np.take, np.take_along_axis


class Traced(np.ndarray[Any, np.dtype[Any]]):
    """To NumPy it is a plain array, whose views and copies keep what is still known."""

    _trace: Trace | None

    def __array_finalize__(self, source: Any) -> None:
        self._trace = trace = getattr(source, "_trace", None)
        is_mirrored = min(self.strides, default=0) < 0
        if trace is not None and (is_mirrored or hasattr(source, "_is_moved")):
            self._lose_place(trace)

    def _lose_place(self, trace: Trace) -> None:
        # A masked array overwrites its results' attributes with its own, but leaves any others.
        self._trace, self._is_moved = trace._replace(matrix=None), True

    # NumPy exchanges a view's axes only after `__array_finalize__`.
    def transpose(self, *axes: Any) -> Any:
        return self._exchanged(np.ndarray.transpose, *axes)

    def swapaxes(self, first: Any, second: Any, /) -> Any:
        return self._exchanged(np.ndarray.swapaxes, first, second)

    T = property(transpose)
    mT = property(lambda self: self.swapaxes(-1, -2))

    def _exchanged(self, method: Any, *axes: Any) -> Any:
        """The channels may move, but rows must stay before columns."""
        result = method(self, *axes)
        if trace := self._trace:
            before, after = (
                [step for step, side in zip(a.strides, a.shape, strict=True) if side in trace.size]
                for a in (self, result)
            )
            if before != after:
                result._lose_place(trace)
        return result

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result, trace = super().__array_function__(function, types, args, kwargs), self._trace
        if trace is None:
            return result
        if function in _REORDERING and isinstance(result, Traced):
            result._lose_place(trace)
        elif function in (np.where, np.dstack) and type(result) is np.ndarray:
            return self._computed(result)  # NumPy gives a plain array, which would seem unmoved.
        return result

    def __array_wrap__(self, array: Any, context: Any = None, is_scalar: bool = False) -> Any:
        if array is self:
            return self
        return array[()] if is_scalar else self._computed(array)

    def _computed(self, array: Array) -> Array:
        """What is computed from it lies in the same place, but has other values."""
        has_other_channels = array.ndim == 3 and array.shape[:2] == self.shape[:2]
        if self._trace is None or not (array.shape == self.shape or has_other_channels):
            return np.asarray(array)
        result = np.asarray(array).view(Traced)
        result.__dict__.update(self.__dict__)
        result._trace = self._trace._replace(nodata=None, has_classes=False)
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return traced, (np.asarray(self), self._trace)


def traced(array: Array, trace: Trace | None) -> Array:
    result = np.asarray(array).view(Traced)
    result._trace = trace
    return result


def set_trace(image: Any, trace: Trace | None) -> None:
    """For an array that has been given other values. A plain one cannot hold a trace."""
    if trace_of(image) is not None:
        image._trace = trace


def trace_of(image: object) -> Trace | None:
    if isinstance(image, np.ndarray) and hasattr(image, "mask"):
        image = image.data
    return image._trace if isinstance(image, Traced) else None
