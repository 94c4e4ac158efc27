# From windows of uint8 to their weighted sums, two taps at a time as products of 16-bit pairs.
#
# Chosen for pixels of up to four lanes, and `lanes` must be a constant. Linear has a Q15 weight for
# each of its four taps. The wider filters sum a row with Q14 weights, and the rows in float32.
# Rounding the weights loses under 0.1 level.

from libc.stdint cimport INT16_MAX, int32_t
from libc.string cimport memcpy

from ..common.transpose cimport transpose
from ..simd cimport (TABLE_BYTES, add_dot_i16, afresh, bit_and, bit_xor, dot_i16, gather32,
                     gather64, gather_blocks, i32_to_f32, load, lookup, mul_add_f32, mul_f32,
                     mul_high_u16, mul_q15, narrow_i16_to_u8, narrow_i32_to_i16, select_bytes,
                     shift_right_i32, shuffle_bytes, splat_block, splat_f32, splat_i32, store,
                     store_block_starts, store_first, sub_i16, truncate_f32_to_i32, vec, zip_high,
                     zip_low)
from .blend_floats cimport initial_sum
from .shuffles cimport SHUFFLES, load_size, shuffled
from .tile cimport MAX_TAPS, PITCH, VEC_PIXELS
from .windows cimport Windows, loads_backwards, prefetch_windows


# How one row of the windows is loaded.
cdef struct Row:
    const char* base
    vec order


# The weights of linear's upper two taps, and of its lower two.
cdef struct BilinearWeights:
    vec above, below


cdef inline Row _row(Windows w, int k, int rows, int taps, int lanes) noexcept nogil:
    cdef int excess = load_size(taps * lanes) - taps * lanes
    cdef bint back = excess and loads_backwards(w.stride, k, rows)
    cdef Row row
    row.base = w.base + k * w.stride - back * excess
    row.order = splat_block(SHUFFLES.pairs[taps // 4][lanes - 1][back])
    return row


cdef inline void load_pairs(const char* base, const int32_t* offsets, vec order, int taps,
                            int lanes, vec* pairs) noexcept nogil:
    """Two or four neighbouring `taps` of each pixel, as int16 pairs: channel by channel.

    On the way, a word holds one pair in its even bytes and the next in its odd ones.
    """
    cdef int i, unit = load_size(taps * lanes), count = lanes * taps // 2
    cdef vec[4] words
    offsets = afresh(offsets)
    for i in range(unit // 4):
        words[i] = shuffle_bytes(gather32(base, offsets) if unit == 4
                                 else gather64(base, offsets + 2 * i, 4) if unit == 8
                                 else gather_blocks(base, offsets + i, 4), order)
    if unit == 8:
        words[0], words[1] = zip_low(words[0], words[1], 8), zip_high(words[0], words[1], 8)
    elif unit == 16:
        transpose(words, 4)
    for i in range(count):
        pairs[i] = words[i // 2] if i == count - 1 and count % 2 else tap_pair(words[i // 2], i % 2)


cdef inline vec tap_pair(vec words, bint odd) noexcept nogil:
    if odd:
        return mul_high_u16(words, splat_i32(0x01000100))
    return bit_and(words, splat_i32(0x00ff00ff))


cdef inline vec narrow_channels(const vec* channels, int lanes) noexcept nogil:
    """Vectors of int32, clamped to bytes. A block has four pixels, channel after channel."""
    cdef vec v = narrow_i32_to_i16(channels[0], channels[1 % lanes])
    return narrow_i16_to_u8(
        v, narrow_i32_to_i16(channels[2], channels[lanes - 1]) if lanes > 2 else v)


cdef inline void store_bytes(char* dst, const vec* channels, int lanes) noexcept nogil:
    cdef vec v = narrow_channels(channels, lanes)
    if lanes == 3 and TABLE_BYTES == 64:
        store_first(dst, 48, lookup(v, load(SHUFFLES.three_lanes)))
        return
    if lanes > 1:
        v = shuffled(v, SHUFFLES.interleaved[lanes - 1])
    if lanes == 4:
        store(dst, v)
    else:
        store_block_starts(dst, 4 * lanes, v)


cdef inline BilinearWeights bilinear_weights(vec fractions) noexcept nogil:
    cdef vec sides = bit_xor(shuffled(fractions, SHUFFLES.twice[0]), splat_i32(INT16_MAX))
    cdef BilinearWeights weights
    weights.below = mul_q15(sides, shuffled(fractions, SHUFFLES.twice[1]))
    weights.above = sub_i16(sides, weights.below)
    return weights


cdef inline vec bilinear_sum(vec above, vec below, BilinearWeights weights) noexcept nogil:
    return shift_right_i32(add_dot_i16(add_dot_i16(splat_i32(1 << 14), above, weights.above), below,
                                       weights.below), 15)


cdef inline void blend_linear_bytes(Windows w, int lanes) noexcept nogil:
    """Each vector is stored while the next is loaded, which hides the latency of both."""
    cdef Row upper = _row(w, 0, 2, 2, lanes), lower = _row(w, 1, 2, 2, lanes)
    cdef vec[4] above, below, channels
    cdef BilinearWeights weights
    cdef Py_ssize_t vector, i
    cdef char* dst = w.results + w.starts[0]
    cdef int c
    for c in range(lanes):
        channels[c] = splat_i32(0)
    for vector in range(w.vectors):
        i = vector * VEC_PIXELS
        prefetch_windows(w, vector, lanes)
        weights = bilinear_weights(load(w.horizontal + PITCH + i))
        load_pairs(upper.base, w.offsets + i, upper.order, 2, lanes, above)
        load_pairs(lower.base, w.offsets + i, lower.order, 2, lanes, below)
        store_bytes(dst, channels, lanes)
        for c in range(lanes):
            channels[c] = bilinear_sum(above[c], below[c], weights)
        dst = w.results + w.starts[vector]
    store_bytes(dst, channels, lanes)


cdef inline void unpack_bilinear_weights(const float* packed, float* weights) noexcept nogil:
    """One pixel's four, as bilinear_weights has them."""
    cdef int32_t fractions, above, below
    cdef int j
    memcpy(&fractions, packed, 4)
    for j in range(2):
        above = fractions & INT16_MAX if j else ~fractions & INT16_MAX
        below = above * (fractions >> 16) + (1 << 14) >> 15
        weights[j], weights[2 + j] = (above - below) / <float>32768, below / <float>32768


cdef inline vec q14(vec weights) noexcept nogil:
    """Into both halves of each word: beside 1.5 * 2**23, a float32's last bit is worth 1."""
    return shuffled(mul_add_f32(weights, splat_f32(16384), splat_f32(12582912)), SHUFFLES.twice[0])


cdef inline void blend_bytes(Windows w, int taps, int lanes) noexcept nogil:
    """A row is loaded four taps at a time. Six are two such loads that overlap."""
    cdef vec[4] horizontal, sums
    cdef vec[2][4] row_sums
    cdef Row[MAX_TAPS] rows
    cdef Py_ssize_t vector, i
    cdef int k, j, c
    cdef vec vertical, unit = splat_f32(1.0 / 16384)
    for k in range(taps):
        rows[k] = _row(w, k, taps, 4, lanes)
    for vector in range(w.vectors):
        i = vector * VEC_PIXELS
        prefetch_windows(w, vector, lanes)
        for j in range(taps // 2):
            horizontal[j] = select_bytes(splat_i32(0xffff),
                                         q14(load(w.horizontal + 2 * j * PITCH + i)),
                                         q14(load(w.horizontal + (2 * j + 1) * PITCH + i)))
        if taps == 6:
            horizontal[2], horizontal[3] = splat_i32(0), horizontal[2]
        for c in range(lanes):
            sums[c] = initial_sum(1)
        for k in range(0, taps, 2):
            _sum_two_rows(rows + k, 0, w.offsets + i, horizontal, lanes, row_sums)
            if taps > 4:
                _sum_two_rows(rows + k, taps - 4, w.offsets + i, horizontal + 2, lanes, row_sums)
            for j in range(2):
                vertical = mul_f32(load(w.horizontal + (MAX_TAPS + k + j) * PITCH + i), unit)
                for c in range(lanes):
                    sums[c] = mul_add_f32(i32_to_f32(row_sums[j][c]), vertical, sums[c])
        for c in range(lanes):
            sums[c] = truncate_f32_to_i32(sums[c])
        store_bytes(w.results + w.starts[vector], sums, lanes)


cdef inline void _sum_two_rows(const Row* rows, int first, const int32_t* offsets,
                               const vec* horizontal, int lanes, vec (*sums)[4]) noexcept nogil:
    """Four taps of each, from the `first`. Unless that is 0, they are added to the `sums`."""
    cdef vec[2][8] pairs
    cdef int j, c
    load_pairs(rows[0].base + first * lanes, offsets, rows[0].order, 4, lanes, pairs[0])
    load_pairs(rows[1].base + first * lanes, offsets, rows[1].order, 4, lanes, pairs[1])
    for j in range(2):
        for c in range(lanes):
            sums[j][c] = add_dot_i16(add_dot_i16(sums[j][c], pairs[j][2 * c], horizontal[0])
                                     if first else dot_i16(pairs[j][2 * c], horizontal[0]),
                                     pairs[j][2 * c + 1], horizontal[1])
