"""A weighted sum over a window: the list of its taps, and the arithmetic that is precise enough."""

import math
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from .._arrays.borders import fill_pixel
from .._arrays.dtypes import full_scale
from .._arrays.images import Array
from .._arrays.spec import ImageSpec, Region, Size, Units
from .._arrays.view import View, blank
from .._kernels.common.pixels import Sample
from .._options import Border
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .adjoints import fold_margins, narrowed, work_dtype
from .light import Light, as_light, pixel_amounts
from .move import PadPlan, applied
from .plan import Plan
from .window import WindowPlan

_MOST_ERROR = 0.3  # levels, before the result is rounded
_MOST_FLOAT32_TAPS = 256
_MODERATE = 1e20  # a weight past this, or its inverse, could leave float32's range


class Weights(NamedTuple):
    """The kernel is `grid`, or with `across` the product of that column and this row. `centre` is
    added to its anchor."""

    grid: Array
    across: Array | None = None
    centre: float = 0

    @classmethod
    def of(cls, kernel: Array) -> "Weights":
        """As two passes, if it has rank one and they are less work."""
        y, x = np.unravel_index(np.abs(kernel).argmax(), kernel.shape)
        if np.count_nonzero(kernel) <= sum(kernel.shape) + 3:
            return cls(kernel)
        row = kernel[y]
        if np.abs(row).max() < 2**31 and (row % 1 == 0).all():  # whole factors keep sums exact
            row = row / np.gcd.reduce(row.astype(np.int64))
        column = kernel[:, x, None] / row[x]
        is_product = (np.abs(column * row - kernel) <= 1e-15 * np.abs(kernel)).all()
        return cls(column, row) if is_product else cls(kernel)

    @property
    def size(self) -> Size:
        return len(self.grid), self.grid.shape[1] if self.across is None else len(self.across)

    def flipped(self) -> "Weights":
        """Of odd size, so that the anchor stays in the middle."""
        height, width = self.size
        grid = np.zeros((height | 1, self.grid.shape[1] | 1))
        grid[:height, : self.grid.shape[1]] = self.grid
        across = None if self.across is None else np.append(self.across, [0] * (1 - width % 2))
        return Weights(grid[::-1, ::-1], None if across is None else across[::-1], self.centre)


class Taps(NamedTuple):
    """What the kernel reads. A tap is (row, column, whether it reads the sums of the pass `across`,
    its weight for a row of output, its weight for the next)."""

    across: Array
    window: Array
    height: int
    halo: int
    size: int
    """The bytes of a sum."""
    bits: int = 0
    """After the point, in a sum of int16."""


class CorrelationPlan(WindowPlan):
    """`run` returns the bytes of a sum."""

    def __init__(
        self,
        source: ImageSpec,
        weights: Weights,
        border: Border,
        border_value: object,
        light: Light | None = None,
        dtype: np.dtype[Any] | None = None,
        unsharp: tuple[float, float] | None = None,
    ) -> None:
        """With `unsharp`, the sum times an amount is added to the pixel, from a threshold up."""
        source.require_computable()
        super().__init__(source, weights.size, border, border_value)
        if dtype is not None and dtype != source.dtype:
            self.output = self.output._replace(dtype=dtype, levels=None, is_data=True)
        if light:
            self._fill = pixel_amounts(fill_pixel(border_value, source), light).astype(np.float64)
        self._weights, self._light, self._unsharp = weights, light, unsharp
        self._is_mean = unsharp is not None or is_mean(weights)
        is_bytes = source.sample is self.output.sample is Sample.U8 and not (light or unsharp)
        self._taps = (is_bytes and _in_int16(weights)) or _listed(weights, self._float_size())

    def _float_size(self) -> int:
        source, output, (grid, across, centre) = self.source, self.output, self._weights
        if max(source.sample, output.sample) > Sample.F32:
            return 8
        passes = [grid] if across is None else [grid, across]
        sizes = np.abs(np.concatenate([weights[weights != 0] for weights in passes]))
        if sizes.size and not 1 / _MODERATE < sizes.min() <= sizes.max() < _MODERATE:
            return 8
        if output.dtype.kind not in "iu":
            return 4 if sizes.size <= _MOST_FLOAT32_TAPS else 8
        gain = math.prod(np.abs(weights).sum() for weights in passes) + abs(centre)
        gain *= 1 + abs(self._unsharp[0]) if self._unsharp else 1
        peak = full_scale(source.dtype) if source.dtype.kind in "iu" else math.inf
        return 4 if gain * (sizes.size + 3) * peak * 2**-24 < _MOST_ERROR else 8

    @property
    def units(self) -> Units:
        return Units.KEPT if self._is_mean else Units.CHANGED

    def run(self, src: View, dst: View, region: Region | None = None) -> int:
        rest = *self._placing(region), self._taps, self._unsharp, get_num_threads()
        if self._light:
            with as_light(src, dst, self._light) as views:
                kernels.window.correlate(*views, *rest)
        else:
            kernels.window.correlate(src, dst, *rest)
        return self._taps.size

    def scaled(self, factor: float) -> Plan | None:
        if self._light or self._unsharp or self.output.dtype != self.source.dtype:
            return None
        other = copy(self)
        other._fill = None if self._fill is None else self._fill * factor
        return other

    def adjoint(self, dy: View, src: View) -> Array:
        if self._unsharp:
            raise ValueError("sharpen has no gradient with a threshold")
        top, left = (side // 2 for side in self._size)
        values = View(narrowed(dy.array, work_dtype(dy.array)), dy.layout, None)
        if not self.paints:
            margins = PadPlan(values.spec, ((top, top), (left, left)), "constant", 0)
            values = View(applied(margins, values), dy.layout, None)
        CorrelationPlan(values.spec, self._weights.flipped(), "constant", 0).run(
            values, sums := blank(values.spec)
        )
        inside = self.source.whole.shifted(top, left)
        with np.errstate(over="ignore", invalid="ignore"):  # as in the kernel
            dx = sums.array if self.paints else fold_margins(sums, inside, self._border)
        return narrowed(dx, dy.array.dtype)


def is_mean(weights: Weights) -> bool:
    """Whether they add up to 1, as nearly as people type them."""
    grid, across, centre = weights
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(abs(grid.sum() * (1 if across is None else across.sum()) + centre - 1) < 1e-3)


def _listed(weights: Weights, size: int, bits: int = 0) -> Taps:
    (grid, across, centre), (height, width) = weights, weights.size
    both = np.zeros((height + 1, grid.shape[1], 5))
    both[:-1, :, 3] = both[1:, :, 4] = grid
    both[..., 0] = np.arange(height + 1)[:, None]
    both[..., 1] = np.arange(grid.shape[1]) - grid.shape[1] // 2
    both[..., 2] = across is not None
    window = both[both[..., 3:].any(axis=-1)]
    if centre:
        anchor = [[height // 2, 0, 0, centre, 0], [height // 2 + 1, 0, 0, 0, centre]]
        window = np.concatenate([window, anchor])
    first = np.zeros((0 if across is None else width, 5))
    if across is not None:
        first[:, 1], first[:, 3] = np.arange(width) - width // 2, across
    return Taps(first[first[:, 3] != 0], window, height, width // 2, size, bits)


def _in_int16(weights: Weights) -> Taps | None:
    """For uint8 as Q7 and weights as Q15, unless the result could be too far out."""
    (grid, across, centre), error = weights, 0.0
    if not np.abs(grid).max() < _MODERATE or (across is not None and not across.any()):
        return None
    if across is not None:
        gain = np.abs(across).sum()
        across, error = _as_q15(across / gain)
        grid = grid * gain
    window = np.append(grid, centre)
    # Sums may wrap round on the way, so long as the last does not.
    most = max(window[window > 0].sum(), -window[window < 0].sum())
    if across is not None and across.min() < 0:
        most = np.abs(window).sum()
    shift = max(math.ceil(math.log2(most or 1) - 1e-6), 0)
    if shift > 6:
        return None
    levels, own = _as_q15(window / 2**shift)
    if error * np.abs(grid).sum() + own * 2**shift > _MOST_ERROR:
        return None
    return _listed(Weights(levels[:-1].reshape(grid.shape), across, levels[-1]), 2, 7 - shift)


def _as_q15(weights: Array) -> tuple[Array, float]:
    """With the most by which their sum of uint8 can be out, for rounded weights and products."""
    levels = np.rint(weights * 2**15).clip(1 - 2**15, 2**15 - 1)
    if np.abs(levels[is_slight := np.abs(levels) < 6]).sum() < 12:  # as a Gaussian's tails are
        levels[is_slight] = 0
    return levels, 255 * np.abs(levels / 2**15 - weights).sum() + np.count_nonzero(levels) / 256
