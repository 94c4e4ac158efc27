"""HSV, HLS and Lab, in floats: a run of three channels in, a run of three out.

Each conversion replaces three vectors by three, without branches. uint8 is widened to float32 and
rounded back, except on its way to HSV of 180 hues, which fixed_point.pxd does exactly. A pixel
that is not finite comes out as NaN. A run must hold as many samples of a channel as a vector has
bytes.
"""

from ..simd cimport (VEC_BYTES, at_least_f32, bit_and, div_f32, div_f64, i32_to_f32, less_f64,
                     narrow_i16_to_u8, narrow_i32_to_i16, select_bytes, splat_f32, splat_f64, vec,
                     where_nonzero_f32)
from .channels cimport Run, load_channels, load_colours, next_step, store_channels, store_colours
from .conversion cimport FROM_HLS, FROM_HSV, TO_HLS, TO_HSV, TO_LAB, Method, Reals
from .fixed_point cimport widen_half
from .linear_maps cimport round_to_i32, row_times
from .real_math cimport (abs_real, add, floor_real, inverse_roots, less, line, max_real, min_real,
                         mul, mul_add, number, power, splat_real, sub)
from .srgb_transfer cimport BATCH, GROUPS, decode_srgb, encode_srgb, with_toe


cdef inline void _transform(const Reals* plan, int matrix, vec* v, bint wide) noexcept nogil:
    v[0], v[1], v[2] = (row_times(plan.matrices[matrix][0], v, wide),
                        row_times(plan.matrices[matrix][1], v, wide),
                        row_times(plan.matrices[matrix][2], v, wide))


cdef inline vec _ratio(vec a, vec b, bint levels, bint wide) noexcept nogil:
    """a / b, or 0 where b is 0. Among whole `levels`, a is then 0 too."""
    if levels:
        return div_f32(a, at_least_f32(b, splat_f32(1)))
    if not wide:
        return where_nonzero_f32(div_f32(a, b), b)
    return bit_and(div_f64(a, b), less_f64(splat_f64(0), abs_real(b, True)))


cdef inline void _to_hue(const Reals* plan, bint lightness, vec* v, bint levels,
                         bint wide) noexcept nogil:
    """RGB to HSV, or with `lightness` to HLS."""
    cdef vec r = v[0], g = v[1], b = v[2], full = splat_real(&plan.full, wide)
    cdef vec top = max_real(max_real(r, g, wide), b, wide)
    cdef vec bottom = min_real(min_real(r, g, wide), b, wide)
    cdef vec chroma = sub(top, bottom, wide), both = add(top, bottom, wide)
    # The way round the hexagon of hues, whose sides are `chroma` long.
    cdef vec from_green = mul_add(chroma, number(2, wide), sub(b, r, wide), wide)
    cdef vec from_blue = mul_add(chroma, number(4, wide), sub(r, g, wide), wide)
    cdef vec way = select_bytes(less(g, top, wide), from_blue, from_green)
    way = select_bytes(less(r, top, wide), way, sub(g, b, wide))
    cdef vec hue = _ratio(mul(way, splat_real(&plan.sixth, wide), wide), chroma, levels, wide)
    # What would round to a whole turn is 0.
    cdef vec turn = splat_real(&plan.turn, wide)
    v[0] = add(hue, bit_and(turn, less(hue, number(-0.5 if levels else 0, wide), wide)), wide)
    if not levels:
        v[0] = bit_and(v[0], less(v[0], turn, wide))
    if lightness:
        v[1] = mul(both, number(0.5, wide), wide)
        top = min_real(both, add(sub(full, top, wide), sub(full, bottom, wide), wide), wide)
        v[2] = _ratio(mul(chroma, full, wide), top, levels, wide)
    else:
        v[1], v[2] = _ratio(mul(chroma, full, wide), top, levels, wide), top


cdef inline void _from_hue(const Reals* plan, bint lightness, vec* v, bint wide) noexcept nogil:
    cdef vec turns = mul(v[0], splat_real(&plan.per_turn, wide), wide)
    cdef vec top, chroma, reach, lack
    cdef int i
    turns = sub(turns, floor_real(turns, wide), wide)
    if lightness:
        reach = mul(min_real(v[1], sub(splat_real(&plan.full, wide), v[1], wide), wide),
                    mul(v[2], splat_real(&plan.per_full, wide), wide), wide)
        top, chroma = add(v[1], reach, wide), add(reach, reach, wide)
    else:
        top, chroma = v[2], mul(v[2], mul(v[1], splat_real(&plan.per_full, wide), wide), wide)
    # A channel is whole within a sixth of a turn of its own hue, and gone beyond two sixths.
    # Red's hue is where the turn wraps, so it is measured from the opposite one.
    for i in range(3):
        lack = abs_real(line(turns, 6, -2 * i if i else -3, wide), wide)
        lack = sub(lack, number(1, wide), wide) if i else sub(number(2, wide), lack, wide)
        lack = min_real(max_real(lack, number(0, wide), wide), number(1, wide), wide)
        v[i] = sub(top, mul(chroma, lack, wide), wide)


cdef inline void _transform_batch(const Reals* plan, int matrix, vec* v, bint wide) noexcept nogil:
    cdef int i
    for i in range(GROUPS):
        _transform(plan, matrix, v + 3 * i, wide)


cdef inline void _to_lab(const Reals* plan, vec* v, bint wide) noexcept nogil:
    cdef vec[BATCH] bases, roots
    cdef vec curve
    cdef int i
    for i in range(BATCH):
        v[i] = mul(v[i], splat_real(&plan.per_full, wide), wide)
    decode_srgb(v, wide)
    _transform_batch(plan, 0, v, wide)
    for i in range(BATCH):
        bases[i] = max_real(v[i], number(0.001, wide), wide)
    inverse_roots(bases, roots, BATCH, 3, wide)
    for i in range(BATCH):
        curve = mul(v[i], power(roots[i], 2, wide), wide)  # ** (1 / 3)
        v[i] = with_toe(v[i], 216.0 / 24389, 841.0 / 108, 4.0 / 29, curve, wide)
    _transform_batch(plan, 1, v, wide)


cdef inline void _from_lab(const Reals* plan, vec* v, bint wide) noexcept nogil:
    cdef int i
    _transform_batch(plan, 0, v, wide)
    for i in range(BATCH):
        v[i] = with_toe(v[i], 6.0 / 29, 108.0 / 841, -432.0 / 24389, power(v[i], 3, wide), wide)
    _transform_batch(plan, 1, v, wide)
    encode_srgb(v, wide)
    for i in range(BATCH):
        v[i] = mul(v[i], splat_real(&plan.full, wide), wide)


cdef inline void _convert_batch(const Reals* plan, Method method, vec* v, int groups,
                                bint levels, bint wide) noexcept nogil:
    """Any of the conversions that are not linear. Lab needs all the GROUPS."""
    cdef int i
    if method == TO_HSV:
        for i in range(groups):
            _to_hue(plan, False, v + 3 * i, levels, wide)
    elif method == TO_HLS:
        for i in range(groups):
            _to_hue(plan, True, v + 3 * i, levels, wide)
    elif method == FROM_HSV or method == FROM_HLS:
        for i in range(groups):
            _from_hue(plan, method == FROM_HLS, v + 3 * i, wide)
    elif method == TO_LAB:
        _to_lab(plan, v, wide)
    else:
        _from_lab(plan, v, wide)


cdef inline void convert_bytes(const Reals* plan, Method method, Run src, Run dst,
                               Py_ssize_t length) noexcept nogil:
    cdef vec[3] v
    cdef vec[BATCH] reals
    cdef Py_ssize_t at = 0
    cdef int i, j
    while at >= 0:
        load_channels(&src, at, 3, v)
        for i in range(3):
            for j in range(GROUPS):
                reals[3 * j + i] = i32_to_f32(widen_half(widen_half(v[i], 1, j >> 1), 2, j & 1))
        _convert_batch(plan, method, reals, GROUPS, True, False)
        for i in range(3):
            v[i] = narrow_i16_to_u8(
                narrow_i32_to_i16(round_to_i32(reals[i]), round_to_i32(reals[3 + i])),
                narrow_i32_to_i16(round_to_i32(reals[6 + i]), round_to_i32(reals[9 + i])))
        store_channels(&dst, at, 3, False, v)
        at = next_step(at, VEC_BYTES, length)


cdef inline void convert_reals(const Reals* plan, Method method, Run src, Run dst,
                               Py_ssize_t length, int groups, bint wide) noexcept nogil:
    cdef vec[BATCH] reals
    cdef vec[GROUPS] poisons
    cdef vec[3] v
    cdef vec total
    cdef Py_ssize_t at = 0
    cdef int i, j
    while at >= 0:
        for j in range(groups):
            load_colours(&src, at + j * VEC_BYTES, 8 if wide else 4, &reals[3 * j])
            # Comparisons would lose a NaN. The poison is 0 if the pixel is finite, and else NaN.
            total = add(add(reals[3 * j], reals[3 * j + 1], wide), reals[3 * j + 2], wide)
            poisons[j] = sub(total, total, wide)
        _convert_batch(plan, method, reals, groups, False, wide)
        for j in range(groups):
            for i in range(3):
                v[i] = add(reals[3 * j + i], poisons[j], wide)
            store_colours(&dst, at + j * VEC_BYTES, 8 if wide else 4, v)
        at = next_step(at, groups * VEC_BYTES, length)
