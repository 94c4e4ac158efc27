"""A filter that is the same at every pixel, and is a symmetric window along each axis."""

import math
from collections.abc import Hashable
from copy import copy
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .._arrays.borders import BORDER_TAGS, fill_lanes, fill_pixel
from .._arrays.images import Array
from .._arrays.limits import MAX_KSIZE
from .._arrays.spec import ImageSpec, Region
from .._arrays.view import View, blank, copied
from .._kernels.common.pixels import Sample, has_packed_rows
from .._machine import require_memory
from .._options import Border
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .adjoints import fold_margins, narrowed, work_dtype
from .coarse_blur import CoarsePlan, plan_coarsely
from .light import Light, as_light, pixel_amounts
from .move import PadPlan, applied
from .plan import Effect, Plan
from .two_passes import TwoPasses
from .window import pixels_read

# The coarse method's range. Pairs of taps are counted on both axes together.
_FEW_PAIRS, _WORTH_PLANNING, _LONGEST_COARSE = 28, 2**23, 2048
_INT16_PAIRS = 100  # about as many as the plain method can sum in int16
_FLOAT_PAIRS = 64  # from which light is quicker from samples


class Window(Hashable, Protocol):
    def weights(self) -> NDArray[np.float64]:
        """New weights from the centre outwards, at any scale."""


class SeparablePlan(Plan):
    effect = Effect.BLENDS

    def __init__(
        self,
        source: ImageSpec,
        vertical: Window,
        horizontal: Window,
        border: Border,
        border_value: object,
        light: Light | None,
    ) -> None:
        source.require_computable()
        self.paints = border == "constant"
        self.source, self.output = source, source.resized(*source.size, self.paints)
        self._windows, self._border, self._light = (vertical, horizontal), border, light
        self._fill: Array | None = None
        if light:
            self._fill = pixel_amounts(fill_pixel(border_value, source), light).astype(np.float64)
        elif self.paints or border_value:  # A value that no tap reads is checked all the same.
            self._fill = fill_lanes(border_value, source)
        self._weights: _Weights | None = None
        self._sampled: TwoPasses | None = None

    def needs(self, region: Region) -> Region:
        vertical, horizontal, coarse = self._weights or self._make_weights()
        if self._sampled:
            return self._sampled.needs(region)
        rows, y_halo, x_halo, step = region.rows, len(vertical) - 1, len(horizontal) - 1, 1
        if coarse:
            rows, step = coarse.blended_rows(*rows), coarse.vertical.step
            y_halo, x_halo = coarse.vertical.halo, coarse.horizontal.halo
        height, width = self.source.size
        top, bottom = pixels_read(rows, y_halo, height, self._border)
        left, right = pixels_read(region.columns, x_halo, width, self._border)
        # The kernel counts coarse rows from the first that it is given.
        return Region(left, top - top % step, right, bottom)

    def run(self, src: View, dst: View, region: Region | None = None) -> object:
        vertical, horizontal, coarse = self._weights or self._make_weights()
        if self._sampled:
            return self._sampled.run(src, dst, region, self._light)
        origin = 0, 0
        if region:
            # The kernel takes the part for an image: taps leave it only where they leave the whole.
            given = self.needs(region)
            origin = region.top - given.top, region.left - given.left
        rest = BORDER_TAGS[self._border], self._fill, get_num_threads(), origin, coarse
        if self._light:
            with as_light(src, dst, self._light) as views:
                return kernels.blur.blur(*views, vertical, horizontal, *rest)
        if coarse and not has_packed_rows(src):
            src = View(copied(src.array), src.layout, None)
        return kernels.blur.blur(src, dst, vertical, horizontal, *rest)

    def _make_weights(self) -> "_Weights":
        is_bytes = self.source.sample is Sample.U8 and not self._light
        weights = _weights(*self._windows, *self.source.size, self._border, is_bytes)
        pairs = len(weights.vertical) + len(weights.horizontal)
        is_slow = pairs > (_INT16_PAIRS if is_bytes else _FLOAT_PAIRS) and not weights.coarse
        is_slow &= pairs * math.prod(self.source.size) > _WORTH_PLANNING
        if is_slow and self.source.sample is Sample.U8 and self.source.layout.name != "CHWN4":
            from .sampled_blur import plan_sampled

            halves = [half_kernel(window, MAX_KSIZE, "constant") for window in self._windows]
            self._sampled = plan_sampled(halves, self.source.size, self._border, self._fill)
        self._weights = weights
        return weights

    def scaled(self, factor: float) -> Plan | None:
        other = copy(self)
        other._fill = None if self._fill is None else self._fill * factor
        return None if self._light else other

    def adjoint(self, dy: View, src: View) -> Array:
        border = self._border
        require_memory(dy.array.nbytes, "the gradient")  # before the weights take any
        vertical, horizontal, _ = _weights(*self._windows, *self.source.size, border, False)

        def filtered(view: View, outside: Border) -> View:
            dst, zeros, tag = blank(view.spec), fill_lanes(0, view.spec), BORDER_TAGS[outside]
            kernels.blur.blur(view, dst, vertical, horizontal, tag, zeros, get_num_threads())
            return dst

        if border in ("constant", "reflect", "wrap"):  # the filter is then its own transpose
            return filtered(dy, border).array
        top, left = len(vertical) - 1, len(horizontal) - 1
        values = View(narrowed(dy.array, work_dtype(dy.array)), dy.layout, None)
        padded = applied(PadPlan(values.spec, ((top, top), (left, left)), "constant", 0), values)
        sums = filtered(View(padded, dy.layout, None), "constant")
        dx = fold_margins(sums, self.source.whole.shifted(top, left), border)
        return narrowed(dx, dy.array.dtype)


class _Weights(NamedTuple):
    vertical: NDArray[np.float64]
    horizontal: NDArray[np.float64]
    coarse: CoarsePlan | None


@lru_cache(maxsize=16)
def _weights(
    vertical: Window, horizontal: Window, height: int, width: int, border: str, is_bytes: bool
) -> _Weights:
    coarse = _coarse_plan(vertical, horizontal, height, width, border) if is_bytes else None
    return _Weights(
        half_kernel(vertical, height, border), half_kernel(horizontal, width, border), coarse
    )


def _coarse_plan(
    vertical: Window, horizontal: Window, height: int, width: int, border: str
) -> CoarsePlan | None:
    """None unless the coarse method is precise enough, and saves more than planning it costs."""
    axes = (vertical, height), (horizontal, width)
    pairs = sum(len(half_kernel(window, n, border)) for window, n in axes)
    plain = pairs if pairs < _INT16_PAIRS else 3 * pairs
    if pairs < _FEW_PAIRS or plain * height * width < _WORTH_PLANNING:
        return None
    # Folding leaves a jump at the kernel's end, which splines fit badly. So it is folded for an
    # axis whose border has twice the period.
    halves = [half_kernel(g, 2 * n - (border == "reflect_101"), border) for g, n in axes]
    if max(map(len, halves)) > _LONGEST_COARSE:
        return None
    plan = _fit(*(half.tobytes() for half in halves))
    return plan if plan and plan.cost() * (1 + 2 * len(halves[0]) / height) < plain else None


@lru_cache(maxsize=16)
def _fit(vertical: bytes, horizontal: bytes) -> CoarsePlan | None:
    """Remembered by the weights, which images of many sizes share."""
    return plan_coarsely(np.frombuffer(vertical), np.frombuffer(horizontal))


@lru_cache(maxsize=16)
def half_kernel(window: Window, n: int, border: str) -> NDArray[np.float64]:
    """The weights from the centre outwards, reaching no further than an axis of `n` needs."""
    weights = window.weights()
    weights /= 2 * weights.sum() - weights[0]

    period = {"wrap": n, "reflect": 2 * n, "reflect_101": max(2 * n - 2, 1)}.get(border)
    if len(weights) - 1 <= (period // 2 if period else n):
        return weights
    # Taps that read the same pixel from wherever the centre is become one.
    distance = np.arange(len(weights))
    distance = np.minimum(distance % period, -distance % period) if period else distance.clip(0, n)
    folded = np.bincount(distance, weights).astype(np.float64)
    folded[0] = 2 * folded[0] - weights[0]  # the centre has no mirror image to take the other half
    return folded
