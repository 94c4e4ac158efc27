from .pixels import _View
from .taps import Taps

def resample(src: _View, dst: _View, down: Taps, across: Taps, threads: int) -> None: ...
