# The byte orders that the routes shuffle by. `fill_shuffles` must run once before any is used.
#
# An order of 16 bytes serves each block of a vector, and 255 in it gives a zero. One of 64 is for
# a permute across a whole AVX-512 vector.

from libc.stdint cimport uint8_t

from ..simd cimport narrow_i32_to_i16, shuffle_bytes, splat_block, vec


cdef extern from *:
    """
    static struct Shuffles {
        unsigned char pairs[2][4][2][16], twice[2][16], four_times[16], paired[16];
        unsigned char interleaved[4][16], closed_up[3][16], six_bytes[2][2][16], two_of_six[16];
        unsigned char last_twelve[16], three_lanes[64], a_word_each[2][64];
    } SHUFFLES;
    """
    struct Shuffles:
        uint8_t pairs[2][4][2][16]  # by taps, lanes and `back`; see _pairs_order
        uint8_t twice[2][16]  # the low or the high half of each word
        uint8_t four_times[16]  # the low byte of each word
        uint8_t paired[16]  # the 16-bit lanes of a block's two halves, in turn
        uint8_t interleaved[4][16]  # by lanes: four pixels from their channels
        uint8_t closed_up[3][16]  # by size: four pixels from a word each
        uint8_t six_bytes[2][2][16]  # by `back`: a pair's first or second pixel, widened to int32
        uint8_t two_of_six[16]  # two pixels of six bytes, from eight each
        uint8_t last_twelve[16]
        uint8_t three_lanes[64]  # `interleaved`, and closed up across blocks
        uint8_t a_word_each[2][64]  # by size: lanes into the starts of words

    Shuffles SHUFFLES


cdef inline void fill_shuffles() noexcept:
    cdef int byte, k, back, taps
    for byte in range(16):
        SHUFFLES.four_times[byte] = byte // 4 * 4
        SHUFFLES.paired[byte] = byte // 4 * 2 + byte % 4 // 2 * 8 + byte % 2
        SHUFFLES.two_of_six[byte] = byte if byte < 6 else (byte + 2) % 16
        SHUFFLES.last_twelve[byte] = (byte + 4) % 16
        for k in range(2):
            SHUFFLES.twice[k][byte] = byte // 4 * 4 + 2 * k + byte % 2
            for back in range(2):
                SHUFFLES.six_bytes[back][k][byte] = (
                    255 if byte % 4 > 1 or byte >= 12
                    else 4 * back + 6 * k + byte // 4 * 2 + byte % 2)
        for k in range(1, 5):
            SHUFFLES.interleaved[k - 1][byte] = byte % k * 4 + byte // k % 4
            if k < 4:
                SHUFFLES.closed_up[k - 1][byte] = byte // k % 4 * 4 + byte % k
            for taps in range(2, 5, 2):
                for back in range(2):
                    SHUFFLES.pairs[taps // 4][k - 1][back][byte] = _pairs_order(byte, taps, k, back)
    for byte in range(64):
        for k in range(2):
            SHUFFLES.a_word_each[k][byte] = byte // 4 * (k + 1) + byte % 2 * k
    for byte in range(48):
        SHUFFLES.three_lanes[byte] = byte // 12 * 16 + SHUFFLES.interleaved[2][byte % 12]


cdef inline int _pairs_order(int byte, int taps, int lanes, int back) noexcept:
    """A block is to hold the first word of each of its pixels, then the second, and so on."""
    cdef int unit = load_size(taps * lanes), pixels = 16 // unit
    cdef int pair = byte // 4 // pixels * 2 + byte % 2, tap = pair % (taps // 2) * 2 + byte % 4 // 2
    if pair >= lanes * taps // 2:
        return 255
    return (byte // 4 % pixels * unit + back * (unit - taps * lanes) + tap * lanes
            + pair // (taps // 2))


cdef inline int load_size(int count) noexcept nogil:
    return 4 if count <= 4 else 8 if count <= 8 else 16


cdef inline vec shuffled(vec v, const uint8_t* order) noexcept nogil:
    return shuffle_bytes(v, splat_block(order))


cdef inline vec pack_pairs(vec a, vec b) noexcept nogil:
    """Two int32 into the halves of each word, clamped."""
    return shuffled(narrow_i32_to_i16(a, b), SHUFFLES.paired)


cdef inline vec in_each_byte(vec words) noexcept nogil:
    return shuffled(words, SHUFFLES.four_times)
