"""Plans that see to a file's alpha around another plan."""

from collections.abc import Callable

import numpy as np

from .._arrays.dtypes import full_scale, range_of
from .._arrays.images import Array
from .._arrays.layouts import PLANES
from .._arrays.spec import ImageSpec, Region, Units
from .._arrays.view import View, blank
from .._kernels.common.pixels import Sample, convert
from .light import amounts, as_light, light_for
from .plan import Effect, Plan, Wrapper


def weighed_by_alpha(plan_for: Callable[[ImageSpec], Plan], spec: ImageSpec) -> Plan:
    """The plan of a filter whose kernel has no `premultiply`, with a file's colours weighed."""
    plan = plan_for(spec)
    is_mean = plan.effect is Effect.BLENDS and plan.units is Units.KEPT
    if not (is_mean and light_for(spec, "auto", paints=plan.paints)):
        return plan
    dtype = np.dtype("f4" if spec.sample <= Sample.F32 else "f8")
    floats = ImageSpec((spec.batch, 1, *spec.size, spec.channels), PLANES, dtype)
    return _Premultiplied(plan, plan_for(floats))


class _Premultiplied(Wrapper):
    def __init__(self, plain: Plan, on_floats: Plan) -> None:
        super().__init__(plain)
        self._plan = on_floats

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        with as_light(src, dst, (True, False)) as (source, target):
            filtered = blank(self._plan.output.resized(dst.height, dst.width))
            route = self._plan.run(amounts(source), filtered, region)
            convert(filtered, target)
        return route


class HiddenColoursKept(Wrapper):
    """Clear pixels get the colours of a plain run, so a move by whole pixels changes no value."""

    def __init__(self, weighed: Plan, plain: Plan) -> None:
        super().__init__(weighed)
        self._plain = plain

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        route = self._plan.run(src, dst, region)
        planes = dst.planes()
        is_clear = planes[:, -1:, :, :, -1:] == 0
        if is_clear.any():
            plain = blank(dst.spec)
            self._plain.run(src, plain, region)
            np.copyto(_whole_pixels(planes), _whole_pixels(plain.planes()), where=is_clear)
        return route


def _whole_pixels(planes: Array) -> Array:
    """With a pixel's lanes as one item, which NumPy copies many times as fast."""
    size = planes.shape[-1] * planes.itemsize
    return planes.view(f"u{size}" if size in (1, 2, 4, 8) else f"V{size}")


class AlphaKept(Wrapper):
    """The last channel stays as it is, at the scale of the result's dtype."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.output = plan.output._replace(is_opaque=plan.source.is_opaque)

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        route = self._plan.run(src, dst, region)
        if region:
            given = self.needs(region)
            src = src.part(*region.shifted(-given.top, -given.left).slices)
        alpha, dtype = src.planes()[:, -1, :, :, -1], self.output.dtype
        if (gain := full_scale(dtype) / full_scale(alpha.dtype)) != 1:
            alpha = alpha.astype(np.float64) * gain
            alpha = (
                np.nan_to_num(alpha).round().clip(*range_of(dtype)) if dtype.kind in "iu" else alpha
            )
        dst.planes()[:, -1, :, :, -1] = alpha
        return route
