from ..._arrays.images import Array
from ..._arrays.view import View
from ..common.pixels import Border

def median(
    src: View,
    dst: View,
    origin: tuple[int, int],
    border: Border,
    fill: Array | None,
    ksize: tuple[int, int],
    skips_nan: bool,
    threads: int,
) -> str: ...
def extremes(
    src: View,
    dst: View,
    origin: tuple[int, int],
    reach: tuple[int, int, int, int],
    runs: Array | None,
    is_max: bool,
    threads: int,
) -> None: ...
