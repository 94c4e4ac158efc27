from typing import Any

from ..._arrays.images import Array
from ..._arrays.view import View

def run(src: View, dst: View, stages: list[tuple[Any, ...]], size: int, threads: int) -> None: ...
def lookup(src: View, dst: View, tables: Array, threads: int) -> str: ...
def histograms(src: View, edges: Array | None, threads: int) -> Array: ...
def capped_sums(src: View, cap: float, threads: int) -> Array: ...
def content_spans(src: View, bounds: Array, size: int, threads: int) -> Array: ...
def clahe_tables(
    src: View, tables: Array, tile: tuple[int, int], limit: int, threads: int
) -> None: ...
def clahe_table(counts: Array, table: Array, area: int, limit: int) -> None: ...
def clahe(
    src: View,
    dst: View,
    tables: Array,
    tile: tuple[int, int],
    origin: tuple[int, int],
    threads: int,
) -> None: ...
def mix(
    mixture: int,
    a: View,
    b: View,
    weights: View | None,
    dst: View,
    weight: float,
    colours: int,
    full_scales: tuple[float, float],
    size: int,
    threads: int,
) -> str: ...
