"""Floats near the end of their range, whose sums overflow although their means do not.

Kernels take no care over that, since the CPU notes an overflow at no cost. When it has, the plan is
run again on smaller values, and that result replaces the samples that are not finite.
"""

import numpy as np

from .._arrays.spec import Region
from .._arrays.view import View, blank, copied
from .._runtime.openmp import tasks
from .plan import Plan

overflowed = tasks.overflowed


def run_in_range(plan: Plan, src: View, dst: View, region: Region | None = None) -> object:
    route = plan.run(src, dst, region)
    if overflowed():
        mend(plan, src, dst, region)
    return route


def mend(plan: Plan, src: View, dst: View, region: Region | None = None) -> None:
    """For a `dst` in whose making a float may have overflowed."""
    dtype = dst.array.dtype
    if dtype.kind not in "fV" or dtype == np.float16:  # which is summed as float32
        return
    factor = 2.0 ** (8 * dtype.itemsize)  # more than the terms of any sum in that precision
    scaled = plan.scaled(1 / factor)
    if scaled is None or (is_finite := np.isfinite(dst.array)).all():
        return
    with np.errstate(under="ignore", invalid="ignore"):
        smaller, again = copied(src.array), blank(dst.spec)
        smaller *= dtype.type(1 / factor)
        scaled.run(View(smaller, src.layout, None), again, region)
        most = np.nextafter(dtype.type(np.inf), dtype.type(0)) / dtype.type(factor)
        values = np.where(np.isfinite(again.array), again.array.clip(-most, most), again.array)
        np.copyto(dst.array, values * dtype.type(factor), "unsafe", where=~is_finite)
