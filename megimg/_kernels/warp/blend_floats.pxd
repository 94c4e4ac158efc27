# From windows of uint16 or float32 to their weighted sums, which are taken in float32.
#
# Chosen for pixels of up to four lanes. Neighbouring taps come in one gather. Each row of a window
# is summed from left to right, and the rows from the top; every other route keeps that order, and
# so these bits. `size` is a sample's bytes. It, `lanes` and `linear` must be constants.

from ..simd cimport (add_weighed_f32, afresh, field32, gather32, gather32x2, gather_blocks,
                     i32_to_f32, mul_add_f32, narrow_i32_to_u16, splat_f32, splat_i32, store,
                     store_block_starts, store_blocks, truncate_f32_to_i32, vec, zip_high, zip_low)
from .shuffles cimport SHUFFLES, shuffled
from .tile cimport MAX_TAPS, PITCH, VEC_PIXELS
from .weights cimport load_weight
from .windows cimport Windows, loads_backwards, prefetch_windows


cdef inline vec initial_sum(int size) noexcept nogil:
    """Half a level for integers, so that truncating the sum rounds it."""
    return splat_f32(0 if size == 4 else 0.5)


cdef inline vec add_weighted(vec total, vec v, vec weight, int size) noexcept nogil:
    if size == 4:  # a zero weight must not touch a NaN or an infinity
        return add_weighed_f32(total, v, weight)
    return mul_add_f32(v, weight, total)


cdef inline void blend_channels(Windows w, int taps, int size, int lanes,
                                bint linear) noexcept nogil:
    """One lane or two: a vector holds one channel of several pixels."""
    cdef vec[2] sums, row_sums
    cdef vec[4] words
    cdef const char* pair
    cdef Py_ssize_t vector, i
    cdef int k, j, c
    for vector in range(w.vectors):
        i = vector * VEC_PIXELS
        prefetch_windows(w, vector, lanes * size)
        sums[0] = sums[1] = initial_sum(size)
        for k in range(taps):
            row_sums[0] = row_sums[1] = splat_f32(0)
            for j in range(0, taps, 2):
                pair = w.base + k * w.stride + j * lanes * size
                if lanes * size == 2:
                    words[0] = gather32(pair, afresh(w.offsets + i))
                for c in range(lanes * size // 4):
                    gather32x2(pair + 8 * c, afresh(w.offsets + i), words + 2 * c,
                               words + 2 * c + 1)
                add_tap_pair(words, w.horizontal + i, j, row_sums, size, lanes, linear)
            add_row(row_sums, w.horizontal + i, k, sums, size, lanes, linear)
        store_channels(w.results + w.starts[vector], sums[0], sums[1], size, lanes)


cdef inline void add_tap_pair(const vec* words, const float* horizontal, int j, vec* sums, int size,
                              int lanes, bint linear) noexcept nogil:
    """Taps j and j + 1 of a row."""
    cdef vec v
    cdef int c
    for c in range(2 * lanes):
        v = words[c] if size == 4 else i32_to_f32(field32(words[c // 2], c % 2 * 2, 2))
        sums[c % lanes] = add_weighted(sums[c % lanes], v,
                                       load_weight(horizontal, j + c // lanes, linear, 0), size)


cdef inline void add_row(const vec* row_sums, const float* horizontal, int k, vec* sums, int size,
                         int lanes, bint linear) noexcept nogil:
    cdef vec weight = load_weight(horizontal + MAX_TAPS * PITCH, k, linear, 0)
    cdef int c
    for c in range(lanes):
        sums[c] = add_weighted(sums[c], row_sums[c], weight, size)


cdef inline void store_channels(char* dst, vec a, vec b, int size, int lanes) noexcept nogil:
    if size == 2:
        a, b = truncate_f32_to_i32(a), truncate_f32_to_i32(b)
    if lanes == 1 and size == 2:
        store_block_starts(dst, 8, narrow_i32_to_u16(a, a))
    elif lanes == 1:
        store(dst, a)
    elif size == 2:
        store(dst, shuffled(narrow_i32_to_u16(a, b), SHUFFLES.paired))
    else:
        store_blocks(dst, 32, zip_low(a, b, 4))
        store_blocks(dst + 16, 32, zip_high(a, b, 4))


cdef inline void blend_pixels(Windows w, int taps, int size, int lanes, bint linear) noexcept nogil:
    """Three lanes or four: a block holds one pixel. Those of uint16 are stored in pairs."""
    cdef Py_ssize_t vector, part, i
    cdef char* dst
    cdef vec v
    for vector in range(w.vectors):
        prefetch_windows(w, vector, lanes * size)
        for part in range(size):
            i = vector * VEC_PIXELS + part * (VEC_PIXELS // size)
            dst = w.results + w.starts[vector] + part * VEC_PIXELS * lanes
            v = _sum_pixels(w, i, taps, size, lanes, linear)
            if size == 2:
                v = narrow_i32_to_u16(truncate_f32_to_i32(v), truncate_f32_to_i32(
                    _sum_pixels(w, i + 1, taps, size, lanes, linear)))
            if lanes == 4:
                store(dst, v)
            else:
                store_block_starts(dst, 12, shuffled(v, SHUFFLES.two_of_six) if size == 2 else v)


cdef inline vec _sum_pixels(Windows w, Py_ssize_t i, int taps, int size, int lanes,
                            bint linear) noexcept nogil:
    cdef vec total = initial_sum(size), row_sum, left, right
    cdef int k, j, gap = 4 // size
    cdef const char* pair
    cdef bint back
    for k in range(taps):
        row_sum, back = splat_f32(0), lanes == 3 and loads_backwards(w.stride, k, taps)
        for j in range(0, taps, 2):
            pair = w.base + k * w.stride + j * lanes * size
            if size == 4:
                left = gather_blocks(pair, w.offsets + i, 1)
                right = gather_blocks(pair + 8 * lanes - 16, w.offsets + i, 1)
                if lanes == 3:
                    right = shuffled(right, SHUFFLES.last_twelve)
            elif lanes == 3:
                right = gather_blocks(pair - 4 * back, w.offsets + i, 2)
                left = i32_to_f32(shuffled(right, SHUFFLES.six_bytes[back][0]))
                right = i32_to_f32(shuffled(right, SHUFFLES.six_bytes[back][1]))
            else:
                right = gather_blocks(pair, w.offsets + i, 2)
                left = i32_to_f32(zip_low(right, splat_i32(0), 2))
                right = i32_to_f32(zip_high(right, splat_i32(0), 2))
            row_sum = add_weighted(row_sum, left, load_weight(w.horizontal + i, j, linear, gap),
                                   size)
            row_sum = add_weighted(row_sum, right,
                                   load_weight(w.horizontal + i, j + 1, linear, gap), size)
        total = add_weighted(total, row_sum,
                             load_weight(w.horizontal + MAX_TAPS * PITCH + i, k, linear, gap), size)
    return total
