"""From sums to means, for the jobs in which the horizontal pass does not divide.

Those include all whose windows differ in area, whose padding has a value, or whose results are cut
towards zero. A window's area is its height times an entry in a table of widths. That table and the
sums must have room for a last whole vector.
"""

from ..common.pixels cimport F32
from ..common.tasks cimport ceil_div
from ..simd cimport (VEC_BYTES, add_f32, add_f64, at_least_f64, div_f32, div_f64, floor_f64,
                     i32_to_f32, load, mul_f32, mul_f64, splat_f32, splat_f64, store, sub_f32,
                     sub_f64, truncate_f32_to_i32, vec)
from .reducer cimport Reducer
from .windows cimport Axis


cdef struct Mean:
    double area  # of every window, if padding counts; else 0
    double zero_point  # the padding's value
    bint truncate
    const char* widths  # for each sample of an output row, its window's width in the work type


cdef inline void list_widths(const Reducer* reducer, const Axis* axis, char* widths) noexcept nogil:
    cdef Py_ssize_t x, i, width, lanes = reducer.lanes
    for x in range(axis.count):
        width = axis.windows[x].end - axis.windows[x].start
        for i in range(x * lanes, (x + 1) * lanes):
            if reducer.work == F32:
                (<float*>widths)[i] = width
            else:
                (<double*>widths)[i] = width


cdef inline void divide_sums(const Mean* mean, const Reducer* reducer, Py_ssize_t height,
                             char* sums, Py_ssize_t count) noexcept nogil:
    """In place, for one output row whose windows hold `height` rows of the image."""
    if reducer.work == F32:
        _divide(mean, height, sums, count, 4)
    else:
        _divide(mean, height, sums, count, 8)


cdef inline void _divide(const Mean* mean, Py_ssize_t height, char* sums, Py_ssize_t count,
                         int size) noexcept nogil:
    cdef bint by_area = mean.area != 0, shifted = mean.zero_point != 0
    cdef bint truncate = mean.truncate, single = size == 4
    cdef vec areas = splat_f32(mean.area) if single else splat_f64(mean.area)
    cdef vec heights = splat_f32(height) if single else splat_f64(height)
    cdef vec zeros = splat_f32(mean.zero_point) if single else splat_f64(mean.zero_point)
    cdef const char* widths = mean.widths
    cdef vec v, pixels
    cdef Py_ssize_t i
    for i in range(ceil_div(count * size, VEC_BYTES)):
        v, pixels = load(sums + i * VEC_BYTES), load(widths + i * VEC_BYTES)
        pixels = mul_f32(pixels, heights) if single else mul_f64(pixels, heights)
        if by_area and shifted:
            v = (add_f32(v, mul_f32(sub_f32(areas, pixels), zeros)) if single
                 else add_f64(v, mul_f64(sub_f64(areas, pixels), zeros)))
        if by_area:
            pixels = areas
        v = div_f32(v, pixels) if single else div_f64(v, pixels)
        if truncate:
            v = i32_to_f32(truncate_f32_to_i32(v)) if single else _truncate_f64(v)
        store(sums + i * VEC_BYTES, v)


cdef inline vec _truncate_f64(vec v) noexcept nogil:
    cdef vec zero = splat_f64(0)
    return sub_f64(floor_f64(at_least_f64(v, zero)),
                   floor_f64(at_least_f64(sub_f64(zero, v), zero)))
