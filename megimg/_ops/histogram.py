"""histogram."""

from collections.abc import Sequence

import numpy as np

from .._arrays import checks
from .._arrays.canvas import as_planes
from .._arrays.dtypes import range_of
from .._arrays.images import Array, PlainImage
from .._arrays.limits import MAX_BINS
from .._arrays.view import View, as_view, copied
from .._kernels.common.pixels import Sample
from .._machine import require_memory
from .._options import LayoutName
from .._plans.missing import missing_planes
from .._plans.tone import colours_of
from .._plans.window import packed
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from .arguments import VALUE_RANGE


def histogram(
    image: PlainImage,
    bins: int = 256,
    *,
    value_range: Sequence[float] | None = None,
    layout: LayoutName | None = None,
) -> Array:
    """Count the values of each channel in bins of equal width.

    As in NumPy, a bin holds its lower edge, and the last bin its upper edge too. Values outside the
    range, NaN and missing samples are not counted. The images of a batch are counted together.

    Parameters
    ----------
    image : array_like
        One image or a batch.
    bins : int
        How many.
    value_range : (low, high), optional
        The outer edges. By default they hold every level of an integer dtype, or 0 to 1 for floats.
    layout : str, optional
        The meaning of the axes, such as "NCHW". It is needed unless they are HW or HWC.

    Returns
    -------
    ndarray
        int64, of shape (channels, bins), or (bins,) if the layout has no channels.

    Examples
    --------
    >>> histogram(np.array([[0, 63, 64, 255]], np.uint8), 4)
    array([2, 1, 0, 1])
    """
    src, bins = as_view(image, layout), checks.integer("bins", bins, 1, MAX_BINS)
    spec = src.spec
    colours_of(spec, False)
    if spec.dtype.kind == "c":
        raise TypeError(f"image must hold real numbers, got dtype {spec.dtype}")
    low, high = 0.0, 1.0
    if value_range is not None:
        low, high = VALUE_RANGE.check("value_range", value_range)
    elif spec.dtype.kind in "biu":
        low, high = range_of(spec.dtype)[0], range_of(spec.dtype)[1] + 1
    edges = np.linspace(float(low), float(high), bins + 1)
    if not (edges[1:] > edges[:-1]).all() or bins / (high - low) > 1e300:
        raise ValueError(checks.wrong("value_range", f"wide enough for {bins} bins", value_range))

    view = as_planes(src)
    if spec.has_missing or spec.sample is Sample.OPAQUE:
        view = View(copied(view.array, np.float64), view.layout, None)
        view.array[missing_planes(src, spec, False)] = np.nan
    by_level = (
        view.sample in (Sample.U8, Sample.U16)
        and view.height * view.width >= 256**spec.dtype.itemsize // 8
    )
    threads = get_num_threads()
    require_memory(8 * (threads + 2) * spec.channels * max(bins, 65536), "the histogram")
    counts = sum(
        kernels.tone.histograms(
            packed(one, spec.dtype.newbyteorder("=")) if by_level else one,
            None if by_level else edges,
            threads,
        )[0]
        for one in (as_planes(view, np.s_[i : i + 1]) for i in range(spec.batch))
    )
    result = np.asarray(_in_bins(np.asarray(counts), edges) if by_level else counts)
    return result if "C" in spec.layout.name else result[0]


def _in_bins(counts: Array, edges: Array) -> Array:
    """From counts of each level."""
    starts = np.append(np.ceil(edges[:-1]), np.floor(edges[-1]) + 1).clip(0, counts.shape[1])
    totals = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    return np.diff(totals[:, starts.astype(np.intp)])
