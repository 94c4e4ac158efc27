"""The plan: one operator's work on images of one spec, settled before any pixel is read."""

from abc import ABC, abstractmethod
from copy import copy
from enum import IntEnum
from typing import Any

import numpy as np

from .._arrays.canvas import Canvas
from .._arrays.images import Array
from .._arrays.matrix import Matrices
from .._arrays.spec import ImageSpec, Region, Units
from .._arrays.view import View, blank

IDENTITY = np.eye(3)

Stage = tuple[Any, ...]
"""One loop of a tone program; see `tone.py`."""


class Effect(IntEnum):
    """What becomes of the values, from the mildest."""

    MOVES = 0
    """Each pixel of the output is a pixel of the input, or the border's."""
    SELECTS = 1
    """Each value is one of the same channel's, as in a maximum."""
    MAPS = 2
    """Each pixel is computed from one pixel."""
    BLENDS = 3
    """Pixels are mixed, which would turn labels into others."""


class Plan(ABC):
    """Plans are cached and shared between threads, so running one changes nothing in it.

    Making one refuses whatever can be refused, and is cheap: tables that grow with the image wait
    until they are used. Routes and precision are chosen for the whole output, never for a region.
    """

    source: ImageSpec
    output: ImageSpec
    effect = Effect.MOVES
    paints = False
    """Whether the output may show the constant border."""
    draws_over = False
    """Whether it leaves some pixels of `dst` as they were, under the transparent border."""
    only_crops = False
    """Whether the output is just the part of the input that it needs."""
    only_copies = False
    """Whether it `MAPS` pixels just by copying their samples to other channels."""
    mixes_channels = False
    """Whether it `MAPS` all of a pixel's channels to each."""
    neutral = 0.0
    """The value that adds nothing to a result, for a plan that selects or blends."""
    is_linear = True
    """Whether `adjoint` is the same whatever values the image holds."""
    surveys = False
    """Whether it depends on statistics of the whole input, which it therefore `needs`."""
    findings: Any = None
    notices: tuple[str, ...] = ()
    """What someone who saves the result as a picture should be told."""

    @property
    def matrix(self) -> Matrices | None:
        """The 3x3 matrix from the output's pixel centres (x, y, 1) to the input's, if any."""
        return IDENTITY

    @property
    def units(self) -> Units:
        return Units.CHANGED if self.effect is Effect.MAPS else Units.KEPT

    def needs(self, region: Region) -> Region:
        """The part of the input that this part of the output reads. It is never empty."""
        return self.source.whole if self.surveys else region

    @abstractmethod
    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        """Write the output into `dst`, which has packed rows. Returns the kernel's route.

        With a `region`, `src` holds just `needs(region)` and `dst` just the region, which gets the
        same bits as that part of the whole.
        """

    def run_and_crop(self, src: View, dst: View, region: Region) -> object:
        """`run` for a region, in a plan that `needs` the whole input."""
        whole = blank(self.output)
        route = self.run(src, whole)
        dst.array[...] = whole.part(*region.slices).array
        return route

    def adjoint(self, dy: View, src: View) -> Array:
        """The gradient of the image `src`, from that of the output."""
        raise ValueError("it has no gradient")

    def adjoint_without_ties(self, dy: View, src: View) -> Array:
        """The same, but of several equal maxima only one counts, as in PyTorch."""
        return self.adjoint(dy, src)

    def scaled(self, factor: float) -> "Plan | None":
        """For a plan that takes weighted means, the same for values that many times as large."""
        return None

    def survey(self, source: Canvas) -> object:
        """If it `surveys`, what it must know of the whole input, as something that pickles."""
        raise NotImplementedError

    def given(self, findings: object) -> "Plan":
        """The same plan with its survey made, which then needs only a region's own pixels."""
        other = copy(self)
        other.surveys, other.findings = False, findings
        return other

    def stages(self, size: int) -> list[Stage] | None:
        """Its work as part of a tone program in floats of `size` bytes, if that has its bits."""
        return None

    def joined(self, following: "Plan") -> "Plan | None":
        """One plan that gives the bits of this and the next with less work, if there is one."""
        return None


class Wrapper(Plan):
    """A plan that has the geometry of another, and does more around running it."""

    def __init__(self, plan: Plan) -> None:
        self.source, self.output, self._plan = plan.source, plan.output, plan
        self.effect, self.paints, self.notices = plan.effect, plan.paints, plan.notices
        self.surveys = plan.surveys

    @property
    def matrix(self) -> Matrices | None:
        return self._plan.matrix

    @property
    def units(self) -> Units:
        return self._plan.units

    def needs(self, region: Region) -> Region:
        return self._plan.needs(region)

    @property
    def wrapped(self) -> Plan:
        return self._plan

    def survey(self, source: Canvas) -> object:
        return self._plan.survey(source)

    def given(self, findings: object) -> Plan:
        other = copy(self)
        other.surveys, other._plan = False, self._plan.given(findings)
        return other


def scaling(y_step: float, y_start: float, x_step: float, x_start: float) -> Matrices:
    """The matrix under which output i reads at step * i + start, on each axis."""
    return np.array([[x_step, 0, x_start], [0, y_step, y_start], [0, 0, 1]], np.float64)
