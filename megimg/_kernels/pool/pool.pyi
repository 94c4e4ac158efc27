from enum import IntEnum

from ..common.pixels import Described

class Reduction(IntEnum):
    MAXIMUM = ...
    MEAN = ...
    MEAN_OF_PIXELS = ...
    SUM = ...

_Axis = tuple[int, int, int] | None

def pool(
    src: Described,
    dst: Described,
    down: _Axis,
    across: _Axis,
    reduction: Reduction,
    zero_point: int,
    truncate: bool,
    threads: int,
) -> None: ...
def route_to_maxima(
    src: Described,
    maxima: Described,
    grad_output: Described,
    grad_image: Described,
    down: _Axis,
    across: _Axis,
    threads: int,
) -> None: ...
def route_to_argmax(
    src: Described,
    grad_output: Described,
    grad_image: Described,
    down: _Axis,
    across: _Axis,
    threads: int,
) -> None: ...
