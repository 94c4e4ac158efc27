# From a tile of a float64 image to its results, pixel by pixel.
#
# Chosen for every filter on float64, which also stands in for 32-bit integers. Positions, weights
# and sums are all float64. Every tap goes through the border, so any position is safe.

from libc.math cimport fabs, floor, isfinite
from libc.string cimport memcpy

from ..common.pixels cimport CONSTANT
from .source cimport Plane, Source, backdrop_of, column_of, row_of
from .tile cimport FARTHEST, MAX_TAPS, Box, Tile, position_of
from .weights cimport exact_weight


cdef inline void sample_float64(const Source* src, const Tile* tile, Box wanted,
                                const Plane* plane) noexcept nogil:
    """`wanted` is counted from the tile's corner."""
    cdef Py_ssize_t column, row, start
    cdef double u, v
    for row in range(wanted.top, wanted.bottom):
        for column in range(wanted.left, wanted.right):
            position_of(tile, column, row, &u, &v)
            start = row * plane.stride + column * src.pixel_bytes
            if not (isfinite(u) and isfinite(v) and _sum_window(src, plane, u, v, start)):
                memcpy(plane.results + start, backdrop_of(plane, start), src.pixel_bytes)


cdef inline bint _sum_window(const Source* src, const Plane* plane, double u, double v,
                             Py_ssize_t start) noexcept nogil:
    """False if the window misses the source."""
    u, v = min(max(u, -FARTHEST), FARTHEST), min(max(v, -FARTHEST), FARTHEST)
    cdef Py_ssize_t left = <Py_ssize_t>floor(u) - src.before, taps = src.taps
    cdef Py_ssize_t top = <Py_ssize_t>floor(v) - src.before, count = 0, k, j, y, c
    if src.border >= CONSTANT and not (-taps < left < src.pixels.width
                                       and -taps < top < src.pixels.height):
        return False
    cdef Py_ssize_t[MAX_TAPS] columns
    cdef double[MAX_TAPS] horizontal
    cdef double[MAX_TAPS * MAX_TAPS] weights
    cdef const char* pixels[MAX_TAPS * MAX_TAPS]
    cdef double vertical, total = 0, value
    for j in range(taps):
        columns[j] = column_of(src, left + j)
        horizontal[j] = exact_weight(src.filter, fabs(left + j - u))
    for k in range(taps):
        y = row_of(src, top + k)
        vertical = exact_weight(src.filter, fabs(top + k - v))
        for j in range(taps):
            weights[count] = horizontal[j] * vertical
            pixels[count] = (backdrop_of(plane, start) if y | columns[j] < 0
                             else plane.src + y * src.pixels.row_stride
                             + columns[j] * src.pixel_bytes)
            total += weights[count]
            count += weights[count] != 0  # or it would touch a NaN
    for c in range(src.pixels.lanes):
        value = 0
        for k in range(count):
            value += weights[k] * (<const double*>pixels[k])[c]
        (<double*>(plane.results + start))[c] = value / total
    return True
