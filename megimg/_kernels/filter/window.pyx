"""Sums over a window that is the same at every pixel: the entry points.

- correlation.pxd weighs any list of taps, in one pass or two.
- running_sums.pxd sums a rectangle of small integers, in a time that does not depend on its size.

As in blur.pyx, the destination may be any rectangle of the filtered source, with the same bits.
"""

from libc.math cimport floor
from libc.stdint cimport int32_t

from ..common.pixels cimport U8, Border, data_of
from .correlation cimport Pass, Tap, Unsharp, correlate_by_ring
from .running_sums cimport Box, sum_boxes
from .tiles cimport Images, images_of, threads_for


def correlate(src, dst, origin, Border border, fill, taps, unsharp, int threads):
    """Filter the View `src` into `dst` by the `Taps` of a correlation's plan.

    If there is an `unsharp` (amount, threshold), the sum is a detail that is added to the centre.
    """
    cdef Images images = images_of(src, dst, origin, border, fill)
    cdef int size = taps.size
    cdef Py_ssize_t before = len(taps.across), count = before + len(taps.window)
    cdef bytearray memory = bytearray(max(count, 1) * sizeof(Tap))
    cdef Tap* listed = <Tap*><char*>memory
    cdef Pass across = _listed(taps.across, images.src.lanes * size, size, listed)
    cdef Pass window = _listed(taps.window, images.src.lanes * size, size, listed + before)
    cdef Unsharp mask = Unsharp(unsharp[0], unsharp[1]) if unsharp else Unsharp(0, 0)
    correlate_by_ring(&images, across, window, taps.height, taps.halo, size, taps.bits, mask,
                      threads_for(&images.dst, threads, (count + 6) * size / 2.0))


cdef Pass _listed(rows, Py_ssize_t pixel_bytes, int size, Tap* taps) except *:
    cdef Py_ssize_t i, count = len(rows)
    cdef const double* row = <const double*>data_of(rows) if count else NULL
    cdef int k
    for i in range(count):
        taps[i].row, taps[i].offset = <Py_ssize_t>row[0], <Py_ssize_t>row[1] * pixel_bytes
        taps[i].is_summed, taps[i].outputs = row[2] != 0, (row[3] != 0) + 2 * (row[4] != 0)
        for k in range(2):
            if size == 2:
                taps[i].weights[k].q15 = <int32_t>((<unsigned><int>row[3 + k] & 0xffff) * 0x10001u)
            elif size == 4:
                taps[i].weights[k].single = <float>row[3 + k]
            else:
                taps[i].weights[k].wide = row[3 + k]
        row += 5
    for i in range(count - 1, -1, -1):
        is_last = i == count - 1 or taps[i + 1].outputs != taps[i].outputs
        taps[i].run_end = i + 1 if is_last else taps[i + 1].run_end
    return Pass(taps, count)


def box(src, dst, origin, Border border, fill, ksize, offset, bint invert, int white, int threads):
    """The means of windows of `ksize`, for packed uint8 or uint16 whose sums fit 30 bits.

    With an `offset`, the result is instead `white` where the centre is above the mean less that.
    Returns the route's name.
    """
    cdef Images images = images_of(src, dst, origin, border, fill)
    cdef Box window
    window.height, window.width = ksize
    cdef Py_ssize_t area = window.height * window.width
    window.compares, window.invert, window.white = offset is not None, invert, white
    window.least = 0
    if window.compares:
        window.least = <int32_t>max(min(floor(-<double>offset * area), 2**30), -2**30)
    window.is_small = (images.src.sample == U8 and not window.compares and window.width <= 8
                       and 2 <= area <= 128)
    sum_boxes(&images, window, threads_for(&images.dst, threads, 12 if window.is_small else 30))
    return "short_sums" if window.is_small else "prefix_sums"
