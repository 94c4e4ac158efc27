from typing import Any

from numpy.typing import NDArray

from ..common.pixels import Described

SPARE_ENTRIES: int

def normalize(src: Described, dst: Described, tables: NDArray[Any], threads: int) -> None: ...
