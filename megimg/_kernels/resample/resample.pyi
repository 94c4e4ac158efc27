from typing import Literal

from ..common.pixels import Described
from ..common.taps import Taps

def resample(
    src: Described, dst: Described, vertical: Taps, horizontal: Taps, threads: int
) -> Literal["strips", "sparse_strips", "bands", "two_tap", "halving"]: ...
