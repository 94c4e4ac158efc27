from typing import Any

from numpy.typing import NDArray

def expand(
    src: NDArray[Any], dst: NDArray[Any], times: tuple[int, ...], tiled: bool, threads: int
) -> None: ...
