"""gaussian_blur."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import checks
from .._arrays.limits import MAX_KSIZE, MAX_SIGMA
from .._arrays.spec import ImageSpec
from .._machine import require_memory
from .._plans.light import light_for
from .._plans.plan import Plan
from .._plans.separable import SeparablePlan
from . import arguments
from .arguments import FILTER_BORDER, Bordered, border_argument
from .declaration import Argument, Kind, Step

# Without σ, MegEngine and OpenCV take these for short kernels. From the centre outwards.
_FIXED = {1: [1], 3: [2, 1], 5: [6, 4, 1], 7: [18, 14, 7, 2]}
_REACH = 9.6  # σ, beyond which a weight is under 1e-20 of the centre's


class Gaussian(NamedTuple):
    """One axis. A σ of 0 stands for a fixed kernel."""

    sigma: float
    ksize: int

    def weights(self) -> NDArray[np.float64]:
        if not self.sigma:
            return np.array(_FIXED[self.ksize], np.float64)
        radius = min(self.ksize // 2, int(_REACH * self.sigma))
        require_memory(40 * radius, "working out the Gaussian's weights")
        return np.exp(-0.5 * (np.arange(radius + 1) / self.sigma) ** 2)


def _sigma(name: str, value: Any) -> float | None:
    if value is None:
        return None
    sigma = checks.finite(name, value)
    if not 0 <= sigma <= MAX_SIGMA:
        raise ValueError(checks.wrong(name, f"from 0 to {MAX_SIGMA}", value))
    return sigma


def _ksize(name: str, value: Any) -> int:
    ksize = 0 if value is None else checks.integer(name, value, 0, MAX_KSIZE)
    if ksize and ksize % 2 == 0:
        raise ValueError(checks.wrong(name, f"odd, such as {ksize - 1} or {ksize + 1}", value))
    return ksize


def derived(sigma: float | None, ksize: int) -> Gaussian:
    if sigma is None and not ksize:
        raise ValueError("each axis needs a sigma or a ksize; a sigma of 0 leaves an axis as it is")
    if not sigma and not ksize:
        return Gaussian(0, 1)
    sigma = sigma or 0
    if not sigma and ksize not in _FIXED:
        sigma = 0.3 * ((ksize - 1) / 2 - 1) + 0.8
    return Gaussian(sigma, ksize or math.floor(8 * sigma + 1.5) | 1)


_PAIR = "One number, or a (y, x) pair."
SIGMA = Kind("Sigma", partial(checks.pair, check=_sigma), _PAIR, "PAIR")
_KSIZE = Kind("KernelSize", partial(checks.pair, check=_ksize), _PAIR, "PIXEL_PAIR")


class GaussianBlur(Bordered):
    """Smooth an image with a Gaussian.

    Each axis needs a `sigma` or a `ksize`, and derives the other if that is None or 0. A sigma of 0
    alone blurs nothing.
    """

    examples = """
        >>> gaussian_blur(np.array([[0, 0, 160, 0, 0]], np.uint8), ksize=3)
        array([[ 0, 40, 80, 40,  0]], dtype=uint8)
    """
    command_name = "blur"
    command = """Soften pictures with a Gaussian blur.

    Give --sigma, --ksize or both.

        megimg blur scan.png -o soft.png --sigma 2.5
        megimg blur photo.jpg -o streaked.jpg --sigma 20,0
    """

    sigma = Argument(SIGMA.or_none(), "The standard deviation, in pixels.", None, by_position=True)
    ksize = Argument(
        _KSIZE.or_none(), "The odd length of the window: by default about 8 sigma.", None
    )
    border = border_argument("reflect_101", FILTER_BORDER)
    premultiply = arguments.PREMULTIPLY
    linear_light = arguments.LINEAR_LIGHT
    nodata = arguments.NODATA

    def check(self) -> None:
        super().check()
        self._windows = tuple(map(derived, self.sigma or (None, None), self.ksize or (0, 0)))

    def plan(self, spec: ImageSpec) -> Plan:
        light = light_for(spec, self.premultiply, self.linear_light, self.border == "constant")
        vertical, horizontal = self._windows
        return SeparablePlan(spec, vertical, horizontal, self.border, self.border_value, light)

    @classmethod
    def from_options(cls, background: str | None, **options: Any) -> Step:
        if options["sigma"] is None and options["ksize"] is None:
            raise ValueError("give --sigma, --ksize or both")
        return super().from_options(background, **options)
