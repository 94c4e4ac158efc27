# The weighted sums of uint8: two taps at a time, as products of 16-bit pairs.
#
# Linear has a Q15 weight for each of its four taps. The wider filters sum a row with Q14 weights,
# and the rows in float32. Rounding the weights loses under 0.1 level.

# Byte shuffles, the same for each block. 255 gives a zero.
cdef struct Orders:
    uint8_t pairs[2][4][2][16]  # by taps, lanes and `back`; see _load_pairs
    uint8_t twice[2][16]  # the low or the high half of each word
    uint8_t four_times[16]  # the low byte of each word
    uint8_t paired[16]  # the 16-bit lanes of a block's two halves, in turn
    uint8_t interleaved[4][16]  # by lanes: four pixels from their channels
    uint8_t closed_up[3][16]  # by size: four pixels from a word each
    uint8_t six_bytes[2][2][16]  # by `back`: a pair's first or second pixel, from uint16 to int32
    uint8_t two_of_six[16]
    uint8_t last_twelve[16]
    uint8_t three_lanes[64]  # for a look-up: `interleaved`, and closed up across blocks
    uint8_t a_word_each[2][64]  # for a look-up, by size: lanes into the starts of words

cdef Orders ORDERS


cdef void _fill_orders() noexcept:
    cdef int byte, k, back, taps
    for byte in range(16):
        ORDERS.four_times[byte] = byte // 4 * 4
        ORDERS.paired[byte] = byte // 4 * 2 + byte % 4 // 2 * 8 + byte % 2
        ORDERS.two_of_six[byte] = byte if byte < 6 else (byte + 2) % 16
        ORDERS.last_twelve[byte] = (byte + 4) % 16
        for k in range(2):
            ORDERS.twice[k][byte] = byte // 4 * 4 + 2 * k + byte % 2
            for back in range(2):
                ORDERS.six_bytes[back][k][byte] = (255 if byte % 4 > 1 or byte >= 12 else
                                                   4 * back + 6 * k + byte // 4 * 2 + byte % 2)
        for k in range(1, 5):
            ORDERS.interleaved[k - 1][byte] = byte % k * 4 + byte // k % 4
            if k < 4:
                ORDERS.closed_up[k - 1][byte] = byte // k % 4 * 4 + byte % k
            for taps in range(2, 5, 2):
                for back in range(2):
                    ORDERS.pairs[taps // 4][k - 1][back][byte] = _pairs_order(byte, taps, k, back)
    for byte in range(64):
        for k in range(2):
            ORDERS.a_word_each[k][byte] = byte // 4 * (k + 1) + byte % 2 * k
    for byte in range(48):
        ORDERS.three_lanes[byte] = byte // 12 * 16 + ORDERS.interleaved[2][byte % 12]


cdef int _pairs_order(int byte, int taps, int lanes, int back) noexcept:
    """A block is to hold the first word of each of its pixels, then the second, and so on."""
    cdef int unit = _load_size(taps * lanes), pixels = 16 // unit
    cdef int pair = byte // 4 // pixels * 2 + byte % 2, tap = pair % (taps // 2) * 2 + byte % 4 // 2
    if pair >= lanes * taps // 2:
        return 255
    return (byte // 4 % pixels * unit + back * (unit - taps * lanes) + tap * lanes
            + pair // (taps // 2))


cdef inline int _load_size(int count) noexcept nogil:
    return 4 if count <= 4 else 8 if count <= 8 else 16


_fill_orders()


cdef inline vec _ordered(vec v, const uint8_t* order) noexcept nogil:
    return shuffle_bytes(v, splat_block(order))


cdef inline vec _paired(vec a, vec b) noexcept nogil:
    """Two int32 into the halves of each word, clamped."""
    return _ordered(narrow_i32_to_i16(a, b), ORDERS.paired)


# How one row of the windows is loaded.
cdef struct Row:
    const char* base
    vec order


cdef inline Row _row(Windows w, int k, int rows, int taps, int lanes) noexcept nogil:
    cdef int excess = _load_size(taps * lanes) - taps * lanes
    cdef bint back = excess and _loads_backwards(w.stride, k, rows)
    cdef Row row
    row.base = w.base + k * w.stride - back * excess
    row.order = splat_block(ORDERS.pairs[taps // 4][lanes - 1][back])
    return row


cdef inline void _load_pairs(const char* base, const int32_t* offsets, vec order, int taps,
                             int lanes, vec* pairs) noexcept nogil:
    """Two or four neighbouring `taps` of each pixel, as int16 pairs: channel by channel.

    On the way, a word holds one pair in its even bytes and the next in its odd ones.
    """
    cdef int i, unit = _load_size(taps * lanes), count = lanes * taps // 2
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
        pairs[i] = words[i // 2] if i == count - 1 and count % 2 else _pair(words[i // 2], i % 2)


cdef inline vec _pair(vec words, bint odd) noexcept nogil:
    if odd:
        return mul_high_u16(words, splat_i32(0x01000100))
    return bit_and(words, splat_i32(0x00ff00ff))


cdef inline vec _narrowed(const vec* channels, int lanes) noexcept nogil:
    """Vectors of int32, clamped to bytes. A block has four pixels, channel after channel."""
    cdef vec v = narrow_i32_to_i16(channels[0], channels[1 % lanes])
    return narrow_i16_to_u8(
        v, narrow_i32_to_i16(channels[2], channels[lanes - 1]) if lanes > 2 else v)


cdef inline void _store_bytes(char* dst, const vec* channels, int lanes) noexcept nogil:
    cdef vec v = _narrowed(channels, lanes)
    if lanes == 3 and TABLE_BYTES == 64:
        store_first(dst, 48, lookup(v, load(ORDERS.three_lanes)))
        return
    if lanes > 1:
        v = _ordered(v, ORDERS.interleaved[lanes - 1])
    if lanes == 4:
        store(dst, v)
    else:
        store_block_starts(dst, 4 * lanes, v)


# The weights of linear's upper two taps, and of its lower two.
cdef struct Corners:
    vec above, below


cdef inline Corners _corners(vec fractions) noexcept nogil:
    cdef vec across = bit_xor(_ordered(fractions, ORDERS.twice[0]), splat_i32(INT16_MAX))
    cdef Corners weights
    weights.below = mul_q15(across, _ordered(fractions, ORDERS.twice[1]))
    weights.above = sub_i16(across, weights.below)
    return weights


cdef inline vec _mixed(vec above, vec below, Corners weights) noexcept nogil:
    return shift_right_i32(add_dot_i16(add_dot_i16(splat_i32(1 << 14), above, weights.above),
                                       below, weights.below), 15)


cdef inline void _blend_linear_bytes(Windows w, int lanes) noexcept nogil:
    """Each vector is stored while the next is loaded, which hides the latency of both."""
    cdef Row upper = _row(w, 0, 2, 2, lanes), lower = _row(w, 1, 2, 2, lanes)
    cdef vec[4] above, below, channels
    cdef Corners weights
    cdef Py_ssize_t vector, i
    cdef char* dst = w.results + w.starts[0]
    cdef int c
    for c in range(lanes):
        channels[c] = splat_i32(0)
    for vector in range(w.vectors):
        i = vector * LANES
        _fetch_ahead(w, vector, lanes)
        weights = _corners(load(w.across + PITCH + i))
        _load_pairs(upper.base, w.offsets + i, upper.order, 2, lanes, above)
        _load_pairs(lower.base, w.offsets + i, lower.order, 2, lanes, below)
        _store_bytes(dst, channels, lanes)
        for c in range(lanes):
            channels[c] = _mixed(above[c], below[c], weights)
        dst = w.results + w.starts[vector]
    _store_bytes(dst, channels, lanes)


cdef inline void _linear_weights(const float* packed, float* weights) noexcept nogil:
    """One pixel's four, as _corners has them."""
    cdef int32_t fractions, above, below
    cdef int j
    memcpy(&fractions, packed, 4)
    for j in range(2):
        above = fractions & INT16_MAX if j else ~fractions & INT16_MAX
        below = above * (fractions >> 16) + (1 << 14) >> 15
        weights[j], weights[2 + j] = (above - below) / <float>32768, below / <float>32768


cdef inline vec _q14(const float* weights) noexcept nogil:
    """Into both halves of each word: beside 1.5 * 2**23, a float32's last bit is worth 1."""
    return _ordered(mul_add_f32(load(weights), splat_f32(16384), splat_f32(12582912)),
                    ORDERS.twice[0])


cdef inline void _blend_bytes(Windows w, int taps, int lanes) noexcept nogil:
    """A row is loaded four taps at a time. Six are two such loads that overlap."""
    cdef vec[4] across, sums
    cdef vec[2][4] row_sums
    cdef Row[MAX_TAPS] rows
    cdef Py_ssize_t vector, i
    cdef int k, j, c
    cdef vec down, unit = splat_f32(1.0 / 16384)
    for k in range(taps):
        rows[k] = _row(w, k, taps, 4, lanes)
    for vector in range(w.vectors):
        i = vector * LANES
        _fetch_ahead(w, vector, lanes)
        for j in range(taps // 2):
            across[j] = select_bytes(splat_i32(0xffff), _q14(w.across + 2 * j * PITCH + i),
                                     _q14(w.across + (2 * j + 1) * PITCH + i))
        if taps == 6:
            across[2], across[3] = splat_i32(0), across[2]
        for c in range(lanes):
            sums[c] = _sum_starts_at(1)
        for k in range(0, taps, 2):
            _sum_two_rows(rows + k, 0, w.offsets + i, across, lanes, row_sums)
            if taps > 4:
                _sum_two_rows(rows + k, taps - 4, w.offsets + i, across + 2, lanes, row_sums)
            for j in range(2):
                down = mul_f32(load(w.across + (MAX_TAPS + k + j) * PITCH + i), unit)
                for c in range(lanes):
                    sums[c] = mul_add_f32(i32_to_f32(row_sums[j][c]), down, sums[c])
        for c in range(lanes):
            sums[c] = truncate_f32_to_i32(sums[c])
        _store_bytes(w.results + w.starts[vector], sums, lanes)


cdef inline void _sum_two_rows(const Row* rows, int first, const int32_t* offsets,
                               const vec* across, int lanes, vec (*sums)[4]) noexcept nogil:
    """Four taps of each, from the `first`. Unless that is 0, they are added to the `sums`."""
    cdef vec[2][8] pairs
    cdef int j, c
    _load_pairs(rows[0].base + first * lanes, offsets, rows[0].order, 4, lanes, pairs[0])
    _load_pairs(rows[1].base + first * lanes, offsets, rows[1].order, 4, lanes, pairs[1])
    for j in range(2):
        for c in range(lanes):
            sums[j][c] = add_dot_i16(add_dot_i16(sums[j][c], pairs[j][2 * c], across[0]) if first
                                     else dot_i16(pairs[j][2 * c], across[0]),
                                     pairs[j][2 * c + 1], across[1])
