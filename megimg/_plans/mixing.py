"""Plans that mix a second image into the first."""

from typing import NamedTuple

from .._arrays.dtypes import full_scale
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .move import copy
from .plan import Effect, Plan
from .tone import by_image, size_for

BLEND, OVER, SHIFT = range(3)


class Layer(NamedTuple):
    """What is mixed in. The views have one size, and are not folded."""

    image: View
    weights: View | None
    weight: float
    """A factor for the weights, or the one weight."""
    left: int = 0
    top: int = 0


class MixPlan(Plan):
    """`run` returns the kernel's route, unless the layer lies outside."""

    effect, is_linear = Effect.MAPS, False

    def __init__(self, source: ImageSpec, mixture: int, layer: Layer, colours: int) -> None:
        self.source = self.output = source
        self._mixture, self._layer, self._colours = mixture, layer, colours
        views = [view for view in layer[:2] if isinstance(view, View)]
        self._size = size_for(source.dtype, *(view.array.dtype for view in views))
        if mixture == BLEND and abs(layer.weight) > 8:
            self._size = 8
        self._full_scales = full_scale(source.dtype), full_scale(layer.image.array.dtype)

    def run(self, src: View, dst: View, region: Region | None = None) -> str | None:
        (image, weights, weight, left, top), made = self._layer, region or self.source.whole
        covered = Region(left, top, left + image.width, top + image.height)
        both = Region(*map(max, covered[:2], made[:2]), *map(min, covered[2:], made[2:]))
        if both != made:
            copy(src, dst)
        if min(both.size) <= 0:
            return None
        if both != covered:
            part = both.shifted(-top, -left).slices
            image, weights = image.part(*part), weights and weights.part(*part)
        rest = weight, self._colours, self._full_scales, self._size, get_num_threads()
        if both != made:
            src, dst = (
                view.part(*both.shifted(-made.top, -made.left).slices) for view in (src, dst)
            )
        for source, target in by_image(src, dst, False):
            route: str = kernels.tone.mix(self._mixture, source, image, weights, target, *rest)
        return route
