import numpy as np
from numpy.typing import NDArray

from ..common.pixels import Described

def to_srgb(
    src: Described,
    dst: Described,
    tables: NDArray[np.float32],
    matrix: list[list[float]],
    curve: object,
    threads: int,
) -> None: ...
