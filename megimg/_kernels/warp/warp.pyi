from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.pixels import Border, Described
from ..common.taps import Filter

def warp(
    src: Described,
    copies: Sequence[tuple[Described, tuple[float, float], tuple[float, float]]],
    dst: Described,
    coordinates: NDArray[Any],
    images: NDArray[np.intp],
    filter: Filter | None,
    ties_up: bool,
    border: Border,
    fill: NDArray[Any],
    antialias: bool,
    done: tuple[int, int, int, int] | None,
    threads: int,
) -> None: ...
def follow_axis(
    indices: NDArray[np.intp],
    n: int,
    step: float,
    start: float,
    filter: Filter | None,
    ties_up: bool,
    border: Border,
) -> tuple[int, int]: ...
def scatter(
    grad_image: Described,
    grad_output: Described,
    coordinates: NDArray[Any],
    images: NDArray[np.intp],
    filter: Filter | None,
    ties_up: bool,
    border: Border,
    threads: int,
) -> None: ...
def slopes(
    src: Described,
    grad_output: Described,
    coordinates: NDArray[Any],
    images: NDArray[np.intp],
    filter: Filter,
    border: Border,
    fill: NDArray[Any],
    result: NDArray[np.float64],
    threads: int,
) -> None: ...
