from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..common.pixels import Described

def take(
    src: Described, dst: Described, rows: NDArray[np.intp], columns: NDArray[np.intp], threads: int
) -> None: ...
def paint_around(dst: Described, box: Sequence[int], fill: NDArray[np.uint8]) -> None: ...
def place(src: Described, dst: Described, top: int, left: int, threads: int) -> None: ...
def flip(
    src: Described, dst: Described, horizontal: bool, vertical: bool, threads: int
) -> None: ...
