"""A masked array with a trace. It is apart since `numpy.ma` is slow to import."""

from typing import Any

import numpy as np

from .images import Array
from .traces import trace_of


class MaskedTraced(np.ma.MaskedArray[Any, np.dtype[Any]]):
    def __array_finalize__(self, source: Any) -> None:
        super().__array_finalize__(source)
        if hasattr(source, "_is_moved"):  # See `Traced`.
            self._is_moved = True

    def __reduce__(self) -> tuple[Any, ...]:
        """NumPy's own would leave the trace behind."""
        return masked, (self.data, np.ma.getmaskarray(self), self.fill_value)


def masked(values: Array, mask: Array, fill: Any = None) -> Array:
    kind = MaskedTraced if trace_of(values) else np.ma.MaskedArray
    return kind(values, mask, fill_value=fill)
