"""A wide blur of uint8 in floats, at a cost that does not grow with its width.

A blurred image is smooth, so it is worked out only every few pixels, and a cubic B-spline fills in
the rest. The samples are made with the spline's own smoothing taken out of the kernel. This serves
where `coarse_blur.py`'s int16 cannot: for light, and for the widest kernels.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .._arrays.borders import BORDER_TAGS
from .._arrays.images import Array
from .._arrays.spec import Region, Size
from .._kernels.common import taps
from .._kernels.common.pixels import fill_border_indices
from .._options import Border
from .two_passes import TwoPasses

Weights = NDArray[np.float64]

_STEPS_IN_SIGMA = 3
_LEAST_STEP = 3
_MOST_ERROR = 1e-4  # The weights' deviations add up to at most this, on each axis.
_MOST_WEIGHTS = 1 << 23


class SampledBlur(TwoPasses):
    def __init__(self, vertical: "_Axis", horizontal: "_Axis", fill: Array | None) -> None:
        super().__init__((vertical.sample, horizontal.sample), (vertical.blend, horizontal.blend))
        self._inside, self._fill = (vertical.inside, horizontal.inside), fill

    def between(self, floats: Array, region: Region | None) -> None:
        if self._fill is not None and self._fill.any():
            rows, columns = region.slices if region else (slice(None), slice(None))
            outside = 1 - np.outer(self._inside[0][rows], self._inside[1][columns])
            fill = self._fill.reshape(floats.shape[1], 1, 1, -1)
            floats += (outside[..., None] * fill).astype(floats.dtype)


def plan_sampled(
    halves: Sequence[Weights], size: Size, border: Border, fill: Array | None
) -> SampledBlur | None:
    """For kernels given from the centre outwards. None if they are too narrow, or not smooth."""
    fits = [_fitted(half) for half in halves]
    if max(step for step, _ in fits) < _LEAST_STEP:
        return None
    pairs = list(zip(fits, size, strict=True))
    for (step, kernel), n in pairs:
        span = n if border == "wrap" else min(len(kernel), n)
        if (step == 1 and len(kernel) > 128) or (n // step + 4) * span > _MOST_WEIGHTS:
            return None
    vertical, horizontal = (_Axis(*fit, n, border) for fit, n in pairs)
    return SampledBlur(vertical, horizontal, fill if border == "constant" else None)


def _spline(distances: Weights) -> Weights:
    d = np.abs(distances)
    return np.asarray((np.maximum(2 - d, 0) ** 3 - 4 * np.maximum(1 - d, 0) ** 3) / 6)


def _fitted(half: Weights) -> tuple[int, Weights]:
    """The longest step that is precise enough, and the whole kernel that makes its samples."""
    kernel = np.concatenate([half[:0:-1], half])
    sigma = math.sqrt(2 * math.fsum(half * np.arange(len(half)) ** 2))
    step = int(sigma / _STEPS_IN_SIGMA + 0.01)
    while step > 1:
        # Sampled, the spline is 1 + D/6 for the second difference D. Its inverse is a series in D.
        term = sharpened = exact = np.pad(kernel, 5 * step)
        for _ in range(3):
            term = (2 * term - np.roll(term, step) - np.roll(term, -step)) / 6
            sharpened = sharpened + term
        for offset in step // 4, step // 2:
            places = np.arange(-1, 3) * step - offset
            parts = zip(_spline(places / step), places, strict=True)
            made = sum(weight * np.roll(sharpened, place) for weight, place in parts)
            if math.fsum(np.abs(made - exact)) > _MOST_ERROR:
                break
        else:
            return step, sharpened[2 * step : -2 * step]
        step = step * 2 // 3
    return 1, kernel


class _Axis:
    """Sample j lies at pixel (j - 1) * step."""

    def __init__(self, step: int, kernel: Weights, n: int, border: Border) -> None:
        margin = step > 1
        count, reach = (n - 1) // step + 1 + 3 * margin, len(kernel) // 2
        shown = np.empty((count - 1) * step + len(kernel), np.intp)
        fill_border_indices(shown, -margin * step - reach, n, BORDER_TAGS[border])
        self.sample = taps.through(kernel, shown, step, n)
        windows = sliding_window_view(shown >= 0, len(kernel))[::step]
        self.inside = np.array([kernel[own].sum() for own in windows if border == "constant"])
        """Under the constant border, the share of each sample's weight that is not on that."""
        self.blend = taps.spline(n, step) if margin else taps.area(n, n, 0, n)
