# The windows of whole vectors of pixels: all that a routine which blends or copies them is given.
#
# Every window can be read in place, and so can the bytes between its rows. The routines test
# nothing; `classify_tile` and `apply_border` have seen to that.

from libc.stdint cimport int32_t

from ..common.tasks cimport ceil_div
from ..simd cimport prefetch_far
from .classify_tile cimport Reach
from .source cimport Plane
from .tile cimport TILE_WIDTH, VEC_PIXELS, WIDEST
from .tile_coords cimport TileCoords


cdef struct Windows:
    const char* base  # the first tap of a window at offset 0
    Py_ssize_t stride  # from one row of a window to the next
    Py_ssize_t vectors
    Py_ssize_t ahead, below  # bytes to what is prefetched, in the source and in the results
    const int32_t* offsets
    const int32_t* places  # these two are for `permute_rows`
    const int32_t* tables
    const float* horizontal  # the first pixel's weights, in rows of PITCH; the vertical ones follow
    char* results
    const Py_ssize_t* starts  # of each vector's results


cdef inline Windows windows_of(const TileCoords* coords, const Reach* reach, const Plane* plane,
                               Py_ssize_t height) noexcept nogil:
    cdef Windows w
    w.base, w.stride, w.ahead = plane.windows, reach.row_stride, reach.ahead
    w.offsets, w.horizontal = <const int32_t*>coords.offsets, <const float*>coords.horizontal[0]
    w.places, w.tables = <const int32_t*>coords.x, <const int32_t*>coords.y
    w.results, w.below = plane.results, height * plane.stride
    w.vectors, w.starts = coords.vectors, coords.starts
    return w


cdef inline void prefetch_windows(Windows w, Py_ssize_t vector, Py_ssize_t size) noexcept nogil:
    """Ask for what these pixels will read and write further down."""
    cdef const int32_t* offsets = w.offsets + vector * VEC_PIXELS
    cdef size_t phase = <size_t>vector // (TILE_WIDTH // VEC_PIXELS) * 3  # for steep rows
    cdef Py_ssize_t i, count = ceil_div(WIDEST * size, 32)
    cdef const char* src
    if <size_t>vector % (WIDEST // VEC_PIXELS):
        return
    for i in range(count):
        src = w.base + w.ahead + offsets[(phase + i * WIDEST // count) % WIDEST]
        prefetch_far(src)
        if size <= 4:  # gathers overlap few misses, so it pays to leave none
            prefetch_far(src + w.stride)
    for i in range(ceil_div(WIDEST * size, 64)):
        prefetch_far(w.results + w.starts[vector] + w.below + 64 * i)


cdef inline bint loads_backwards(Py_ssize_t stride, int row, int taps) noexcept nogil:
    """A load that is too wide for a window's row ends with it, if that is the last in memory."""
    return row == (taps - 1 if stride > 0 else 0)
