"""Filters that choose one of a window's values: the entry points, and the choice of route.

- median_networks.pxd takes the medians of 3x3 and 5x5 windows by sorting networks.
- median_counts.pxd takes any other of uint8 from sliding histograms.
- median_ranks.pxd serves the other dtypes, and missing samples.
- morphology.pxd takes maxima and minima under any footprint.

Both images hold packed rows of one dtype: uint8, uint16, float32 or float64. As in blur.pyx, the
destination may be any rectangle of the filtered source.
"""

from ..common.pixels cimport F64, REPLICATE, U8, Border, data_of
from .median_counts cimport median_by_counts
from .median_networks cimport median_by_network
from .median_ranks cimport median_by_ranks
from .morphology cimport Footprint, Run, take_extremes
from .tiles cimport Images, images_of, threads_for


def median(src, dst, origin, Border border, fill, ksize, bint skips_nan, int threads):
    """NaN counts as the greatest value, unless it `skips_nan`. Returns the route's name."""
    cdef Images images = images_of(src, dst, origin, border, fill)
    cdef Py_ssize_t height = ksize[0], width = ksize[1]
    if height == width and width in (3, 5) and images.src.sample != F64 and not skips_nan:
        threads = threads_for(&images.dst, threads, width * width * images.src.sample_bytes)
        median_by_network(&images, width, threads)
        return "network"
    if images.src.sample == U8:
        median_by_counts(&images, height, width, threads_for(&images.dst, threads, 400))
        return "counts"
    median_by_ranks(&images, height, width, skips_nan, threads_for(&images.dst, threads, 4000))
    return "ranks"


def extremes(src, dst, origin, reach, runs, bint is_max, int threads):
    """The maxima or minima of the pixels under a footprint that lie inside the image.

    `reach` is how far it goes up, down, left and right. `runs` is None for that whole rectangle, or
    else intp rows of (y, x, length), counted from the centre.
    """
    cdef Images images = images_of(src, dst, origin, REPLICATE, None)
    cdef Footprint footprint
    footprint.up, footprint.down, footprint.left, footprint.right = reach
    footprint.runs, footprint.count = NULL, 0
    if runs is not None:
        footprint.runs, footprint.count = <const Run*>data_of(runs), len(runs)
    take_extremes(&images, footprint, is_max,
                  threads_for(&images.dst, threads,
                              (5 + footprint.count) * images.src.sample_bytes))
