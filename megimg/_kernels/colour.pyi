import numpy as np
from numpy.typing import NDArray

from .pixels import _View

# The fields of _ops/colour_plans.py's Plan.
_Plan = tuple[int, NDArray[np.int32], NDArray[np.float64], bytes, bool, bool, bool]

def convert(src: _View, dst: _View, chroma: _View | None, plan: _Plan, threads: int) -> None: ...
