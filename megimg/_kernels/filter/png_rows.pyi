from typing import Any

import numpy as np
from numpy.typing import NDArray

def filter_rows(
    src: NDArray[Any], dst: NDArray[np.uint8], height: int, step: int, threads: int
) -> None: ...
def unfilter_rows(rows: NDArray[np.uint8], height: int, step: int) -> None: ...
