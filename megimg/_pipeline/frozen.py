"""An array as a step's field."""

from zlib import crc32

import numpy as np

from .._arrays.images import Array
from .._arrays.layouts import Shape
from .._machine import require_memory
from .._records import record

_MOST_SHOWN = 36


@record()
class FrozenArray:
    """A copy of an array that is a value: immutable, hashable and equal to its like."""

    data: bytes
    dtype: np.dtype[np.generic]
    shape: Shape

    @classmethod
    def of(cls, array: Array) -> "FrozenArray":
        require_memory(array.nbytes, f"the step's copy of an array of shape {array.shape}")
        return cls(array.tobytes(), array.dtype, array.shape)

    @property
    def array(self) -> Array:
        """A read-only view."""
        return np.frombuffer(self.data, self.dtype).reshape(self.shape)

    def __repr__(self) -> str:
        if self.array.size <= _MOST_SHOWN:
            return repr(self.array.tolist())
        return f"<{self.dtype} array of shape {self.shape}, CRC {crc32(self.data):08x}>"
