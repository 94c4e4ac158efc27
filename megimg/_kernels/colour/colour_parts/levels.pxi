# The conversions that are defined on 8-bit levels, in integers.

# (k0 * a + k1 * b + k2 * c + bias) >> shift, with k0 and k1 as two int16.
cdef struct Weights:
    int32_t k0_k1, k2, bias, shift


cdef struct Integers:
    Weights[3] rows
    # RGB_TO_YUV scales B - Y and R - Y by these, in 14 bits. FROM_420 multiplies Y by the first,
    # as 257 * Y * gain >> 16, and the second is how many fractional bits that and the rows leave.
    int32_t[2] gains


cdef inline vec _zip(vec a, vec b, int size, int half) noexcept nogil:
    return zip_high(a, b, size) if half else zip_low(a, b, size)


cdef inline vec _widen(vec v, int size, int half) noexcept nogil:
    return _zip(v, splat_i32(0), size, half)


cdef inline vec _splat_i16(int32_t value) noexcept nogil:
    return splat_i32(<int32_t>(<uint32_t>value * 0x10001u))


cdef inline vec _weigh(const Weights* row, vec ab_low, vec ab_high, vec c,
                       bint has_c) noexcept nogil:
    """A row's result as int16. So are its inputs, a and b in pairs."""
    cdef vec[2] sums
    cdef int half
    for half in range(2):
        sums[half] = add_dot_i16(splat_i32(row.bias), ab_high if half else ab_low,
                                 splat_i32(row.k0_k1))
        if has_c:
            sums[half] = add_dot_i16(sums[half], _widen(c, 2, half), splat_i32(row.k2))
        sums[half] = shift_right_i32(sums[half], row.shift)
    return narrow_i32_to_i16(sums[0], sums[1])


cdef inline vec _weigh_half(const Weights* row, const vec* v, int channels,
                            int half) noexcept nogil:
    """A row's result as int16, for half of the pixels in two or three vectors of bytes."""
    cdef vec ab = _zip(v[0], v[1], 1, half)
    return _weigh(row, _widen(ab, 1, 0), _widen(ab, 1, 1), _widen(v[channels - 1], 1, half),
                  channels == 3)


cdef inline vec _weigh_bytes(const Weights* row, const vec* v) noexcept nogil:
    return narrow_i16_to_u8(_weigh_half(row, v, 3, 0), _weigh_half(row, v, 3, 1))


cdef inline vec _difference(vec colour, const vec* luma, int32_t gain) noexcept nogil:
    """U or V, from the two halves of the luma."""
    cdef vec[2] halves
    cdef int half
    for half in range(2):
        halves[half] = mul_q15(sub_i16(_widen(colour, 1, half), luma[half]), _splat_i16(2 * gain))
    return bit_xor(narrow_i16_to_i8(halves[0], halves[1]), _splat_i16(0x8080))  # adds 128


cdef inline void _planes_to_grey(Integers plan, Run src, Run dst, Py_ssize_t length) noexcept nogil:
    cdef vec[3] v
    cdef Py_ssize_t at = 0
    while at >= 0:
        _load_channels(&src, at, 3, v)
        store(dst.planes[0] + at, _weigh_bytes(&plan.rows[0], v))
        at = _advance(at, VEC_BYTES, length)


# The first spreads pixels of three bytes over lanes of four. The second undoes the interleaving of
# a table's blocks that narrowing four vectors into one makes.
cdef uint8_t[TABLE_BYTES] SPREAD, UNWEAVE
cdef int _byte, _lane
for _byte in range(<int>TABLE_BYTES):
    SPREAD[_byte] = _byte // 4 * 3 + min(_byte % 4, 2)
    _lane = _byte % (TABLE_BYTES // 4) // 4 * 4 + _byte // (TABLE_BYTES // 4)
    UNWEAVE[_byte] = 4 * _lane + _byte % 4


cdef inline void _pixels_to_grey(Weights row, bint reversed, const char* src, int channels,
                                 char* dst, Py_ssize_t length) noexcept nogil:
    """A pixel is weighed in a lane of its own, so its channels need not be parted."""
    cdef uint32_t red = row.k0_k1 & 0xFFFF, blue = row.k2
    cdef vec outer = splat_i32(blue | red << 16 if reversed else red | blue << 16)
    cdef vec green = splat_i32(row.k0_k1 >> 16), unweave = load_tables(UNWEAVE, 0), v, total
    cdef vec[2] spreads
    cdef vec[4] sums
    cdef Py_ssize_t at = 0, offset
    cdef int i
    spreads[0] = load_tables(SPREAD, 0)
    spreads[1] = add_u8(spreads[0], _splat_i16(TABLE_BYTES // 4 * 257))  # ends with the step
    while at >= 0:
        for i in range(4):
            offset = min(i * channels, 4 * channels - 4) * (TABLE_BYTES // 4)
            v = load_tables(src + channels * at + offset, channels * TABLE_BYTES)
            if channels == 3:
                v = lookup(v, spreads[i == 3])
            total = add_dot_i16(splat_i32(row.bias), bit_and(v, _splat_i16(255)), outer)
            total = add_dot_i16(total, mul_high_u16(v, _splat_i16(256)), green)
            sums[i] = shift_right_i32(total, row.shift)
        v = narrow_i16_to_u8(narrow_i32_to_i16(sums[0], sums[1]),
                             narrow_i32_to_i16(sums[2], sums[3]))
        store(dst + at, v if TABLE_BYTES == 16 else lookup(v, unweave))
        at = _advance(at, VEC_BYTES, length)


cdef inline void _levels_to_colour(Integers plan, bint differences, Run src, Run dst,
                                   Py_ssize_t length) noexcept nogil:
    cdef vec[3] v, result
    cdef vec[2] first
    cdef Py_ssize_t at = 0
    cdef int half
    while at >= 0:
        _load_channels(&src, at, 3, v)
        for half in range(2):
            first[half] = _weigh_half(&plan.rows[0], v, 3, half)
        result[0] = narrow_i16_to_u8(first[0], first[1])
        if differences:
            result[1] = _difference(v[2], first, plan.gains[0])
            result[2] = _difference(v[0], first, plan.gains[1])
        else:
            result[1] = _weigh_bytes(&plan.rows[1], v)
            result[2] = _weigh_bytes(&plan.rows[2], v)
        _store_channels(&dst, at, 3, False, result)
        at = _advance(at, VEC_BYTES, length)


cdef inline vec _scaled_ratios(const vec* words, vec bytes, float gain,
                               float offset) noexcept nogil:
    """gain * words / bytes + offset, rounded down to bytes. `words` are a low and a high half."""
    cdef vec[2] halves, quarters
    cdef vec divisors = max_u8(bytes, _splat_i16(0x0101)), above, below
    cdef int half, i
    for half in range(2):
        for i in range(2):
            above = i32_to_f32(_zip(splat_i32(0), words[half], 2, i))  # 65536 times as much
            below = i32_to_f32(_widen(_widen(divisors, 1, half), 2, i))
            quarters[i] = truncate_f32_to_i32(
                mul_add_f32(div_f32(above, below), splat_f32(gain / 65536), splat_f32(offset)))
        halves[half] = narrow_i32_to_i16(quarters[0], quarters[1])
    return narrow_i16_to_u8(halves[0], halves[1])


cdef inline void _levels_to_hsv(Run src, Run dst, Py_ssize_t length) noexcept nogil:
    """Exact, and in bytes but for two divisions."""
    # A ratio that is not a half lies 1/510 or more from one, so this settles ties alone.
    cdef float half_up = 0.501
    cdef vec[3] v, result
    cdef vec[2] ways, chromas
    cdef vec top, chroma, is_red, is_green, ahead, behind, hue
    cdef Py_ssize_t at = 0
    cdef int half
    while at >= 0:
        _load_channels(&src, at, 3, v)
        top = max_u8(max_u8(v[0], v[1]), v[2])
        chroma = sub_u8(top, min_u8(min_u8(v[0], v[1]), v[2]))
        is_red, is_green = equal_u8(v[0], top), equal_u8(v[1], top)
        ahead = select_bytes(is_red, v[1], select_bytes(is_green, v[2], v[0]))
        behind = select_bytes(is_red, v[2], select_bytes(is_green, v[0], v[1]))
        for half in range(2):
            ways[half] = sub_i16(_widen(ahead, 1, half), _widen(behind, 1, half))
            chromas[half] = _widen(chroma, 1, half)
        # The top channel's third of the turn starts at 150, 30 or 90, of 180.
        hue = select_bytes(is_green, _splat_i16(30 * 257), _splat_i16(90 * 257))
        hue = add_u8(select_bytes(is_red, _splat_i16(150 * 257), hue),
                     _scaled_ratios(ways, chroma, 30, 30 + half_up))
        result[0] = min_u8(hue, sub_u8(hue, _splat_i16(180 * 257)))
        result[1], result[2] = _scaled_ratios(chromas, top, 255, half_up), top
        _store_channels(&dst, at, 3, False, result)
        at = _advance(at, VEC_BYTES, length)


# A vector of 4:2:0 chroma serves two vectors in each of two rows: its left and its right `side`.
# `length` counts chroma samples.

cdef void _from_420(Integers plan, const Run* luma, Run chroma, const Run* dst,
                    Py_ssize_t length) noexcept nogil:
    cdef vec[2] uv, halves
    cdef vec[2][3] terms
    cdef vec[3] rgb
    cdef vec y, level
    cdef Py_ssize_t at = 0, x
    cdef int side, part, channel, half
    while at >= 0:
        _load_channels(&chroma, at, 2, uv)
        uv[0], uv[1] = ready_to_zip(uv[0]), ready_to_zip(uv[1])
        for side in range(2):
            for channel in range(3):
                terms[side][channel] = _weigh_half(&plan.rows[channel], uv, 2, side)
        for part in range(4):
            side = part & 1
            x = 2 * at + side * VEC_BYTES
            _load_channels(&luma[part >> 1], x, 1, &y)
            for channel in range(3):
                for half in range(2):
                    level = add_saturating_i16(
                        mul_high_u16(_zip(y, y, 1, half), _splat_i16(plan.gains[0])),
                        _zip(terms[side][channel], terms[side][channel], 2, half))
                    halves[half] = shift_right_i16(level, plan.gains[1])
                rgb[channel] = narrow_i16_to_u8(halves[0], halves[1])
            _store_channels(&dst[part >> 1], x, 3, dst.channels == 4, rgb)
        at = _advance(at, VEC_BYTES, length)


cdef void _to_420(Integers plan, const Run* src, const Run* luma, Run chroma,
                  Py_ssize_t length) noexcept nogil:
    cdef vec[3] rgb, sums
    cdef vec[2][2] sides
    cdef vec[2] uv
    cdef vec y, low_bytes = _splat_i16(255)
    cdef Py_ssize_t at = 0, x
    cdef int side, row, channel
    while at >= 0:
        for side in range(2):
            x = 2 * at + side * VEC_BYTES
            sums[0] = sums[1] = sums[2] = splat_i32(0)
            for row in range(2):
                _load_channels(&src[row], x, 3, rgb)
                y = _weigh_bytes(&plan.rows[0], rgb)
                store(luma[row].planes[0] + x, y)
                for channel in range(3):
                    sums[channel] = add_i16(sums[channel], add_i16(
                        bit_and(rgb[channel], low_bytes),
                        bit_and(shift_right_i16(rgb[channel], 8), low_bytes)))
            for channel in range(2):
                sides[channel][side] = _weigh(&plan.rows[1 + channel], zip_low(sums[0], sums[1], 2),
                                              zip_high(sums[0], sums[1], 2), sums[2], True)
        for channel in range(2):
            uv[channel] = narrowed_in_order(narrow_i16_to_u8(sides[channel][0], sides[channel][1]))
        _store_channels(&chroma, at, 2, False, uv)
        at = _advance(at, VEC_BYTES, length)
