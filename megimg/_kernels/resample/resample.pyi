from ..common.pixels import Described
from ..common.taps import Taps

def resample(src: Described, dst: Described, down: Taps, across: Taps, threads: int) -> None: ...
