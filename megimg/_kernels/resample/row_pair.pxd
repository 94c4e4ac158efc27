"""The vertical sums for two output rows at once: a RowSum in, two rows of sums out.

Strips use it for rows whose two windows share three source rows or more, as antialiased
windows do. Loading and widening a row takes as long as multiplying it, so the shared rows are
widened once. That gains 20 to 70% on Lanczos thumbnails. Floats save the loads.
The sums have the same bits as row_sum.pxd's, and the same precondition.
"""

from libc.stdint cimport INT32_MAX, int16_t

from ..common.taps cimport TapTable, Window
from ..simd cimport (VEC_BYTES, accumulate_u8_pair, i32_to_f32, load_once, mul_f32, prefetch,
                     prefetch_far, splat_f32, splat_i32, store, vec)
from .precision cimport DOUBLE, FLOAT, LONG_U8, Precision, sample_bytes, sum_bytes
from .row_sum cimport RowSum, vertical_weights
from .weighted_sum cimport PREFETCH_BYTES, load_widened, plus_times, step_bytes, step_vectors


cdef struct RowPair:
    # In source rows: those that only the upper output reads, then both, then only the lower.
    Py_ssize_t head, shared, tail
    const char* weights[2]  # of the first row that each reads


cdef inline bint pair_rows(const TapTable* taps, Py_ssize_t y, RowPair* pair,
                           Precision precision) noexcept nogil:
    """Whether output row y and the next are worth summing together. If so, `pair` says how."""
    cdef const Window* windows = taps.windows + y
    cdef Py_ssize_t early, i
    if precision == DOUBLE:
        return False
    pair.head = windows[1].first + windows[1].skip - windows[0].first - windows[0].skip
    # LONG_U8 takes source rows two at a time. The weight before a window is zero, as is the next.
    early = pair.head & 1 if precision == LONG_U8 else 0
    pair.head -= early
    pair.shared = windows[0].count - pair.head
    pair.tail = windows[1].count + early - pair.shared
    for i in range(2):
        pair.weights[i] = <const char*>vertical_weights(
            taps, (y + i) * taps.pitch + windows[i].skip - i * early, precision)
    return pair.head >= 0 and pair.shared >= 3 and pair.tail >= 0


cdef inline void sum_row_pair(RowSum rows, RowPair pair, Py_ssize_t pitch,
                              Precision precision) noexcept nogil:
    """The lower row's sums go `pitch` bytes after the upper's."""
    cdef vec[2][4] sums
    cdef int i, part, half
    cdef Py_ssize_t x = 0, last = rows.last * sample_bytes(precision)
    while True:
        for half in range(step_vectors(precision) // 4):
            for i in range(2):
                for part in range(4):  # a float sum starts at -0, which changes nothing added to it
                    sums[i][part] = splat_i32(0 if precision <= LONG_U8 else -INT32_MAX - 1)
            if precision == LONG_U8:
                _sum_step_exactly(rows.src + x + half * VEC_BYTES, &rows, &pair, sums)
            else:
                _sum_step(rows.src + x, &rows, &pair, sums, precision)
            for i in range(2):
                for part in range(4):
                    store(rows.dst + i * pitch + part * VEC_BYTES, sums[i][part])
            rows.dst += 4 * VEC_BYTES
        if x == last:
            break
        x = min(x + step_bytes(precision), last)


cdef inline void _sum_step(const char* src, const RowSum* rows, const RowPair* pair, vec[2][4] sums,
                           Precision precision) noexcept nogil:
    cdef int i, part, size = sum_bytes(precision), signs = rows.signs
    cdef Py_ssize_t k
    cdef vec v
    for k in range(pair.head):
        for part in range(4):
            sums[0][part] = plus_times(sums[0][part], load_widened(src, part, signs, precision),
                                       pair.weights[0], k, size)
        src += rows.stride
    for k in range(pair.shared):
        if k >= pair.shared - pair.head and (precision != FLOAT or rows.ahead):
            _prefetch_step(src + rows.ahead, precision)
        for part in range(4):
            v = (load_once(src + part * VEC_BYTES) if precision == FLOAT
                 else load_widened(src, part, signs, precision))
            for i in range(2):
                sums[i][part] = plus_times(sums[i][part], v, pair.weights[i],
                                           k if i else pair.head + k, size)
        src += rows.stride
    for k in range(pair.shared, pair.shared + pair.tail):
        if precision != FLOAT or rows.ahead:
            _prefetch_step(src + rows.ahead, precision)
        for part in range(4):
            sums[1][part] = plus_times(sums[1][part], load_widened(src, part, signs, precision),
                                       pair.weights[1], k, size)
        src += rows.stride


cdef inline void _prefetch_step(const char* at, Precision precision) noexcept nogil:
    cdef int line
    for line in range(0, step_bytes(precision), 64):
        prefetch_far(at + line)


cdef inline void _sum_step_exactly(const char* src, const RowSum* rows, const RowPair* pair,
                                   vec[2][4] sums) noexcept nogil:
    cdef const int16_t* upper = <const int16_t*>pair.weights[0]
    cdef const int16_t* lower = <const int16_t*>pair.weights[1]
    cdef Py_ssize_t stride = rows.stride, count = pair.shared + pair.tail, k = 0
    cdef vec[2] v
    cdef int i, part
    for _ in range(pair.head // 2):
        _load_two_rows(src, stride, 0, v)
        accumulate_u8_pair(sums[0], v[0], v[1], upper)
        src, upper = src + 2 * stride, upper + 2
    while k < pair.shared:  # an odd row out is taken twice, the second time at a weight of zero
        _load_two_rows(src, stride if k + 1 < count else 0,
                       rows.ahead if k >= pair.shared - pair.head else 0, v)
        accumulate_u8_pair(sums[0], v[0], v[1], upper + k)
        accumulate_u8_pair(sums[1], v[0], v[1], lower + k)
        src, k = src + 2 * stride, k + 2
    while k < count:
        _load_two_rows(src, stride if k + 1 < count else 0, rows.ahead, v)
        accumulate_u8_pair(sums[1], v[0], v[1], lower + k)
        src, k = src + 2 * stride, k + 2
    for i in range(2):
        for part in range(4):
            sums[i][part] = mul_f32(i32_to_f32(sums[i][part]), splat_f32(rows.unit))


cdef inline void _load_two_rows(const char* src, Py_ssize_t stride, Py_ssize_t ahead,
                                vec* v) noexcept nogil:
    """So many rows do not stay in the nearest cache from one output to the next."""
    cdef int i
    for i in range(2):
        v[i] = load_once(src + i * stride)
        prefetch(src + i * stride + PREFETCH_BYTES)
        if ahead:
            prefetch_far(src + i * stride + ahead)
