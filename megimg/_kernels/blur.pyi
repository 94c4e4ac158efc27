from typing import Any

import numpy as np
from numpy.typing import NDArray

from .pixels import Border, _View

def blur(
    src: _View,
    dst: _View,
    down: NDArray[np.float64],
    across: NDArray[np.float64],
    border: Border,
    fill: NDArray[Any] | None,
    threads: int,
) -> None: ...
def blur_coarsely(
    src: _View, dst: _View, plan: object, border: Border, fill: NDArray[Any] | None, threads: int
) -> None: ...
