from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.pixels import Border, Described

ROUTES: tuple[str, ...]

def blur(
    src: Described,
    dst: Described,
    vertical: NDArray[np.float64],
    horizontal: NDArray[np.float64],
    border: Border,
    fill: NDArray[Any] | None,
    threads: int,
    origin: tuple[int, int] = ...,
    coarse: object = None,
) -> str: ...
