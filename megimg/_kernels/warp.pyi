from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .pixels import Border, _View
from .taps import Filter

def warp(
    levels: Sequence[_View],
    dst: _View,
    coordinates: NDArray[Any],
    images: NDArray[np.intp],
    filter: Filter | None,
    border: Border,
    fill: NDArray[Any],
    antialias: bool,
    threads: int,
) -> None: ...
