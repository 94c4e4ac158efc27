"""The steps that hold other steps: maybe, one_of and each."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from .declaration import Step

if TYPE_CHECKING:  # Every command loads this module, and few need to draw.
    from .chance import Dice

Steps = tuple[Step, ...]


class _Holding(Step):
    def __init__(self, branches: Sequence[Steps], weights: tuple[float, ...] = ()) -> None:
        self.branches, self.weights = tuple(branches), weights
        self.needs_pixels = any(step.needs_pixels for steps in branches for step in steps)

    def _key(self, _: object) -> tuple[object, ...]:
        return self.name, self.branches, self.weights

    def _shown(self) -> str:
        return ", ".join(".".join(["Pipeline()", *map(repr, steps)]) for steps in self.branches)


class OneOf(_Holding):
    is_random = True

    def chosen(self, dice: Dice) -> Steps:
        place = dice.uniform(0, sum(self.weights))
        ends = zip(accumulate(self.weights), self.branches, strict=False)
        return next((steps for end, steps in ends if place < end), ())

    def __repr__(self) -> str:
        weights = f", weights={self.weights}" * (set(self.weights) != {1})
        return f"one_of({self._shown()}{weights})"


class Maybe(OneOf):
    """The weight of its one branch is a probability."""

    def chosen(self, dice: Dice) -> Steps:
        return self.branches[0] if dice.happens(self.weights[0]) else ()

    def __repr__(self) -> str:
        return f"maybe({self.weights[0]}, {self._shown()})"


class Each(_Holding):
    """A branch for each image of a batch."""

    def __repr__(self) -> str:
        return f"each({self._shown()})"
