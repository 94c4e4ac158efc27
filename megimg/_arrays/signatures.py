"""The types in the operators' signatures."""

from collections.abc import Callable, Sequence
from typing import Any, Concatenate, Literal, ParamSpec, Protocol, cast, overload

from numpy.typing import ArrayLike

from .checks import IntPair
from .images import Array, Image, PlainImage
from .quantized import Quantized

P = ParamSpec("P")

BorderValue = float | Sequence[float]
BorderValueLike = BorderValue | str
Premultiply = bool | Literal["auto"]
Sigma = float | Sequence[float | None]
KernelSize = int | Sequence[int | None]
Margins = IntPair | Sequence[IntPair]
Footprint = IntPair | ArrayLike
Level = float | Literal["otsu", "mean"]
Position = Sequence[int] | str
Weight = float | PlainImage
PerChannel = float | Sequence[float] | Array


class Operator(Protocol[P]):
    """It returns an array, or a `Quantized` if it is given one."""

    __name__: str

    @overload
    def __call__(self, image: PlainImage, *args: P.args, **kwargs: P.kwargs) -> Array: ...
    @overload
    def __call__(self, image: Quantized, *args: P.args, **kwargs: P.kwargs) -> Quantized: ...


def image_operator(function: Callable[Concatenate[Image, P], Any]) -> Operator[P]:
    """The same function. Overloads of its own would state its signature three times."""
    return cast("Operator[P]", function)
