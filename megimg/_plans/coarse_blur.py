"""Plans a wide blur of uint8 that skips most of its work, and still lies under a level from exact.

A wide kernel is nearly a sum of cubic B-splines that stand a `step` apart. Horizontally, the image
is smoothed by one spline, and the kernel then needs only every step-th tap. Vertically, only every
step-th smoothed row is even made, and the spline serves again to blend the rows between.

The steps are chosen by the worst error that any image could show, with the weights as rounded.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Weights = NDArray[np.float64]

_ONE = 32768
_WHITE = 255 * 128  # errors are in 128ths of a level
# Half a level, less what the kernel may lose in rounding: 0.5 as it merges rows, 1 in each of the
# three sums that follow, and 1.5 as it blends.
_ALLOWED = 64 - 5 - 0.5
_UNDERSHOOT = 0.001  # a side's negative taps, with which no sum yet leaves int16's range
_NEGLIGIBLE = 4e-5  # a side's outermost taps, which are left out
_STEPS = (32, 24, 16, 12, 8, 6, 4, 3, 2)


class CoarseAxis(NamedTuple):
    """Weights are Q15, from the centre outwards, each for the mean of a tap and its mirror."""

    step: int
    spline: NDArray[np.int16]
    taps: NDArray[np.int16]
    error: float

    @property
    def halo(self) -> int:
        """How far from a pixel its taps read, through the spline."""
        return (len(self.taps) - 1) * self.step + len(self.spline) - 1


class CoarsePlan(NamedTuple):
    vertical: CoarseAxis
    horizontal: CoarseAxis
    blends: NDArray[np.int16]

    def cost(self) -> float:
        """Of a sample, in pairs of taps of the plain method."""
        y, x = (len(axis.spline) + len(axis.taps) for axis in (self.vertical, self.horizontal))
        return 4 + 1.3 * (y + 1.6 * x) / self.vertical.step

    def blended_rows(self, top: int, bottom: int) -> tuple[int, int]:
        """The span of the coarse rows from which these are blended: four for each."""
        step = self.vertical.step
        return (top // step - 1) * step, ((bottom - 1) // step + 2) * step + 1


def plan_coarsely(vertical: Weights, horizontal: Weights) -> CoarsePlan | None:
    """For two kernels given from the centre outwards; None if int16 is too coarse for them."""
    # A vertical step saves work on both axes, so it has first call on the error.
    rows = _coarsest(vertical, math.inf, 0.62 * _ALLOWED, True)
    if rows is None:
        return None
    # Beyond this step, smoothing horizontally costs more than it saves.
    longest = math.sqrt(len(horizontal) / 2) + 1
    columns = _coarsest(horizontal, longest, _ALLOWED - rows.error, False)
    if columns is None:
        return None
    return CoarsePlan(rows, columns, _blends(rows.step)[:, 1:].repeat(2, 1).astype(np.int16))


def _coarsest(half: Weights, most: float, allowed: float, blended: bool) -> CoarseAxis | None:
    sigma = math.sqrt(2 * (half * np.arange(len(half)) ** 2).sum())
    steps = [step for step in _STEPS if step <= min(most, sigma / 1.75)]
    for step in [*steps[:4], 1]:
        axis = _fitted(half, step, blended)
        if axis.error <= allowed:
            return axis
    return None


def _fitted(half: Weights, step: int, blended: bool) -> CoarseAxis:
    spline = _spline(step)
    merge = _rounded(spline[len(spline) // 2 :])
    exact = _mirrored(half)
    if step == 1:
        rounded = _rounded(half)
    else:
        # What an output makes of one tap, on average over the rows of a step.
        shape = np.convolve(spline, spline) if blended else spline
        count = (len(half) - 1) // step + 2
        basis = _placed(shape, step, 2 * count - 1)
        basis = basis[count - 1 :] + basis[count - 1 :: -1]
        taps = _least_deviation(basis, _centred(exact, basis.shape[1]))
        taps[0] *= 2
        taps[np.cumsum(np.abs(taps[::-1]))[::-1] < _NEGLIGIBLE] = 0
        rounded = _rounded(taps if taps.clip(None, 0).sum() > -_UNDERSHOOT else taps.clip(0))

    # What each output weighs each source pixel by, against what it should.
    spread = _as_kernel(rounded)
    blends = _blends(step) / _ONE if blended else np.array([[0.0, 1, 0, 0]])
    rows = np.array([np.convolve(spread, [0, *blend]) for blend in blends])
    actual = rows @ _placed(_as_kernel(merge), step, rows.shape[1])
    length = max(actual.shape[1], len(exact) + 2 * step)
    wanted = _centred(exact, length)
    errors = [_centred(row, length) - np.roll(wanted, at) for at, row in enumerate(actual)]
    worst = (np.abs(errors).sum(1) + np.abs(np.sum(errors, 1))).max() / 2
    return CoarseAxis(step, merge, rounded, _WHITE * float(worst))


def _least_deviation(basis: Weights, wanted: Weights) -> Weights:
    """The amounts of each row that come near `wanted`, by reweighted least squares."""
    weighted = basis
    for _ in range(4):
        amounts = np.linalg.solve(weighted @ basis.T, weighted @ wanted)
        misses = np.abs(amounts @ basis - wanted)
        weighted = basis / (misses + 0.2 * misses.mean() + 1e-12)
    return np.asarray(amounts, np.float64)


def _spline(step: int) -> Weights:
    triangle = np.convolve(np.ones(step), np.ones(step))
    return np.convolve(triangle, triangle) / step**4


def _blends(step: int) -> Weights:
    """For each row of a step, the Q15 weights of the four nearest coarse rows."""
    blends = np.rint(_centred(_spline(step), 4 * step + 1)[:-1] * step * _ONE).clip(0, _ONE - 1)
    blends = blends.reshape(4, step)[::-1].T.copy()
    blends[:, 0] = _ONE - blends[:, 1:].sum(1)
    return blends


def _rounded(half: Weights) -> NDArray[np.int16]:
    """Q15 weights that add up to one, in an even number."""
    sums = np.cumsum(2 * half) - half[0]
    weights = np.diff(np.rint(sums * (_ONE / sums[-1])), prepend=0).clip(None, _ONE - 1)
    count = np.flatnonzero(weights)[-1] + 1
    return np.append(weights, 0)[: count + count % 2].astype(np.int16)


def _as_kernel(rounded: NDArray[np.int16]) -> Weights:
    half = rounded / (2 * _ONE)
    half[0] *= 2
    return _mirrored(half)


def _mirrored(half: Weights) -> Weights:
    return np.concatenate([half[:0:-1], half])


def _centred(kernel: Weights, length: int) -> Weights:
    result = np.zeros(length)
    result[(length - len(kernel)) // 2 :][: len(kernel)] = kernel
    return result


def _placed(shape: Weights, step: int, count: int) -> Weights:
    """`count` rows, each of which has `shape` a step further on."""
    rows = np.zeros((count, len(shape) + (count - 1) * step))
    for index, row in enumerate(rows):
        row[index * step :][: len(shape)] = shape
    return rows
