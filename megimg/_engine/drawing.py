"""From steps that are random to the fixed ones that they come to for one image."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from .._arrays.spec import ImageSpec, Size
from .._ops.branches import Each, OneOf
from .._ops.chance import Dice, Random
from .._ops.declaration import Step
from .merging import GEOMETRY, may_merge, merged
from .planning import foreseen

Settle = Callable[[Sequence[Step]], Sequence[Step]]
"""Replaces the steps that need the image's pixels."""


def drawn(
    steps: Sequence[Step], spec: ImageSpec, keys: Iterable[bytes], settle: Settle | None = None
) -> list[Step]:
    """Each image of the batch takes one of the `keys`."""
    if spec.batch == 1:
        return _Draw(spec, Dice(next(iter(keys))), settle).of(steps)
    one = spec.with_batch(1)
    return [
        Each([tuple(_Draw(one, Dice(key), None).of(steps)) for key in islice(keys, spec.batch)])
    ]


class _Draw:
    """Fixed steps are planned only if a later step needs the size that they leave."""

    def __init__(self, spec: ImageSpec, dice: Dice, settle: Settle | None) -> None:
        self._first, self._dice, self._settle = spec, dice, settle
        self._done: list[Step] = []
        self._spec, self._seen = spec, 0  # after so many of those
        # The geometry at their end: where it starts, its input's size, and whether any was drawn.
        self._start, self._size, self._is_drawn = 0, spec.size, False

    def of(self, steps: Sequence[Step]) -> list[Step]:
        self._add_all(steps, False)
        self._end_run()
        return self._done

    def _add_all(self, steps: Sequence[Step], are_chosen: bool) -> None:
        for step in steps:
            if not step.is_random:
                self._add(step, are_chosen, None)
            elif isinstance(step, Random):
                before = self._output().size
                made, size = step.draw(before, self._dice)
                for one in made:
                    self._add(one, True, before)
                self._spec = self._spec if size == before else self._spec.resized(*size)
                self._seen = len(self._done)
            elif isinstance(step, OneOf):
                self._add_all(step.chosen(self._dice), True)

    def _output(self) -> ImageSpec:
        if self._seen < len(self._done):
            self._spec = foreseen(self._done[self._seen :], self._spec)
            self._seen = len(self._done)
        return self._spec

    def _add(self, step: Step, is_drawn: bool, size: Size | None) -> None:
        """`size` is that of its input, if it starts some geometry and that is known."""
        if step.name in GEOMETRY:
            if self._start == len(self._done):
                self._size = size or self._output().size
            self._is_drawn |= is_drawn
            self._done.append(step)
            return
        self._end_run()
        self._done.append(step)
        if step.needs_pixels and self._settle:
            self._done, self._spec, self._seen = [*self._settle(self._done)], self._first, 0
        elif step.needs_pixels:
            raise ValueError(
                f"{step.name} needs the image's values, which a draw of random steps does not have "
                "here: run it as a pass of its own"
            )
        self._start, self._is_drawn = len(self._done), False

    def _end_run(self) -> None:
        if self._is_drawn and may_merge(run := self._done[self._start :]):
            self._output()
            self._done[self._start :] = merged(run, self._size)
            self._seen = len(self._done)
