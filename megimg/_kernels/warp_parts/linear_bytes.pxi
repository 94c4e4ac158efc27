# Linear on uint8, in 16-bit lanes, which takes a fifth less time than in float32.
#
# Values are Q7 and fractions Q15. The two roundings and the fractions' own lose under 0.04 level.

# Byte shuffles, the same for each block. 255 gives a zero.
cdef struct ByteOrders:
    uint8_t left[4][16]  # by lanes: two 8-byte windows to their left taps, four 16-bit lanes each
    uint8_t right[4][16]
    uint8_t spread[2][16]  # the fractions of a block's first or last two pixels, four times each
    uint8_t pair[16]  # one lane: a 4-byte window to its left and right taps
    uint8_t twice[16]  # each pixel's fraction twice
    uint8_t swapped[16]  # right and left taps

cdef ByteOrders ORDERS


cdef void _fill_orders() noexcept:
    cdef int byte, k
    for byte in range(16):
        for k in range(4):
            ORDERS.left[k][byte] = 255 if byte % 2 else byte // 8 * 8 + byte % 8 // 2
            ORDERS.right[k][byte] = 255 if byte % 2 else ORDERS.left[k][byte] + k + 1
        for k in range(2):
            ORDERS.spread[k][byte] = 8 * k + byte // 8 * 4 + byte % 2
        ORDERS.pair[byte] = 255 if byte % 2 else byte // 4 * 4 + byte % 4 // 2
        ORDERS.twice[byte] = byte // 4 * 4 + byte % 2
        ORDERS.swapped[byte] = byte ^ 2


_fill_orders()


cdef inline vec _ordered(vec v, const uint8_t* order) noexcept nogil:
    return shuffle_bytes(v, load_blocks(order, 0))


cdef inline vec _q15(vec fractions) noexcept nogil:
    """Into each 32-bit lane's low half: beside 1.5 * 2**23, a float32's last bit is worth 1."""
    return mul_add_f32(fractions, splat_f32(32767), splat_f32(12582912))


cdef inline vec _mix(vec a, vec b, vec fraction) noexcept nogil:
    return add_i16(a, mul_q15(sub_i16(b, a), fraction))


cdef inline vec _mix_down(vec upper, vec lower, vec fraction) noexcept nogil:
    """Bytes to Q7."""
    return _mix(shift_left_i16(upper, 7), shift_left_i16(lower, 7), fraction)


cdef inline vec _mix_across(vec left, vec right, vec fraction) noexcept nogil:
    """Q7 to bytes."""
    return mul_q15(_mix(left, right, fraction), splat_i32(0x01000100))


cdef inline void _blend_linear_bytes(Windows w, int lanes) noexcept nogil:
    cdef ByteOrders orders = ORDERS  # a copy that no store can alias stays in registers
    cdef vec closed_up = load_blocks(CLOSED_UP[lanes - 1], 0), across, down, upper, lower, pixels
    cdef vec[2] halves
    cdef Py_ssize_t vector, i
    cdef int half
    for vector in range(w.count // LANES):
        i = vector * LANES
        across = _q15(load(w.across + SPAN + i))
        down = _q15(load(w.across + (MAX_TAPS + 1) * SPAN + i))
        if lanes == 1:
            pixels = _mix_down(_ordered(gather32(w.base, w.offsets + i), orders.pair),
                               _ordered(gather32(w.base + w.stride, w.offsets + i), orders.pair),
                               _ordered(down, orders.twice))
            pixels = _mix_across(pixels, _ordered(pixels, orders.swapped), across)
        else:
            for half in range(2):
                upper = gather64(w.base, w.offsets + i + 2 * half, 4)
                lower = gather64(w.base + w.stride, w.offsets + i + 2 * half, 4)
                pixels = _ordered(down, orders.spread[half])
                halves[half] = _mix_across(
                    _mix_down(_ordered(upper, orders.left[lanes - 1]),
                              _ordered(lower, orders.left[lanes - 1]), pixels),
                    _mix_down(_ordered(upper, orders.right[lanes - 1]),
                              _ordered(lower, orders.right[lanes - 1]), pixels),
                    _ordered(across, orders.spread[half]))
            pixels = narrow_i16_to_u8(halves[0], halves[1])
        if lanes == 4:
            store(w.dst + 4 * i, pixels)
        else:
            store_blocks(w.dst + i * lanes, 4 * lanes, shuffle_bytes(pixels, closed_up))


cdef inline vec _mix_lanes(const char** taps, Py_ssize_t at, float across,
                           float down) noexcept nogil:
    """A vector of one pixel's lanes, as int32."""
    cdef vec fraction = _q15(splat_f32(down))
    return _mix_across(
        _mix_down(load_u8_as_i32(taps[0] + at), load_u8_as_i32(taps[2] + at), fraction),
        _mix_down(load_u8_as_i32(taps[1] + at), load_u8_as_i32(taps[3] + at), fraction),
        _q15(splat_f32(across)))
