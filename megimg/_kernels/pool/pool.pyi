from enum import IntEnum

from ..common.pixels import Described

class Reduction(IntEnum):
    MAXIMUM = ...
    MINIMUM = ...
    MEAN = ...
    MEAN_OF_PIXELS = ...
    SUM = ...

_Axis = tuple[int, int, int] | None
_Part = tuple[int, int, int, int] | None

VERTICAL_ROUTES: tuple[str, ...]
HORIZONTAL_ROUTES: tuple[str, ...]
MAXIMA_ROUTES: tuple[str, ...]

def pool(
    src: Described,
    dst: Described,
    vertical: _Axis,
    horizontal: _Axis,
    reduction: Reduction,
    zero_point: int,
    truncate: bool,
    threads: int,
    rows: _Part = None,
    columns: _Part = None,
) -> tuple[str, str]: ...
def route_to_maxima(
    src: Described,
    maxima: Described,
    grad_output: Described,
    grad_image: Described,
    vertical: _Axis,
    horizontal: _Axis,
    threads: int,
) -> str: ...
def route_to_argmax(
    src: Described,
    grad_output: Described,
    grad_image: Described,
    vertical: _Axis,
    horizontal: _Axis,
    threads: int,
) -> str: ...
