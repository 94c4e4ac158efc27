from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.pixels import Border, Described
from ..common.taps import Filter

_Four = tuple[int, int, int, int]
_Grid = tuple[float, float]
_Copies = Sequence[tuple[Described | None, _Four | None, _Grid, _Grid]]

ROUTES: dict[str, int]

def warp(
    src: Described,
    copies: _Copies,
    dst: Described,
    coordinates: NDArray[Any],
    images: NDArray[np.intp],
    filter: Filter | None,
    ties_up: bool,
    border: Border,
    fill: NDArray[Any],
    antialias: bool,
    done: _Four | None,
    threads: int,
    src_part: _Four | None = None,
    dst_part: _Four | None = None,
) -> int: ...
def needs(
    size: tuple[int, int],
    copies: _Copies,
    coordinates: NDArray[Any],
    output_size: tuple[int, int],
    region: _Four,
    filter: Filter | None,
    border: Border,
    antialias: bool,
    roughly: bool = False,
) -> list[_Four | None]: ...
def most_shrink(matrices: NDArray[np.float64], height: int, width: int) -> float: ...
def copy_box(src: Described, top: int, left: int, copy: Described, threads: int) -> None: ...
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
