# From the taps of one pixel of many lanes to its weighted sum, a vector of lanes at a time.
#
# Chosen for pixels of more than four lanes if they fill a vector, or if the CPU can load part of
# one. It is 1.6 to 3 times as fast as taking four lanes at a time, and sums in the same order, so
# it gives the same bits. Each tap must point at a whole pixel.

from ..common.tasks cimport ceil_div
from ..simd cimport (TABLE_BYTES, VEC_BYTES, field32, i32_to_f32, load, load_first, load_u16_as_i32,
                     load_u8_as_i32, lookup, splat_f32, truncate_f32_to_i32, vec)
from .blend_bytes cimport store_bytes
from .blend_floats cimport add_weighted, initial_sum, store_channels
from .fill cimport copy_small
from .shuffles cimport SHUFFLES
from .tile cimport VEC_PIXELS


cdef inline bint suits_wide_blend(Py_ssize_t lanes) noexcept nogil:
    return lanes > 4 and (lanes >= VEC_PIXELS or TABLE_BYTES == 64)


cdef inline void blend_wide(const char** taps, const float* horizontal, const float* vertical,
                            int count, Py_ssize_t lanes, char* dst, Py_ssize_t size) noexcept nogil:
    if size == 1:
        _blend_sized(taps, horizontal, vertical, count, lanes, dst, 1)
    elif size == 2:
        _blend_sized(taps, horizontal, vertical, count, lanes, dst, 2)
    else:
        _blend_sized(taps, horizontal, vertical, count, lanes, dst, 4)


cdef inline void _blend_sized(const char** taps, const float* horizontal, const float* vertical,
                              int count, Py_ssize_t lanes, char* dst, int size) noexcept nogil:
    """One pixel, from `count` rows of as many `taps`.

    For bytes, `horizontal` holds the weights of blend_bytes.pxd, whose sums float32 holds exactly.
    """
    cdef bint linear_bytes = size == 1 and count == 2
    cdef bint few = TABLE_BYTES == 64 and lanes < VEC_PIXELS
    cdef char[VEC_BYTES] whole
    cdef vec weight, row_sum, total
    cdef Py_ssize_t i, k, j, at
    for i in range(ceil_div(lanes, VEC_PIXELS)):
        at = 0 if few else min(i * VEC_PIXELS, lanes - VEC_PIXELS) * size
        total = initial_sum(size)
        for k in range(count):
            row_sum = splat_f32(0)
            for j in range(count):
                weight = splat_f32(horizontal[2 * k + j if linear_bytes else j])
                row_sum = add_weighted(
                    row_sum, _load_lanes(taps[k * count + j] + at, lanes, size, few), weight, size)
            total = add_weighted(total, row_sum, splat_f32(1 if linear_bytes else vertical[k]),
                                 size)
        if size == 1:
            total = truncate_f32_to_i32(total)
            store_bytes(<char*>whole if few else dst + at, &total, 1)
        else:
            store_channels(<char*>whole if few else dst + at, total, total, size, 1)
        if few:
            copy_small(dst, whole, lanes * size)


cdef inline vec _load_lanes(const char* src, Py_ssize_t lanes, int size, bint few) noexcept nogil:
    """As float32."""
    if size == 4:
        return load_first(src, 4 * lanes) if few else load(src)
    if few:
        return i32_to_f32(field32(
            lookup(load_first(src, size * lanes), load(SHUFFLES.a_word_each[size - 1])), 0, size))
    return i32_to_f32(load_u8_as_i32(src) if size == 1 else load_u16_as_i32(src))
