"""gaussian_blur: a kernel for each axis, folded to the image's size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import checks
from .._arrays.borders import (
    BORDER_TAGS,
    BorderValue,
    check_border_value,
    choose_border,
    fill_lanes,
    fill_pixel,
)
from .._arrays.images import Array, Image, Result
from .._arrays.limits import MAX_KSIZE, MAX_SIGMA
from .._arrays.memo import remembered
from .._arrays.quantized import Quantized
from .._arrays.signatures import image_operator
from .._arrays.view import View, as_view, copied, finish, output_like
from .._kernels.common.pixels import Sample, has_packed_rows
from .._machine import require_memory
from .._options import BLUR_BORDERS, BlurBorder, LayoutName
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .coarse_blur import CoarsePlan, plan_coarsely
from .light import as_light, check_light, pixel_amounts

Sigma = float | Sequence[float | None] | None
KernelSize = int | Sequence[int | None] | None

# Without σ, MegEngine and OpenCV take these for short kernels. From the centre outwards.
_FIXED = {1: [1], 3: [2, 1], 5: [6, 4, 1], 7: [18, 14, 7, 2]}
_REACH = 9.6  # σ, beyond which a weight is under 1e-20 of the centre's
# The coarse method's range. Pairs of taps are counted on both axes together.
_FEW_PAIRS, _WORTH_PLANNING, _LONGEST_COARSE = 28, 2**23, 2048
_INT16_PAIRS = 100  # about as many as the plain method can sum in int16


class Gaussian(NamedTuple):
    """One axis. A σ of 0 stands for a fixed kernel."""

    sigma: float
    ksize: int


@image_operator
def gaussian_blur(
    image: Image,
    sigma: Sigma = None,
    *,
    ksize: KernelSize = None,
    border: BlurBorder | None = None,
    border_value: BorderValue | None = None,
    premultiply: bool = False,
    linear_light: bool = False,
    layout: LayoutName | None = None,
    out: Array | Quantized | None = None,
) -> Result:
    """Smooth an image with a Gaussian.

    Parameters
    ----------
    image : array_like or Quantized
    sigma, ksize : number or (y, x) pair, optional
        The standard deviation and the odd length of the window, in pixels. Each axis needs one
        of them, and derives the other if that is None or 0. A sigma of 0 alone blurs nothing.
    premultiply : bool
        The last channel is straight alpha: weigh the colours by it.
    linear_light : bool
        The values are sRGB: filter the intensities that they stand for.
    border, border_value
        Any but transparent: reflect_101 by default, or constant if a value is given.
    layout, out
        As for every operator; see docs/conventions.md.

    Examples
    --------
    >>> gaussian_blur(np.array([[0, 0, 160, 0, 0]], np.uint8), ksize=3)
    array([[ 0, 40, 80, 40,  0]], dtype=uint8)
    """
    src = as_view(image, layout)
    border = choose_border(border, border_value, "reflect_101", BLUR_BORDERS)
    src.require_computable("")
    down, across = check_gaussians(sigma, ksize)
    values, light = check_border_value(border_value), check_light(src, premultiply, linear_light)
    dst = output_like(src, src.height, src.width, out)
    tag, threads = BORDER_TAGS[border], get_num_threads()
    is_bytes = src.sample is Sample.U8 and not light
    plan = _plan(down, across, src.height, src.width, border, is_bytes)
    if light:
        fill = pixel_amounts(fill_pixel(values, src), light).astype(np.float64)
        with as_light(src, dst, light) as views:
            kernels.blur.blur(*views, plan.down, plan.across, tag, fill, threads)
        return finish(src, dst)
    # A value that no tap reads is checked all the same.
    lanes = fill_lanes(values, src) if border == "constant" or values != (0,) else None
    if plan.coarse:
        packed = src if has_packed_rows(src) else View(copied(src.array), src.layout, None)
        kernels.blur.blur_coarsely(packed, dst, plan.coarse, tag, lanes, threads)
    else:
        kernels.blur.blur(src, dst, plan.down, plan.across, tag, lanes, threads)
    return finish(src, dst)


@remembered
def check_gaussians(sigma: object, ksize: object) -> tuple[Gaussian, Gaussian]:
    """The Gaussians down and across, with whatever was left out derived."""
    sigmas, ksizes = checks.pair("sigma", sigma, _sigma), checks.pair("ksize", ksize, _ksize)
    return _derived(sigmas[0], ksizes[0]), _derived(sigmas[1], ksizes[1])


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


def _derived(sigma: float | None, ksize: int) -> Gaussian:
    if sigma is None and not ksize:
        raise ValueError("each axis needs a sigma or a ksize; a sigma of 0 leaves an axis as it is")
    if not sigma and not ksize:
        return Gaussian(0, 1)
    sigma = sigma or 0
    if not sigma and ksize not in _FIXED:
        sigma = 0.3 * ((ksize - 1) / 2 - 1) + 0.8
    return Gaussian(sigma, ksize or math.floor(8 * sigma + 1.5) | 1)


class Plan(NamedTuple):
    down: NDArray[np.float64]
    across: NDArray[np.float64]
    coarse: CoarsePlan | None


@lru_cache(maxsize=16)
def _plan(
    down: Gaussian, across: Gaussian, height: int, width: int, border: str, is_bytes: bool
) -> Plan:
    coarse = _coarse_plan(down, across, height, width, border) if is_bytes else None
    return Plan(half_kernel(down, height, border), half_kernel(across, width, border), coarse)


def _coarse_plan(
    down: Gaussian, across: Gaussian, height: int, width: int, border: str
) -> CoarsePlan | None:
    """None unless the coarse method is precise enough, and saves more than planning it costs."""
    axes = (down, height), (across, width)
    pairs = sum(len(half_kernel(gaussian, n, border)) for gaussian, n in axes)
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
def _fit(down: bytes, across: bytes) -> CoarsePlan | None:
    """Remembered by the weights, which images of many sizes share."""
    return plan_coarsely(np.frombuffer(down), np.frombuffer(across))


@lru_cache(maxsize=16)
def half_kernel(gaussian: Gaussian, n: int, border: str) -> NDArray[np.float64]:
    """The weights from the centre outwards, reaching no further than an axis of `n` needs."""
    sigma, ksize = gaussian
    if sigma:
        radius = min(ksize // 2, int(_REACH * sigma))
        require_memory(40 * radius, "working out the Gaussian's weights")
        weights = np.exp(-0.5 * (np.arange(radius + 1) / sigma) ** 2)
    else:
        weights = np.array(_FIXED[ksize], np.float64)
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
