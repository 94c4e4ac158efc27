"""Plans of blurs and poolings, their routes, and regions of their results."""

from typing import NamedTuple

import numpy as np
from support import against_guard

from megimg._arrays.view import View, as_view, blank
from megimg._engine.planning import plan_steps
from megimg._plans.separable import SeparablePlan


class Flat(NamedTuple):
    """Equal taps, whose rounding errors all have one sign."""

    ksize: int

    def weights(self):
        return np.ones(self.ksize // 2 + 1)


def plan_of(step, image, layout="HWC", **facts):
    """For a Pipeline of one step."""
    chain = plan_steps(step._steps, as_view(image, layout).spec._replace(**facts))
    return chain.plans[0] if len(chain.plans) == 1 else chain


def flat_plan(image, height, width, border="reflect_101", value=0):
    spec = as_view(image, "HWC").spec
    return SeparablePlan(spec, Flat(height), Flat(width), border, value, None)


def run_whole(plan, image):
    """The result as a View, and the route."""
    dst = blank(plan.output)
    return dst, plan.run(as_view(image, plan.source.layout.name), dst)


def run_region(plan, image, region, guarded_side):
    """The same for a region, from a copy of just what it needs, beside an unreadable page."""
    src = as_view(image, plan.source.layout.name)
    part = against_guard(src.part(*plan.needs(region).slices).array, guarded_side)
    dst = against_guard(blank(plan.output.resized(*region.size)).array, guarded_side)
    return dst, plan.run(View(part, src.layout, None), View(dst, src.layout, None), region)


def route_of(step, image):
    return run_whole(plan_of(step, image), image)[1]
