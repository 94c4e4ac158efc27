"""correlate and sharpen."""

from typing import Any

import numpy as np

from .._arrays.dtypes import full_scale
from .._arrays.images import Array
from .._arrays.limits import MAX_TAPS
from .._arrays.points import as_reals
from .._arrays.spec import ImageSpec
from .._plans.alpha import AlphaKept
from .._plans.correlation import CorrelationPlan, Weights, is_mean
from .._plans.light import light_for
from .._plans.plan import Plan
from .._plans.separable import half_kernel
from .arguments import DTYPE, FILTER_BORDER, NODATA, PREMULTIPLY, Bordered, border_argument, number
from .blur import SIGMA, derived
from .declaration import Argument, Kind, Op


def _check_kernel(name: str, value: Any) -> Array:
    shape = np.shape(kernel := as_reals(name, value))
    if len(shape) != 2 or not kernel.size:
        advice = "; for one row write [[1, 2, 1]]" * (len(shape) == 1)
        raise ValueError(f"{name} must be a 2-D array of weights, got shape {shape}{advice}")
    if kernel.size > MAX_TAPS:
        raise ValueError(f"{name} must have at most {MAX_TAPS} weights, got shape {shape}")
    return kernel.copy()


class Correlate(Bordered):
    """Replace each pixel by a weighted sum of the pixels around it.

    As in OpenCV's `filter2D` and SciPy's `correlate`, the kernel is not flipped, and is anchored at
    `size // 2`. A weight of 0 reads nothing.
    """

    examples = """
        >>> correlate(np.array([[0, 10, 40, 10]], np.uint8), [[-1, 0, 1]], dtype=np.int16)
        array([[ 0, 40,  0,  0]], dtype=int16)
    """
    command = """Filter pictures with weights of your own.

    The kernel is not flipped or scaled. This one embosses:

        megimg correlate photo.jpg -o relief.jpg --kernel '-2 -1 0; -1 1 1; 0 1 2'
    """

    kernel = Argument(Kind("ArrayLike", _check_kernel, "A 2-D array.", "GRID"), "The weights.")
    dtype = Argument(
        DTYPE.or_none(), "The result's type, for sums that the image's own would clip.", None
    )
    border = border_argument("reflect_101", FILTER_BORDER)
    premultiply = PREMULTIPLY
    nodata = NODATA

    def check(self) -> None:
        super().check()
        self._weights = Weights.of(self.kernel)

    def plan(self, spec: ImageSpec) -> Plan:
        is_own_type = self.dtype is None or self.dtype == spec.dtype
        keeps_values = is_mean(self._weights) and is_own_type
        if spec.quantized and not keeps_values:
            raise ValueError(
                "a Quantized image needs a kernel that adds up to 1, and no dtype: use to_float()"
            )
        light = light_for(spec, self.premultiply, paints=self.border == "constant")
        how = self.border, self.border_value, light if keeps_values else None, self.dtype
        plan = CorrelationPlan(spec, self._weights, *how)
        # A gain or a derivative of alpha would hide the result.
        has_alpha = self.premultiply is True or (self.premultiply == "auto" and spec.has_alpha)
        return AlphaKept(plan) if has_alpha and not keeps_values else plan

    def plan_values(self, spec: ImageSpec) -> Plan:
        return CorrelationPlan(spec, self._weights, self.border, self.border_value)

    def plan_weights(self, spec: ImageSpec) -> Plan:
        """Only a mean can do without some of its samples."""
        weights = self._weights if is_mean(self._weights) else Weights.of(1.0 * (self.kernel != 0))
        return CorrelationPlan(spec, weights, self.border, self.border_value)


class Sharpen(Op):
    """Strengthen fine detail, by an unsharp mask.

    The detail is the image less its unrounded `gaussian_blur`. The result is the image plus
    `amount` times the detail, wherever the detail's size is at least `threshold`.
    """

    examples = """
        >>> sharpen(np.array([[50, 50, 50, 150, 150, 150]], np.uint8))
        array([[ 49,  44,  20, 180, 156, 151]], dtype=uint8)
    """
    command = """Strengthen fine detail, as after a shrink.

        megimg sharpen photo.jpg -o crisp.jpg --amount 0.6 --threshold 2
    """

    sigma = Argument(SIGMA, "The size of the detail, in pixels.", 1.0, by_position=True)
    amount = Argument(number(-1000, 1000), "How much of the detail to add.", 1.0)
    threshold = Argument(
        number(0), "Detail under this, in stored units, is left as it is. It spares noise.", 0
    )
    premultiply = PREMULTIPLY
    nodata = NODATA

    def check(self) -> None:
        self._windows = [derived(sigma, 0) for sigma in self.sigma]

    def plan(self, spec: ImageSpec) -> Plan:
        halves = map(half_kernel, self._windows, spec.size, ["reflect_101"] * 2)
        column, row = (np.concatenate([half[:0:-1], half]) for half in halves)
        light = light_for(spec, self.premultiply)
        if not self.threshold:
            weights = Weights(-self.amount * column[:, None], row, 1 + self.amount)
            return CorrelationPlan(spec, weights, "reflect_101", None, light)
        unsharp = self.amount, self.threshold / (full_scale(spec.dtype) if light else 1)
        detail = Weights(-column[:, None], row, 1)
        return CorrelationPlan(spec, detail, "reflect_101", None, light, unsharp=unsharp)

    def plan_weights(self, spec: ImageSpec) -> Plan:
        return self.with_checked(threshold=0).plan(spec)
