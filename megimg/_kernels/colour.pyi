from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .pixels import _View

class _Plan(Protocol):
    method: int
    integers: NDArray[np.int32]
    reals: NDArray[np.float64]
    opaque: bytes
    src_reversed: bool
    dst_reversed: bool
    chroma_reversed: bool

def convert(src: _View, dst: _View, chroma: _View | None, plan: _Plan, threads: int) -> None: ...
