"""The maximum or minimum of 3x3 pixels in one pass, where a look-up reaches across a whole vector.

Two rows of output are made from four of the source. The extremes of their columns stay in
registers, and look-ups shift them a pixel to each side. That halves the time, since nearly every
load of 64 bytes at an offset straddles two cache lines.
"""

from libc.stdint cimport uint8_t

from ..common.reals cimport splat
from ..simd cimport (TABLE_BYTES, VEC_BYTES, Span, bit_xor, load, load_span, lookup_pair, max_f32,
                     max_f64, max_u8, max_u16, min_u8, min_u16, prefetch_far, span_of, splat_i32,
                     store, store_first, vec)
from .tiles cimport Tile, output_at, source_row


cdef inline vec extreme(vec a, vec b, int size, bint is_max) noexcept nogil:
    if size == 1:
        return max_u8(a, b) if is_max else min_u8(a, b)
    if size == 2:
        return max_u16(a, b) if is_max else min_u16(a, b)
    cdef vec sign = splat(0.0 if is_max else -0.0, size)
    a, b = bit_xor(a, sign), bit_xor(b, sign)
    return bit_xor(max_f32(a, b) if size == 4 else max_f64(a, b), sign)


cdef inline bint suits_3x3(const Tile* tile) noexcept nogil:
    """Floats are left out, so that which of two zeros wins never depends on the CPU."""
    return TABLE_BYTES == 64 and tile.src.sample_bytes <= 2 and tile.src.pixel_stride <= VEC_BYTES


cdef inline void extremes_3x3(const Tile* tile, bint is_max) noexcept nogil:
    if tile.src.sample_bytes == 1 and is_max:
        _filter_tile(tile, 1, True)
    elif tile.src.sample_bytes == 1:
        _filter_tile(tile, 1, False)
    elif is_max:
        _filter_tile(tile, 2, True)
    else:
        _filter_tile(tile, 2, False)


cdef inline void _filter_tile(const Tile* tile, int size, bint is_max) noexcept nogil:
    cdef Py_ssize_t pixel = tile.src.pixel_stride, length = tile.src.width * pixel, y, x
    cdef Py_ssize_t start = tile.left * pixel, end = tile.right * pixel
    cdef Py_ssize_t ahead = 2 * tile.src.row_stride
    cdef uint8_t[2 * VEC_BYTES] places
    cdef const char* rows[4]
    cdef char* results[2]
    cdef vec[2] before, here, after
    cdef vec v
    cdef int i
    for i in range(2 * VEC_BYTES):
        places[i] = i
    cdef vec left = load(places + VEC_BYTES - pixel), right = load(places + pixel)
    for y in range(tile.top, tile.bottom, 2):
        for i in range(4):
            rows[i] = source_row(tile, y - 1 + i)
        for i in range(2):  # If there is no second row, the first overwrites it.
            results[i] = output_at(tile, min(y + i, tile.bottom - 1)) - start
        _columns(rows, start - VEC_BYTES, length, size, is_max, before)
        _columns(rows, start, length, size, is_max, here)
        x = start
        while x < end:
            _columns(rows, x + VEC_BYTES, length, size, is_max, after)
            for i in range(1, -1, -1):
                prefetch_far(rows[2 + i] + x + ahead)
                v = extreme(lookup_pair(before[i], here[i], left),
                            lookup_pair(here[i], after[i], right), size, is_max)
                v = extreme(v, here[i], size, is_max)
                if x + VEC_BYTES <= end:
                    store(results[i] + x, v)
                else:
                    store_first(results[i] + x, end - x, v)
                before[i], here[i] = here[i], after[i]
            x += VEC_BYTES


cdef inline void _columns(const char** rows, Py_ssize_t x, Py_ssize_t length, int size, bint is_max,
                          vec* both) noexcept nogil:
    """The extremes of the upper three rows and of the lower, with nothing from outside them."""
    cdef vec[4] v
    cdef Span span
    cdef int i
    if 0 <= x <= length - VEC_BYTES:
        for i in range(4):
            v[i] = load(rows[i] + x)
    else:
        span = span_of(-x, length - x)
        for i in range(4):
            v[i] = load_span(rows[i] + x, span, splat_i32(0 if is_max else -1))
    v[1] = extreme(v[1], v[2], size, is_max)
    both[0], both[1] = extreme(v[0], v[1], size, is_max), extreme(v[1], v[3], size, is_max)
