# The conversions that are defined on real numbers. Each replaces three vectors by three.

cdef struct Reals:
    # Rows of three weights and an offset. Lab has a curve between its two.
    Real[2][3][4] matrices
    Real full, per_full  # RGB's full scale, and its inverse
    Real turn, sixth, per_turn  # of hue


cdef inline vec _row_times(const Real* row, const vec* v, bint wide) noexcept nogil:
    cdef vec total = _splat(&row[3], wide)
    cdef int i
    for i in range(3):
        total = _mul_add(v[i], _splat(&row[i], wide), total, wide)
    return total


cdef inline void _transform(const Reals* plan, int matrix, vec* v, bint wide) noexcept nogil:
    v[0], v[1], v[2] = (_row_times(plan.matrices[matrix][0], v, wide),
                        _row_times(plan.matrices[matrix][1], v, wide),
                        _row_times(plan.matrices[matrix][2], v, wide))


cdef inline vec _ratio(vec a, vec b, bint levels, bint wide) noexcept nogil:
    """a / b, or 0 where b is 0. Among whole `levels`, a is then 0 too."""
    if levels:
        return div_f32(a, at_least_f32(b, splat_f32(1)))
    return bit_and(_div(a, b, wide), _less(_number(0, wide), _abs(b, wide), wide))


cdef inline void _to_hue(const Reals* plan, bint lightness, vec* v, bint levels,
                         bint wide) noexcept nogil:
    """RGB to HSV, or with `lightness` to HLS."""
    cdef vec r = v[0], g = v[1], b = v[2], full = _splat(&plan.full, wide)
    cdef vec top = _max(_max(r, g, wide), b, wide), bottom = _min(_min(r, g, wide), b, wide)
    cdef vec chroma = _sub(top, bottom, wide), both = _add(top, bottom, wide)
    # The way round the hexagon of hues, whose sides are `chroma` long.
    cdef vec from_green = _mul_add(chroma, _number(2, wide), _sub(b, r, wide), wide)
    cdef vec from_blue = _mul_add(chroma, _number(4, wide), _sub(r, g, wide), wide)
    cdef vec way = _select(_less(r, top, wide), _select(_less(g, top, wide), from_blue, from_green),
                           _sub(g, b, wide))
    cdef vec hue = _ratio(_mul(way, _splat(&plan.sixth, wide), wide), chroma, levels, wide)
    # What would round to a whole turn is 0.
    cdef vec turn = _splat(&plan.turn, wide)
    v[0] = _add(hue, bit_and(turn, _less(hue, _number(-0.5 if levels else 0, wide), wide)), wide)
    if not levels:
        v[0] = bit_and(v[0], _less(v[0], turn, wide))
    if lightness:
        v[1] = _mul(both, _number(0.5, wide), wide)
        top = _min(both, _add(_sub(full, top, wide), _sub(full, bottom, wide), wide), wide)
        v[2] = _ratio(_mul(chroma, full, wide), top, levels, wide)
    else:
        v[1], v[2] = _ratio(_mul(chroma, full, wide), top, levels, wide), top


cdef inline void _from_hue(const Reals* plan, bint lightness, vec* v, bint wide) noexcept nogil:
    cdef vec turns = _mul(v[0], _splat(&plan.per_turn, wide), wide)
    cdef vec top, chroma, reach, lack
    cdef int i
    turns = _sub(turns, _floor(turns, wide), wide)
    if lightness:
        reach = _mul(_min(v[1], _sub(_splat(&plan.full, wide), v[1], wide), wide),
                     _mul(v[2], _splat(&plan.per_full, wide), wide), wide)
        top, chroma = _add(v[1], reach, wide), _add(reach, reach, wide)
    else:
        top, chroma = v[2], _mul(v[2], _mul(v[1], _splat(&plan.per_full, wide), wide), wide)
    # A channel is whole within a sixth of a turn of its own hue, and gone beyond two sixths.
    # Red's hue is where the turn wraps, so it is measured from the opposite one.
    for i in range(3):
        lack = _abs(_line(turns, 6, -2 * i if i else -3, wide), wide)
        lack = _sub(lack, _number(1, wide), wide) if i else _sub(_number(2, wide), lack, wide)
        lack = _min(_max(lack, _number(0, wide), wide), _number(1, wide), wide)
        v[i] = _sub(top, _mul(chroma, lack, wide), wide)


cdef inline vec _with_toe(vec x, double knee, double slope, double offset, vec curve,
                          bint wide) noexcept nogil:
    """`curve` where x is past the knee, and a straight line up to there."""
    return _select(_less(_number(knee, wide), x, wide), curve, _line(x, slope, offset, wide))


cdef inline void _to_lab(const Reals* plan, vec* v, bint wide) noexcept nogil:
    cdef vec x, base, curve
    cdef int i
    for i in range(3):
        x = _mul(v[i], _splat(&plan.per_full, wide), wide)
        base = _line(_abs(x, wide), 1 / 1.055, 0.055 / 1.055, wide)
        curve = _power(_mul(base, _inverse_root(base, 5, wide), wide), 3, wide)  # base ** 2.4
        v[i] = _with_toe(x, 0.04045, 1 / 12.92, 0, curve, wide)
    _transform(plan, 0, v, wide)
    for i in range(3):
        base = _max(v[i], _number(0.001, wide), wide)
        curve = _mul(base, _power(_inverse_root(base, 3, wide), 2, wide), wide)
        v[i] = _with_toe(v[i], 216.0 / 24389, 841.0 / 108, 4.0 / 29, curve, wide)
    _transform(plan, 1, v, wide)


cdef inline void _from_lab(const Reals* plan, vec* v, bint wide) noexcept nogil:
    cdef vec base, curve
    cdef int i
    _transform(plan, 0, v, wide)
    for i in range(3):
        v[i] = _with_toe(v[i], 6.0 / 29, 108.0 / 841, -432.0 / 24389, _power(v[i], 3, wide), wide)
    _transform(plan, 1, v, wide)
    for i in range(3):
        base = _max(v[i], _number(0.001, wide), wide)
        curve = _mul(base, _power(_inverse_root(base, 12, wide), 7, wide), wide)  # ** (1 / 2.4)
        curve = _with_toe(v[i], 0.04045 / 12.92, 12.92, 0, _line(curve, 1.055, -0.055, wide), wide)
        v[i] = _mul(curve, _splat(&plan.full, wide), wide)


cdef inline void _convert(const Reals* plan, Method method, vec* v, int groups, bint levels,
                          bint wide) noexcept nogil:
    """Any of the curved conversions, on several `groups` of three vectors."""
    cdef int i
    if method == TO_HSV or method == TO_HLS:
        for i in range(groups):
            _to_hue(plan, method == TO_HLS, v + 3 * i, levels, wide)
    elif method == FROM_HSV or method == FROM_HLS:
        for i in range(groups):
            _from_hue(plan, method == FROM_HLS, v + 3 * i, wide)
    elif method == TO_LAB:
        for i in range(groups):
            _to_lab(plan, v + 3 * i, wide)
    else:
        for i in range(groups):
            _from_lab(plan, v + 3 * i, wide)


cdef void _convert_levels(const Reals* plan, Method method, Run src, Run dst,
                          Py_ssize_t length) noexcept nogil:
    cdef vec[4] v, whole
    cdef vec[12] reals
    cdef Py_ssize_t at = 0
    cdef int i, j
    while at >= 0:
        _load_channels(&src, at, 1, 3, v)
        for i in range(3):
            for j in range(4):
                reals[3 * j + i] = i32_to_f32(_widen(_widen(v[i], 1, j >> 1), 2, j & 1))
        _convert(plan, method, reals, 4, True, False)
        for i in range(3):
            for j in range(4):
                whole[j] = truncate_f32_to_i32(add_f32(reals[3 * j + i], splat_f32(0.5)))
            v[i] = narrow_i16_to_u8(narrow_i32_to_i16(whole[0], whole[1]),
                                    narrow_i32_to_i16(whole[2], whole[3]))
        _store_channels(&dst, at, 1, 3, False, v)
        at = _advance(at, VEC_BYTES, length)


cdef inline void _convert_reals(const Reals* plan, Method method, Run src, Run dst,
                                Py_ssize_t length, bint wide) noexcept nogil:
    cdef vec[4] v
    cdef vec poison
    cdef Py_ssize_t at = 0
    cdef int i
    while at >= 0:
        _load_channels(&src, at, 1, 3, v)
        if method == GREY:
            store(dst.planes[0] + at, _row_times(plan.matrices[0][0], v, wide))
        else:
            if method == MATRIX:
                _transform(plan, 0, v, wide)
            else:
                # Comparisons would lose a NaN. This is 0 if the pixel is finite, and else NaN.
                poison = _add(_add(v[0], v[1], wide), v[2], wide)
                poison = _sub(poison, poison, wide)
                _convert(plan, method, v, 1, False, wide)
                for i in range(3):
                    v[i] = _add(v[i], poison, wide)
            _store_channels(&dst, at, 1, 3, False, v)
        at = _advance(at, VEC_BYTES, length)
