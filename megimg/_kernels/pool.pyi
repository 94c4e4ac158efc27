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
