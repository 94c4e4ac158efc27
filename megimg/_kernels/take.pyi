import numpy as np
from numpy.typing import NDArray

from .pixels import _View

def take(
    src: _View, dst: _View, rows: NDArray[np.intp], columns: NDArray[np.intp], threads: int
) -> None: ...
def flip(src: _View, dst: _View, horizontal: bool, vertical: bool, threads: int) -> None: ...
