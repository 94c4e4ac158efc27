from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.pixels import Border, Described

def blur(
    src: Described,
    dst: Described,
    down: NDArray[np.float64],
    across: NDArray[np.float64],
    border: Border,
    fill: NDArray[Any] | None,
    threads: int,
) -> None: ...
def blur_coarsely(
    src: Described,
    dst: Described,
    plan: object,
    border: Border,
    fill: NDArray[Any] | None,
    threads: int,
) -> None: ...
