import numpy as np
from numpy.typing import NDArray

from ..common.pixels import Described

# The fields of _ops/colour_coefficients.py's Coefficients.
_Plan = tuple[int, NDArray[np.int32], NDArray[np.float64], bytes, bool, bool, bool]

SRGB_CURVE: object

def convert(
    src: Described, dst: Described, chroma: Described | None, plan: _Plan, threads: int
) -> None: ...
