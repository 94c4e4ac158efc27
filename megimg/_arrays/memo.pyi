from collections.abc import Callable
from typing import TypeVar

_Function = TypeVar("_Function", bound=Callable[..., object])

def remembered(function: _Function, size: int = ...) -> _Function: ...
