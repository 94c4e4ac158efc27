"""The steps that hold other steps: maybe, one_of and each."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from .._arrays import checks
from .arguments import number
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

    @classmethod
    def checked(cls, branches: Sequence[Steps], weights: object) -> OneOf:
        count = len(branches)
        form = f"one number for each of the {count} choices"
        given = [1] * count if weights is None else checks.items("weights", weights, count, form)
        shares = tuple(number(0, 1e100).check("weights", weight) for weight in given)
        if not sum(shares):
            raise ValueError("one_of needs a choice" + " whose weight is above 0" * bool(count))
        return cls(branches, shares)

    def chosen(self, dice: Dice) -> Steps:
        place = dice.uniform(0, sum(self.weights))
        ends = zip(accumulate(self.weights), self.branches, strict=False)
        return next((steps for end, steps in ends if place < end), ())

    def __repr__(self) -> str:
        weights = f", weights={self.weights}" * (set(self.weights) != {1})
        return f"one_of({self._shown()}{weights})"


class Maybe(OneOf):
    """The weight of its one branch is a probability."""

    @classmethod
    def with_probability(cls, p: object, steps: Steps) -> Maybe:
        return cls([steps], (number(0, 1).check("p", p),))

    def chosen(self, dice: Dice) -> Steps:
        return self.branches[0] if dice.happens(self.weights[0]) else ()

    def __repr__(self) -> str:
        return f"maybe({self.weights[0]}, {self._shown()})"


class Each(_Holding):
    """A branch for each image of a batch."""

    def __repr__(self) -> str:
        return f"each({self._shown()})"
