"""box_blur: running sums for small integers, and a border and then pooling for the rest."""

import math

from .._arrays.dtypes import full_scale
from .._arrays.images import Array
from .._arrays.spec import ImageSpec, Region, Size
from .._arrays.view import View
from .._kernels.common.pixels import Sample
from .._options import Border
from .._plans.alpha import weighed_by_alpha
from .._plans.chain import Chain
from .._plans.light import light_for
from .._plans.move import PadPlan
from .._plans.plan import Plan
from .._plans.pooling import PoolPlan
from .._plans.window import WindowPlan, packed
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .arguments import FILTER_BORDER, NODATA, Bordered, border_argument, pixel_pair
from .declaration import Argument


class BoxBlur(Bordered):
    """Replace each pixel by the mean of a window around it.

    A window of even size reaches one pixel further up and left than down and right, as in OpenCV.
    """

    examples = """
        >>> box_blur(np.array([[0, 0, 90, 0, 0]], np.uint8), (1, 3))
        array([[ 0, 30, 30, 30,  0]], dtype=uint8)
    """
    command = """Replace each pixel by the mean of a window around it.

        megimg box-blur scan.png -o soft.png --ksize 5
    """

    ksize = Argument(pixel_pair(), "The window, in pixels.")
    border = border_argument("reflect_101", FILTER_BORDER)
    nodata = NODATA

    def plan(self, spec: ImageSpec) -> Plan:
        spec.require_computable()
        how = spec, self.ksize, self.border, self.border_value
        is_weighed = light_for(spec, "auto", paints=self.border == "constant")
        return (
            RunningSums(*how)
            if RunningSums.suit(spec, self.ksize) and not is_weighed
            else (pooled_means(*how))
        )


def pooled_means(spec: ImageSpec, ksize: Size, border: Border, value: object) -> Plan:
    """Floats need this: a running sum would carry its rounding, and any NaN, along the image."""
    height, width = ksize
    margins = (height // 2, (height - 1) // 2), (width // 2, (width - 1) // 2)
    padded = PadPlan(spec, margins, border, value)

    def means(source: ImageSpec) -> Plan:
        return PoolPlan(source, spec.size, (height, 1, 0), (width, 1, 0), "average")

    return Chain(spec, [padded, weighed_by_alpha(means, padded.output)])


class RunningSums(WindowPlan):
    comparison: tuple[float | None, bool, int] = None, False, 0
    """For a threshold: its offset, whether it is inverted, and the value of white."""

    @staticmethod
    def suit(spec: ImageSpec, ksize: Size) -> bool:
        is_small = spec.sample in (Sample.U8, Sample.U16) and spec.dtype.isnative
        return is_small and math.prod(ksize) * full_scale(spec.dtype) < 2**30

    def run(self, src: View, dst: View, region: Region | None = None) -> str:
        rest = self._size, *self.comparison, get_num_threads()
        src = packed(src, self.source.dtype)
        route: str = kernels.window.box(src, dst, *self._placing(region), *rest)
        return route

    def adjoint(self, dy: View, src: View) -> Array:
        return pooled_means(dy.spec, self._size, self._border, 0).adjoint(dy, src)
