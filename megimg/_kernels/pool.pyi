from enum import IntEnum

from .pixels import _View

class Reduction(IntEnum):
    MAXIMUM = ...
    MEAN = ...
    MEAN_OF_PIXELS = ...
    SUM = ...

_Axis = tuple[int, int, int] | None

def pool(
    src: _View,
    dst: _View,
    down: _Axis,
    across: _Axis,
    reduction: Reduction,
    zero_point: int,
    truncate: bool,
    threads: int,
) -> None: ...
def route_to_maxima(
    src: _View,
    maxima: _View,
    grad_output: _View,
    grad_image: _View,
    down: _Axis,
    across: _Axis,
    threads: int,
) -> None: ...
