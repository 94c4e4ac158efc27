from typing import Any

from numpy.typing import NDArray

from .pixels import _View

SPARE_ENTRIES: int

def normalize(src: _View, dst: _View, tables: NDArray[Any], threads: int) -> None: ...
