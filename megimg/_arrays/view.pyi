from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._kernels.common.pixels import Described, Sample
from .images import Array, Image, Result
from .layouts import Layout, Shape

class View(Described):
    array: Array
    layout: Layout
    origin: Any
    sample: Sample
    folded: bool
    axes: tuple[int, ...]
    height: int
    width: int
    channels: int

    def __init__(self, array: Array, layout: Layout, origin: object) -> None: ...
    def see_as_light(self, premultiply: bool, curve: object = None) -> None: ...
    def planes(self) -> Array: ...
    def part(self, rows: slice, columns: slice) -> View: ...
    def require_computable(self, advice: str) -> None: ...

def resolve_layout(shape: Shape, name: object) -> Layout: ...
def as_view(image: Image, layout: object) -> View: ...
def output_like(src: View, height: int, width: int, out: object, keep: bool = ...) -> View: ...
def output(
    src: View,
    shape: Shape,
    layout: Layout,
    out: object,
    keep: bool = ...,
    dtype: np.dtype[Any] | None = ...,
) -> View: ...
def allocate(shape: Shape, dtype: np.dtype[Any], *, zeroed: bool = ...) -> Array: ...
def copied(array: Array, dtype: DTypeLike | None = ...) -> Array: ...
def finish(src: View, dst: View) -> Result: ...
