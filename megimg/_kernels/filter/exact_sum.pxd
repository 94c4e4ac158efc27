"""Sums of uint8 or of Q7 int16 under a symmetric kernel, exact until they are rounded to Q7.

They serve coarse.pxd, whose budget of error leaves no room for rounding each product. Two pairs of
mirrored taps are interleaved, so that one dot product adds both into int32.

A kernel here has an even number of Q15 int16 weights, each for the mean of a tap and its mirror
image. They add up to one, and so the sums fit. Results are in the samples' order.
"""

from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memcpy

from ..common.tasks cimport ceil_div
from ..simd cimport (VEC_BYTES, add_dot_i16, add_i16, average_u16, load, load_u8_as_i16,
                     narrow_i32_to_i16, narrow_i32_to_u16, shift_right_i32, splat_i32, store, vec,
                     zip_high, zip_low)
from .weights cimport Kernel


cdef enum:
    _PARTS = 4  # vectors that are summed at a time
    EXACT_SAMPLES = _PARTS * VEC_BYTES // 2


cdef enum TapKind:
    SPACED  # int16, `stride` bytes apart on both sides of `centre`
    LISTED  # int16, in `rows`, which points at the middle of its list
    LISTED_BYTES  # likewise, but uint8


cdef struct Taps:
    const char** rows
    const char* centre
    Py_ssize_t stride


cdef inline void merge_rows(const char** rows, Kernel kernel, Py_ssize_t first, Py_ssize_t count,
                            int16_t* values) noexcept nogil:
    """Sum `count` samples of the uint8 rows around `rows`, and read no others."""
    cdef Py_ssize_t step, x, k, total
    if count >= EXACT_SAMPLES:
        for step in range(ceil_div(count, EXACT_SAMPLES)):
            x = min(step * EXACT_SAMPLES, count - EXACT_SAMPLES)
            exact_sum(Taps(rows, NULL, 0), first + x, kernel, <char*>(values + x), LISTED_BYTES)
        return
    for x in range(first, first + count):
        total = 256
        for k in range(kernel.radius + 1):
            total += ((<const int16_t*>kernel.weights)[k]
                      * (<uint8_t>rows[-k][x] + <uint8_t>rows[k][x]))
        values[x - first] = <int16_t>(total >> 9)


cdef inline void exact_sum(Taps taps, Py_ssize_t offset, Kernel kernel, char* dst,
                           TapKind kind) noexcept nogil:
    """EXACT_SAMPLES of them, from `offset` bytes into the taps."""
    cdef int part, bits = 9 if kind == LISTED_BYTES else 15
    cdef vec[_PARTS] low, high
    cdef vec near, far, weights
    cdef Py_ssize_t k
    cdef int32_t both
    for part in range(_PARTS):
        low[part] = high[part] = splat_i32(1 << (bits - 1))
    for k in range(0, kernel.radius, 2):
        memcpy(&both, <const int16_t*>kernel.weights + k, 4)
        weights = splat_i32(both)
        for part in range(_PARTS):
            near = _mirrored(taps, k, offset, part, kind)
            far = _mirrored(taps, k + 1, offset, part, kind)
            low[part] = add_dot_i16(low[part], zip_low(near, far, 2), weights)
            high[part] = add_dot_i16(high[part], zip_high(near, far, 2), weights)
    for part in range(_PARTS):
        near, far = shift_right_i32(low[part], bits), shift_right_i32(high[part], bits)
        # Later means need values of 0 or more. The exact ones are, so clamping only helps.
        store(dst + part * VEC_BYTES,
              narrow_i32_to_i16(near, far) if kind == LISTED else narrow_i32_to_u16(near, far))


cdef inline vec _mirrored(Taps taps, Py_ssize_t k, Py_ssize_t offset, int part,
                          TapKind kind) noexcept nogil:
    """Tap k with its mirror image: the sum of bytes, or else the mean."""
    if kind == LISTED_BYTES:
        offset += part * (VEC_BYTES // 2)
        return add_i16(load_u8_as_i16(taps.rows[-k] + offset),
                       load_u8_as_i16(taps.rows[k] + offset))
    offset += part * VEC_BYTES
    if kind == LISTED:
        return average_u16(load(taps.rows[-k] + offset), load(taps.rows[k] + offset))
    return average_u16(load(taps.centre - k * taps.stride + offset),
                       load(taps.centre + k * taps.stride + offset))
