"""Telling type checkers that an operator returns an array, or a `Quantized` if it is given one."""

from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, cast, overload

from .images import Array, Image, PlainImage
from .quantized import Quantized

P = ParamSpec("P")


class Operator(Protocol[P]):
    __name__: str

    @overload
    def __call__(self, image: PlainImage, *args: P.args, **kwargs: P.kwargs) -> Array: ...
    @overload
    def __call__(self, image: Quantized, *args: P.args, **kwargs: P.kwargs) -> Quantized: ...


def image_operator(function: Callable[Concatenate[Image, P], Any]) -> Operator[P]:
    """The same function. Overloads of its own would state its signature three times."""
    return cast("Operator[P]", function)
