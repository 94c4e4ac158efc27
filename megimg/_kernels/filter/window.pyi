from ..._arrays.images import Array
from ..._arrays.view import View
from ..._plans.correlation import Taps
from ..common.pixels import Border

def correlate(
    src: View,
    dst: View,
    origin: tuple[int, int],
    border: Border,
    fill: Array | None,
    taps: Taps,
    unsharp: tuple[float, float] | None,
    threads: int,
) -> None: ...
def box(
    src: View,
    dst: View,
    origin: tuple[int, int],
    border: Border,
    fill: Array | None,
    ksize: tuple[int, int],
    offset: float | None,
    invert: bool,
    white: int,
    threads: int,
) -> str: ...
