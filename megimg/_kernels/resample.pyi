from .pixels import Described
from .taps import Taps

def resample(src: Described, dst: Described, down: Taps, across: Taps, threads: int) -> None: ...
