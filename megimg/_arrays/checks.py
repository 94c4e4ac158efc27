"""Checks of plain arguments. Each returns the value in its one normal form, or says what is wrong.

A bad type raises TypeError and a bad value ValueError.
"""

from __future__ import annotations

import math
import operator
import reprlib
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from .._options import OTHER_NAMES
from .limits import MAX_SIDE

T = TypeVar("T")
Name = TypeVar("Name", bound=str)

IntPair = int | Sequence[int]
FloatPair = float | Sequence[float]


def wrong(name: str, wanted: str, value: object) -> str:
    return f"{name} must be {wanted}, got {reprlib.repr(value)}"


def choice(name: str, value: object, options: Collection[Name]) -> Name:
    """The one of `options` that `value` spells: in any letter case, and with - or _."""
    if isinstance(value, str):
        if value in options:
            return value  # type: ignore[return-value]
        spelled = value.lower().replace("-", "_")
        for option in options:
            if option.lower() == OTHER_NAMES.get(spelled, spelled):
                return option
    error = ValueError if isinstance(value, str) else TypeError
    raise error(wrong(name, f"one of {', '.join(options)}", value))


def _is_bool(value: object) -> bool:
    return type(value).__name__ in ("bool", "bool_")  # Python's or NumPy's


def flag(name: str, value: Any) -> bool:
    if value is False or value is True:
        return value
    if _is_bool(value) or (type(value) is int and value in (0, 1)):
        return bool(value)
    raise TypeError(wrong(name, "True or False", value))


def integer(name: str, value: Any, low: int = 1, high: int = MAX_SIDE) -> int:
    if type(value) is not int:
        try:
            value = operator.index(None if _is_bool(value) else value)  # type: ignore[arg-type]
        except TypeError:
            raise TypeError(wrong(name, "a whole number", value)) from None
    if not low <= value <= high:
        raise ValueError(wrong(name, f"from {low} to {high}", value))
    return value  # type: ignore[no-any-return]


def real(name: str, value: Any) -> float:
    """Any real number, NaN and the infinities included."""
    if type(value) is float:
        return value
    try:
        if hasattr(value, "__float__") and not isinstance(value, (str, bytes, complex)):
            return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    except (TypeError, ValueError):
        pass
    raise TypeError(wrong(name, "a number", value))


def finite(name: str, value: object) -> float:
    number = real(name, value)
    if not math.isfinite(number):
        raise ValueError(wrong(name, "a finite number", value))
    return number


def positive(name: str, value: object) -> float:
    number = finite(name, value)
    if number <= 0:
        raise ValueError(wrong(name, "above 0", value))
    return number


def is_sequence(value: object) -> bool:
    return isinstance(value, (tuple, list, range)) or getattr(value, "ndim", 0) > 0


def items(name: str, value: Any, count: int, form: str) -> Sequence[Any]:
    """A sequence of exactly `count` things, which `form` describes."""
    if not is_sequence(value):
        raise TypeError(wrong(name, form, value))
    if len(value) != count:
        raise ValueError(wrong(name, form, value))
    return value  # type: ignore[no-any-return]


def pair(name: str, value: Any, check: Callable[[str, Any], T]) -> tuple[T, T]:
    """A (y, x) pair; one number stands for both."""
    if type(value) is not tuple or len(value) != 2:
        form = "one number or a (height, width) pair"
        value = items(name, value, 2, form) if is_sequence(value) else (value, value)
    return check(name, value[0]), check(name, value[1])


def box(value: object, check: Callable[[str, Any], T]) -> tuple[T, T, T, T]:
    """(left, top, right, bottom) around some area."""
    edges = items("box", value, 4, "(left, top, right, bottom)")
    left, top, right, bottom = map(check, ["box"] * 4, edges)
    if not (left < right and top < bottom):  # type: ignore[operator]
        raise ValueError(wrong("box", "(left, top, right, bottom) around some area", value))
    return left, top, right, bottom


def box_inside(edges: Sequence[float], height: int, width: int) -> None:
    left, top, right, bottom = edges
    if left < 0 or top < 0 or right > width or bottom > height:
        shown = ", ".join(f"{edge:.15g}" for edge in edges)
        raise ValueError(
            f"box ({shown}) reaches outside the picture, which is {width} wide and {height} high"
        )
