from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from .pixels import Described

class Found(IntEnum):
    MISSING = ...
    VALID = ...

CELL_ROWS: int
CELL_SAMPLES: int

def survey(
    src: Described, mask: Described | None, nodata: float, cells: NDArray[np.uint8], threads: int
) -> None: ...
def split(
    src: Described,
    mask: Described | None,
    nodata: float,
    neutral: float,
    values: Described,
    missing: Described,
    threads: int,
) -> None: ...
def merge(
    values: Described,
    missing: Described,
    dst: Described,
    mask: Described | None,
    nodata: float,
    fill: float,
    beside: float,
    rescales: bool,
    keeps_untouched: bool,
    threads: int,
) -> None: ...
def step_away(dst: Described, nodata: float, beside: float, threads: int) -> None: ...
