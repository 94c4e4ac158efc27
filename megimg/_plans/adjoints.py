"""What the plans' adjoints share."""

from typing import Any

import numpy as np

from .._arrays.dtypes import sample_of
from .._arrays.images import Array
from .._arrays.spec import Region
from .._arrays.view import View, allocate, copied
from .._kernels.common import taps
from .._kernels.common.pixels import Sample
from .._options import Border
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads


def work_dtype(*arrays: Array) -> np.dtype[Any]:
    """What sums over these arrays are kept in."""
    single = all(sample_of(array.dtype) <= Sample.F32 for array in arrays)
    return np.dtype(np.float32 if single else np.float64)


def narrowed(sums: Array, dtype: np.dtype[Any]) -> Array:
    """Sums in a gradient's own dtype. Too large a one becomes infinite, as it does in a kernel."""
    with np.errstate(over="ignore"):
        return sums if sums.dtype == dtype else copied(sums, dtype)


def blank_gradient(dy: View, src: View) -> View:
    """Room for the gradient of `src`."""
    return View(allocate(src.array.shape, dy.array.dtype), src.layout, None)


def through_transposes(dy: View, src: View, vertical: taps.Taps, horizontal: taps.Taps) -> Array:
    """The gradient of a separable filter: the same engine, over the transposed taps."""
    dx = blank_gradient(dy, src)
    vertical, horizontal = (
        taps.transposed(vertical, dx.height),
        taps.transposed(horizontal, dx.width),
    )
    kernels.resample.resample(dy, dx, vertical, horizontal, get_num_threads())
    return dx.array


def fold_margins(padded: View, inside: Region, border: Border) -> Array:
    """The part `inside` of `padded`, with the margins added to the pixels that they show.

    `padded` is spoilt.
    """
    values, layout = padded.array, padded.layout
    for axis, (first, end) in (layout.y_axis, inside.rows), (layout.x_axis, inside.columns):
        lines = np.moveaxis(values, axis, 0)
        _fold(lines[first:end], lines[:first], -first, border)
        _fold(lines[first:end], lines[end:], end - first, border)
        values = np.moveaxis(lines[first:end], 0, axis)
    return copied(values)


def _fold(inside: Array, margin: Array, start: int, border: Border) -> None:
    """Add each line of `margin`, the first of which lies at `start`, to the line that it shows."""
    n = len(inside)
    if border == "replicate" or n == 1:
        inside[0 if start < 0 else -1] += margin.sum(axis=0)
        return
    period = {"wrap": n, "reflect": 2 * n}.get(border, 2 * n - 2)
    if len(margin) > period:  # lines a period apart show the same
        rest = len(margin) % period
        whole = margin[rest:].reshape(-1, period, *margin.shape[1:]).sum(axis=0)
        _fold(inside, whole, start + rest, border)
        margin = margin[:rest]
    while len(margin):
        place = start % period
        count = min(len(margin), (n if place < n else period) - place)
        if place < n:
            inside[place : place + count] += margin[:count]
        else:
            end = period - place + (border != "reflect")
            inside[end - count : end] += margin[:count][::-1]
        margin, start = margin[count:], start + count
