"""Grey, YUV and HSV of 8-bit pixels, in integers: a run of bytes in, a run of bytes out.

These conversions are defined on levels, so uint8 images always take them. A channel of the result
is a dot product of int16 pairs, shifted and narrowed with saturation. Weights must fit int16, and a
run must hold a vector of each channel.
"""

from libc.stdint cimport int32_t, uint32_t, uint8_t

from ..simd cimport (TABLE_BYTES, VEC_BYTES, add_dot_i16, add_u8, bit_and, bit_xor, div_f32,
                     equal_u8, i32_to_f32, load_tables, lookup, max_u8, min_u8, mul_add_f32,
                     mul_high_u16, mul_q15, narrow_i16_to_i8, narrow_i16_to_u8, narrow_i32_to_i16,
                     select_bytes, shift_right_i32, splat_f32, splat_i32, store, sub_i16, sub_u8,
                     truncate_f32_to_i32, vec, zip_high, zip_low)
from .channels cimport Run, load_channels, next_step, store_channels
from .conversion cimport Integers, Weights


cdef inline vec zip_half(vec a, vec b, int size, int half) noexcept nogil:
    return zip_high(a, b, size) if half else zip_low(a, b, size)


cdef inline vec widen_half(vec v, int size, int half) noexcept nogil:
    return zip_half(v, splat_i32(0), size, half)


cdef inline vec splat_i16(int32_t value) noexcept nogil:
    return splat_i32(<int32_t>((<uint32_t>value & 0xFFFFu) * 0x10001u))


cdef inline vec weighted_sum(const Weights* row, vec ab_low, vec ab_high, vec c,
                             bint has_c) noexcept nogil:
    """A row's result as int16. So are its inputs, a and b in pairs."""
    cdef vec[2] sums
    cdef int half
    for half in range(2):
        sums[half] = add_dot_i16(splat_i32(row.bias), ab_high if half else ab_low,
                                 splat_i32(row.k0_k1))
        if has_c:
            sums[half] = add_dot_i16(sums[half], widen_half(c, 2, half), splat_i32(row.k2))
        sums[half] = shift_right_i32(sums[half], row.shift)
    return narrow_i32_to_i16(sums[0], sums[1])


cdef inline vec weighted_half(const Weights* row, const vec* v, int channels,
                              int half) noexcept nogil:
    """A row's result as int16, for half of the pixels in two or three vectors of bytes."""
    cdef vec ab = zip_half(v[0], v[1], 1, half)
    return weighted_sum(row, widen_half(ab, 1, 0), widen_half(ab, 1, 1),
                        widen_half(v[channels - 1], 1, half), channels == 3)


cdef inline vec weighted_bytes(const Weights* row, const vec* v) noexcept nogil:
    return narrow_i16_to_u8(weighted_half(row, v, 3, 0), weighted_half(row, v, 3, 1))


cdef inline vec _difference(vec colour, const vec* luma, int32_t gain) noexcept nogil:
    """U or V, from the two halves of the luma."""
    cdef vec[2] halves
    cdef int half
    for half in range(2):
        halves[half] = mul_q15(sub_i16(widen_half(colour, 1, half), luma[half]),
                               splat_i16(2 * gain))
    return bit_xor(narrow_i16_to_i8(halves[0], halves[1]), splat_i16(0x8080))  # adds 128


cdef inline void planes_to_grey(Integers plan, Run src, Run dst, Py_ssize_t length) noexcept nogil:
    cdef vec[3] v
    cdef Py_ssize_t at = 0
    while at >= 0:
        load_channels(&src, at, 3, v)
        store(dst.planes[0] + at, weighted_bytes(&plan.rows[0], v))
        at = next_step(at, VEC_BYTES, length)


cdef struct GreyOrders:
    uint8_t[TABLE_BYTES] spread  # pixels of three bytes, over lanes of four
    uint8_t[TABLE_BYTES] in_order  # undoes the interleaving that narrowing four vectors makes


cdef inline void plan_grey(GreyOrders* orders) noexcept nogil:
    cdef int byte, lane
    for byte in range(<int>TABLE_BYTES):
        orders.spread[byte] = byte // 4 * 3 + min(byte % 4, 2)
        lane = byte % (TABLE_BYTES // 4) // 4 * 4 + byte // (TABLE_BYTES // 4)
        orders.in_order[byte] = 4 * lane + byte % 4


cdef inline void pixels_to_grey(Weights row, const GreyOrders* orders, bint reversed,
                                const char* src, int channels, char* dst,
                                Py_ssize_t length) noexcept nogil:
    """Each pixel is summed in a lane of its own, so it need not be deinterleaved."""
    cdef uint32_t red = row.k0_k1 & 0xFFFF, blue = row.k2
    cdef vec outer = splat_i32(blue | red << 16 if reversed else red | blue << 16)
    cdef vec green = splat_i32(row.k0_k1 >> 16), v, total
    cdef vec in_order = load_tables(orders.in_order, 0)
    cdef vec[2] spreads
    cdef vec[4] sums
    cdef Py_ssize_t at = 0, offset
    cdef int i
    spreads[0] = load_tables(orders.spread, 0)
    spreads[1] = add_u8(spreads[0], splat_i16(TABLE_BYTES // 4 * 257))  # ends with the step
    while at >= 0:
        for i in range(4):
            offset = min(i * channels, 4 * channels - 4) * (TABLE_BYTES // 4)
            v = load_tables(src + channels * at + offset, channels * TABLE_BYTES)
            if channels == 3:
                v = lookup(v, spreads[i == 3])
            total = add_dot_i16(splat_i32(row.bias), bit_and(v, splat_i16(255)), outer)
            total = add_dot_i16(total, mul_high_u16(v, splat_i16(256)), green)
            sums[i] = shift_right_i32(total, row.shift)
        v = narrow_i16_to_u8(narrow_i32_to_i16(sums[0], sums[1]),
                             narrow_i32_to_i16(sums[2], sums[3]))
        store(dst + at, v if TABLE_BYTES == 16 else lookup(v, in_order))
        at = next_step(at, VEC_BYTES, length)


cdef inline void bytes_to_colour(Integers plan, bint differences, Run src, Run dst,
                                 Py_ssize_t length) noexcept nogil:
    cdef vec[3] v, result
    cdef vec[2] first
    cdef Py_ssize_t at = 0
    cdef int half
    while at >= 0:
        load_channels(&src, at, 3, v)
        for half in range(2):
            first[half] = weighted_half(&plan.rows[0], v, 3, half)
        result[0] = narrow_i16_to_u8(first[0], first[1])
        if differences:
            result[1] = _difference(v[2], first, plan.gains[0])
            result[2] = _difference(v[0], first, plan.gains[1])
        else:
            result[1] = weighted_bytes(&plan.rows[1], v)
            result[2] = weighted_bytes(&plan.rows[2], v)
        store_channels(&dst, at, 3, False, result)
        at = next_step(at, VEC_BYTES, length)


cdef inline vec _scaled_ratios(const vec* words, vec bytes, float gain,
                               float offset) noexcept nogil:
    """gain * words / bytes + offset, rounded down to bytes. `words` are a low and a high half."""
    cdef vec[2] halves, quarters
    cdef vec divisors = max_u8(bytes, splat_i16(0x0101)), above, below
    cdef int half, i
    for half in range(2):
        for i in range(2):
            above = i32_to_f32(zip_half(splat_i32(0), words[half], 2, i))  # 65536 times as much
            below = i32_to_f32(widen_half(widen_half(divisors, 1, half), 2, i))
            quarters[i] = truncate_f32_to_i32(
                mul_add_f32(div_f32(above, below), splat_f32(gain / 65536), splat_f32(offset)))
        halves[half] = narrow_i32_to_i16(quarters[0], quarters[1])
    return narrow_i16_to_u8(halves[0], halves[1])


cdef inline void bytes_to_hsv(Run src, Run dst, Py_ssize_t length) noexcept nogil:
    """Exact, and in bytes but for two divisions."""
    # A ratio that is not a half lies 1/510 or more from one, so this settles ties alone.
    cdef float half_up = 0.501
    cdef vec[3] v, result
    cdef vec[2] ways, chromas
    cdef vec top, chroma, is_red, is_green, ahead, behind, hue
    cdef Py_ssize_t at = 0
    cdef int half
    while at >= 0:
        load_channels(&src, at, 3, v)
        top = max_u8(max_u8(v[0], v[1]), v[2])
        chroma = sub_u8(top, min_u8(min_u8(v[0], v[1]), v[2]))
        is_red, is_green = equal_u8(v[0], top), equal_u8(v[1], top)
        ahead = select_bytes(is_red, v[1], select_bytes(is_green, v[2], v[0]))
        behind = select_bytes(is_red, v[2], select_bytes(is_green, v[0], v[1]))
        for half in range(2):
            ways[half] = sub_i16(widen_half(ahead, 1, half), widen_half(behind, 1, half))
            chromas[half] = widen_half(chroma, 1, half)
        # The top channel's third of the turn starts at 150, 30 or 90, of 180.
        hue = select_bytes(is_green, splat_i16(30 * 257), splat_i16(90 * 257))
        hue = add_u8(select_bytes(is_red, splat_i16(150 * 257), hue),
                     _scaled_ratios(ways, chroma, 30, 30 + half_up))
        result[0] = min_u8(hue, sub_u8(hue, splat_i16(180 * 257)))
        result[1], result[2] = _scaled_ratios(chromas, top, 255, half_up), top
        store_channels(&dst, at, 3, False, result)
        at = next_step(at, VEC_BYTES, length)
