"""The vertical sum for one output row: a chunk of several source rows in, one row of sums out.

Strips use it for every row that row_pair.pxd does not take. Whole vectors of each source row are
multiplied by that row's weight, a step at a time, and the steps are stored side by side. Each
source row must hold at least one whole step.
"""

from libc.stdint cimport int16_t, int32_t

from ..common.taps cimport TapTable, weights_at
from ..simd cimport (VEC_BYTES, accumulate_u8_pair, i32_to_f32, load, mul_f32, prefetch, splat_f32,
                     splat_i32, store, vec)
from .precision cimport LONG_U8, Precision, sample_bytes, sum_bytes
from .weighted_sum cimport load_widened, plus_times, step_bytes, step_vectors, times


cdef struct RowSum:
    const char* src  # the first row that counts
    Py_ssize_t stride
    const void* weights
    float unit  # of LONG_U8's weights
    int32_t signs
    char* dst
    Py_ssize_t last  # the sample at which the last step starts; it overlaps the one before
    # Hardware prefetchers lose track of so many short rows, so each row after the first `seen`
    # prefetches the bytes that lie `ahead` of its own.
    Py_ssize_t seen, ahead


cdef inline const void* vertical_weights(const TapTable* taps, Py_ssize_t cell,
                                         Precision precision) noexcept nogil:
    if precision == LONG_U8:
        return taps.fixed + cell
    return weights_at(taps, cell, sum_bytes(precision))


cdef inline void sum_rows(RowSum rows, Py_ssize_t count, Precision precision) noexcept nogil:
    cdef vec[8] sums
    cdef int part, line
    cdef Py_ssize_t row, x = 0, last = rows.last * sample_bytes(precision)
    while True:
        for row in range(rows.seen, count):
            for line in range(0, step_bytes(precision), 64):
                prefetch(rows.src + x + row * rows.stride + rows.ahead + line)
        if precision == LONG_U8:
            _sum_step_exactly(rows.src + x, rows.stride, <const int16_t*>rows.weights, count,
                              rows.unit, sums)
        else:
            _sum_step(rows.src + x, rows.stride, rows.weights, count, rows.signs, precision, sums)
        for part in range(step_vectors(precision)):
            store(rows.dst + part * VEC_BYTES, sums[part])
        if x == last:
            break
        rows.dst += step_vectors(precision) * VEC_BYTES
        x = min(x + step_bytes(precision), last)


cdef inline void _sum_step(const char* src, Py_ssize_t stride, const void* weights,
                           Py_ssize_t count, int32_t signs, Precision precision,
                           vec* sums) noexcept nogil:
    cdef int part, size = sum_bytes(precision)
    cdef Py_ssize_t k
    for part in range(4):
        sums[part] = times(load_widened(src, part, signs, precision), weights, 0, size)
    for k in range(1, count):
        src += stride
        for part in range(4):
            sums[part] = plus_times(sums[part], load_widened(src, part, signs, precision), weights,
                                    k, size)


cdef inline void _sum_step_exactly(const char* src, Py_ssize_t stride, const int16_t* weights,
                                   Py_ssize_t count, float unit, vec* sums) noexcept nogil:
    """LONG_U8's step. Part p holds samples 4 * (p % 4) to 4 * (p % 4) + 3 of every sixteen.

    An odd `count` needs one more weight, which is zero.
    """
    cdef int part
    cdef Py_ssize_t pair
    for part in range(8):
        sums[part] = splat_i32(0)
    for pair in range(count // 2):
        _add_two_rows(src, src + stride, weights + 2 * pair, sums)
        src += 2 * stride
    if count % 2:
        _add_two_rows(src, src, weights + count - 1, sums)
    for part in range(8):
        sums[part] = mul_f32(i32_to_f32(sums[part]), splat_f32(unit))


cdef inline void _add_two_rows(const char* a, const char* b, const int16_t* weights,
                               vec* sums) noexcept nogil:
    accumulate_u8_pair(sums, load(a), load(b), weights)
    accumulate_u8_pair(sums + 4, load(a + VEC_BYTES), load(b + VEC_BYTES), weights)
