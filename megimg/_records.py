"""Frozen dataclasses that cost next to nothing to define.

`dataclass(frozen=True)` writes and compiles six methods for each class, and a command defines so
many classes that this would be a tenth of its time on a small file. Records share one set.
"""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(*, kw_only: bool = False) -> Callable[[Class], Class]:
    """As `dataclass(frozen=True)`, without default factories or `__post_init__`.

    >>> @record()
    ... class Size:
    ...     height: int
    ...     width: int = 1
    >>> Size(2), Size(2) == Size(width=1, height=2)
    (Size(height=2, width=1), True)
    """

    def decorate(cls: Any) -> Any:
        for name, method in _METHODS.items():
            if name not in vars(cls):
                setattr(cls, name, method)
        members = fields(dataclass(init=False, repr=False, eq=False, kw_only=kw_only)(cls))
        cls._names = dict.fromkeys(member.name for member in members).keys()
        cls._compared = [member.name for member in members if member.compare]
        cls._defaults = {m.name: m.default for m in members if m.default is not MISSING}
        cls._positional = [member.name for member in members if not member.kw_only]
        return cls

    return decorate


def _init(self: Any, /, *args: object, **keywords: object) -> None:
    given = dict(zip(self._positional, args, strict=False), **keywords)
    values = vars(self)
    values.update(self._defaults, **given)
    if len(given) != len(args) + len(keywords) or values.keys() != self._names:
        raise TypeError(
            f"{type(self).__name__} takes {', '.join(self._names)}; "
            f"got {len(args)} by position, and {list(keywords)}"
        )


def _values(self: Any) -> tuple[object, ...]:
    return tuple([getattr(self, name) for name in self._compared])


def _eq(self: object, other: object) -> Any:
    return _values(self) == _values(other) if type(self) is type(other) else NotImplemented


def _repr(self: Any) -> str:
    shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._names)
    return f"{type(self).__name__}({shown})"


def _refuse(self: object, name: str, value: object = None) -> None:
    raise FrozenInstanceError(f"cannot change {name}: a {type(self).__name__} is immutable")


_METHODS = {
    "__init__": _init,
    "__eq__": _eq,
    "__hash__": lambda self: hash(_values(self)),
    "__repr__": _repr,
    "__setattr__": _refuse,
    "__delattr__": _refuse,
}
