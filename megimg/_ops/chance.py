"""What random steps are, and the numbers that they are drawn with."""

import math
from collections.abc import Sequence
from functools import partial
from hashlib import shake_128
from struct import Struct
from typing import Any

from .._arrays import checks
from .._arrays.spec import Size
from .arguments import number
from .declaration import Kind, Step

Span = tuple[float, float]
Drawn = tuple[Sequence[Step], Size]
"""Steps, and the size that they leave."""

_BLOCK = Struct("<24Q")


class Dice:
    """The numbers of one draw: a hash of its key, so they are the same on every machine."""

    __slots__ = ("_key", "_words")

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._words: list[int] = []

    def word(self) -> int:
        if not self._words:
            self._words = list(_BLOCK.unpack(shake_128(self._key).digest(_BLOCK.size)))
            self._key += b"+"
        return self._words.pop()

    def uniform(self, low: float, high: float) -> float:
        word = self._words.pop() if self._words else self.word()
        return low + (high - low) * (word >> 11) * 2.0**-53

    def below(self, count: int) -> int:
        return self.word() * count >> 64

    def happens(self, probability: float) -> bool:
        return self.uniform(0, 1) < probability

    def normal(self) -> float:
        radius = math.sqrt(-2 * math.log(1 - self.uniform(0, 1)))
        return radius * math.cos(self.uniform(0, math.tau))


class Random(Step):
    """A step that comes to other steps for each image. They depend on nothing but its size."""

    is_random = True

    def draw(self, size: Size, dice: Dice) -> Drawn:
        raise NotImplementedError


def _check_span(
    name: str, value: Any, centre: float | None, low: float, high: float, is_open: bool
) -> Span:
    if checks.is_sequence(value):
        first, last = (
            checks.finite(name, end) for end in checks.items(name, value, 2, "(low, high)")
        )
    elif centre is None:
        first = last = checks.finite(name, value)
    else:
        reach = number(0).check(name, value)
        first, last = centre - reach, centre + reach
        first = max(first, 0) if centre else first
    if first > last:
        raise ValueError(checks.wrong(name, "(low, high), in that order", value))
    if first < low or last > high or (is_open and first == low):
        limits = f"above {low:g} and up to {high:g}" if is_open else f"from {low:g} to {high:g}"
        raise ValueError(checks.wrong(name, f"a range that lies {limits}", value))
    return first, last


def span(centre: float | None, low: float, high: float, is_open: bool = False) -> Kind[Span]:
    """One number reaches so far from the `centre`, or without one is the only value."""
    one = {None: "one value", 0: "d for (-d, d)", 1: "d for (1 - d, 1 + d)"}[centre]  # type: ignore[index]
    check = partial(_check_span, centre=centre, low=low, high=high, is_open=is_open)
    shell = {None: "SPAN", 0: "SPAN_ABOUT_0", 1: "SPAN_ABOUT_1"}[centre]  # type: ignore[index]
    return Kind("FloatPair", check, f"(low, high), or {one}.", shell)


PROBABILITY = number(0, 1)._replace(shell="GAIN")
SEED = Kind("int", partial(checks.integer, low=0, high=2**64 - 1))
