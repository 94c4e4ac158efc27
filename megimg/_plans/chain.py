"""Plans in a row, as one plan. Only the part of each output that the next plan reads is made."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from .._arrays.images import Array
from .._arrays.matrix import Matrices
from .._arrays.spec import ImageSpec, Region, Units
from .._arrays.view import View, blank, clamp
from .adjoints import narrowed, work_dtype
from .move import copy
from .overflow import run_in_range
from .plan import IDENTITY, Plan


class Chain(Plan):
    def __init__(self, source: ImageSpec, plans: Sequence[Plan]) -> None:
        self.plans: list[Plan] = []
        self.source, self.output = source, plans[-1].output if plans else source
        for plan in plans:
            if self.plans and (both := self.plans[-1].joined(plan)):
                self.plans[-1] = both
            else:
                self.plans.append(plan)
            self.effect = plan.effect if plan.effect > self.effect else self.effect
            self.paints |= plan.paints
            self.is_linear &= plan.is_linear

    @property
    def matrix(self) -> Matrices | None:
        matrices = [matrix for plan in self.plans if (matrix := plan.matrix) is not None]
        return reduce(np.matmul, matrices, IDENTITY) if len(matrices) == len(self.plans) else None

    @property
    def units(self) -> Units:
        return max((plan.units for plan in self.plans), default=Units.KEPT)

    def regions(self, region: Region | None) -> list[Region | None]:
        """What is needed of the input, and then of each plan's output. None is the whole."""
        regions = [region]
        for plan in reversed(self.plans):
            if region is not None or plan.only_crops:
                region = plan.needs(region or plan.output.whole)
                region = None if region == plan.source.whole else region
            regions.append(region)
        return regions[::-1]

    def needs(self, region: Region) -> Region:
        return self.regions(region)[0] or self.source.whole

    def run(self, src: View, dst: View, region: Region | None = None) -> list[object]:
        given, *regions = self.regions(region)
        if region is None and given is not None:
            src = src.part(*given.slices)
        # A crop has nothing left to do, as it is handed only what it keeps.
        passes = [pair for pair in zip(self.plans, regions, strict=True) if not pair[0].only_crops]
        if not passes:
            copy(src, dst)
            if src.mask is not None and dst.mask is not None:
                copy(src.mask, dst.mask)
        routes = []
        for left, (plan, part) in enumerate(passes, 1 - len(passes)):
            made = blank(plan.output.resized(*part.size) if part else plan.output) if left else dst
            routes.append(run_in_range(plan, src, made, part))
            clamp(made, plan.output)
            src = made
        return routes

    def adjoint(self, dy: View, src: View) -> Array:
        assert self.is_linear, "the values between the plans are not kept"
        dtype = dy.array.dtype  # to which the gradient is rounded once, at the end
        dy = View(narrowed(dy.array, work_dtype(dy.array)), dy.layout, None)
        for plan in reversed(self.plans):
            spec = plan.source
            zeros = View(np.broadcast_to(np.zeros((), spec.dtype), spec.shape), spec.layout, None)
            dy = View(plan.adjoint(dy, zeros), spec.layout, None)
        return narrowed(dy.array, dtype)
