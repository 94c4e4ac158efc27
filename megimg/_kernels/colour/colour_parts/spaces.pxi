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
    if not wide:
        return where_nonzero_f32(div_f32(a, b), b)
    return bit_and(div_f64(a, b), less_f64(splat_f64(0), _abs(b, True)))


cdef inline void _to_hue(const Reals* plan, bint lightness, vec* v, bint levels,
                         bint wide) noexcept nogil:
    """RGB to HSV, or with `lightness` to HLS."""
    cdef vec r = v[0], g = v[1], b = v[2], full = _splat(&plan.full, wide)
    cdef vec top = _max(_max(r, g, wide), b, wide), bottom = _min(_min(r, g, wide), b, wide)
    cdef vec chroma = _sub(top, bottom, wide), both = _add(top, bottom, wide)
    # The way round the hexagon of hues, whose sides are `chroma` long.
    cdef vec from_green = _mul_add(chroma, _number(2, wide), _sub(b, r, wide), wide)
    cdef vec from_blue = _mul_add(chroma, _number(4, wide), _sub(r, g, wide), wide)
    cdef vec way = select_bytes(_less(g, top, wide), from_blue, from_green)
    way = select_bytes(_less(r, top, wide), way, _sub(g, b, wide))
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


cdef inline void _transform_batch(const Reals* plan, int matrix, vec* v, bint wide) noexcept nogil:
    cdef int i
    for i in range(GROUPS):
        _transform(plan, matrix, v + 3 * i, wide)


cdef inline void _to_lab(const Reals* plan, vec* v, bint wide) noexcept nogil:
    cdef vec[BATCH] bases, roots
    cdef vec curve
    cdef int i
    for i in range(BATCH):
        v[i] = _mul(v[i], _splat(&plan.per_full, wide), wide)
    _decode_srgb(v, wide)
    _transform_batch(plan, 0, v, wide)
    for i in range(BATCH):
        bases[i] = _max(v[i], _number(0.001, wide), wide)
    _inverse_roots(bases, roots, BATCH, 3, wide)
    for i in range(BATCH):
        curve = _mul(v[i], _power(roots[i], 2, wide), wide)  # ** (1 / 3)
        v[i] = _with_toe(v[i], 216.0 / 24389, 841.0 / 108, 4.0 / 29, curve, wide)
    _transform_batch(plan, 1, v, wide)


cdef inline void _from_lab(const Reals* plan, vec* v, bint wide) noexcept nogil:
    cdef int i
    _transform_batch(plan, 0, v, wide)
    for i in range(BATCH):
        v[i] = _with_toe(v[i], 6.0 / 29, 108.0 / 841, -432.0 / 24389, _power(v[i], 3, wide), wide)
    _transform_batch(plan, 1, v, wide)
    _encode_srgb(v, wide)
    for i in range(BATCH):
        v[i] = _mul(v[i], _splat(&plan.full, wide), wide)


cdef void _narrow_lab(const Reals* plan, bint forward, vec* v) noexcept nogil:
    """Not inline, so that uint8 and float32 share it."""
    if forward:
        _to_lab(plan, v, False)
    else:
        _from_lab(plan, v, False)


cdef inline void _convert_batch(const Reals* plan, Method method, vec* v, int groups,
                                bint levels, bint wide) noexcept nogil:
    """Any of the conversions that are not linear. Lab needs all the GROUPS."""
    cdef int i
    if method == TO_HSV and not levels:  # those have a way of their own
        for i in range(groups):
            _to_hue(plan, False, v + 3 * i, levels, wide)
    elif method == TO_HLS:
        for i in range(groups):
            _to_hue(plan, True, v + 3 * i, levels, wide)
    elif method == FROM_HSV or method == FROM_HLS:
        for i in range(groups):
            _from_hue(plan, method == FROM_HLS, v + 3 * i, wide)
    elif not wide:
        _narrow_lab(plan, method == TO_LAB, v)
    elif method == TO_LAB:
        _to_lab(plan, v, True)
    else:
        _from_lab(plan, v, True)


cdef inline vec _rounded(vec v) noexcept nogil:
    """To int32, rightly for whatever will not be clamped to 0."""
    return truncate_f32_to_i32(add_f32(v, splat_f32(0.5)))


cdef void _curve_levels(const Reals* plan, Method method, Run src, Run dst,
                        Py_ssize_t length) noexcept nogil:
    cdef vec[3] v
    cdef vec[BATCH] reals
    cdef Py_ssize_t at = 0
    cdef int i, j
    while at >= 0:
        _load_channels(&src, at, 3, v)
        for i in range(3):
            for j in range(GROUPS):
                reals[3 * j + i] = i32_to_f32(_widen(_widen(v[i], 1, j >> 1), 2, j & 1))
        _convert_batch(plan, method, reals, GROUPS, True, False)
        for i in range(3):
            v[i] = narrow_i16_to_u8(
                narrow_i32_to_i16(_rounded(reals[i]), _rounded(reals[3 + i])),
                narrow_i32_to_i16(_rounded(reals[6 + i]), _rounded(reals[9 + i])))
        _store_channels(&dst, at, 3, False, v)
        at = _advance(at, VEC_BYTES, length)


cdef inline void _curve_reals(const Reals* plan, Method method, Run src, Run dst,
                              Py_ssize_t length, int groups, bint wide) noexcept nogil:
    cdef vec[BATCH] reals
    cdef vec[GROUPS] poisons
    cdef vec[3] v
    cdef vec total
    cdef Py_ssize_t at = 0
    cdef int i, j
    while at >= 0:
        for j in range(groups):
            _load_channels(&src, at + j * VEC_BYTES, 3, &reals[3 * j])
            # Comparisons would lose a NaN. The poison is 0 if the pixel is finite, and else NaN.
            total = _add(_add(reals[3 * j], reals[3 * j + 1], wide), reals[3 * j + 2], wide)
            poisons[j] = _sub(total, total, wide)
        _convert_batch(plan, method, reals, groups, False, wide)
        for j in range(groups):
            for i in range(3):
                v[i] = _add(reals[3 * j + i], poisons[j], wide)
            _store_channels(&dst, at + j * VEC_BYTES, 3, False, v)
        at = _advance(at, groups * VEC_BYTES, length)


cdef inline vec _weigh_reals(const Real* row, const vec* v, Sample sample) noexcept nogil:
    if sample != U16:
        return _row_times(row, v, sample == F64)
    cdef vec[3] reals
    cdef vec[2] halves
    cdef int half, i
    for half in range(2):
        for i in range(3):
            reals[i] = i32_to_f32(_widen(v[i], 2, half))
        halves[half] = _rounded(_row_times(row, reals, False))
    return narrow_i32_to_u16(halves[0], halves[1])


cdef inline void _apply_matrix(const Reals* plan, Run src, Run dst, Py_ssize_t length,
                               Sample sample, bint streams) noexcept nogil:
    cdef Real[3][4] rows = plan.matrices[0]  # a copy, which can stay in registers
    cdef vec[3] v, result
    cdef Py_ssize_t at = 0
    while at >= 0:
        _load_channels(&src, at, 3, v)
        result[0] = _weigh_reals(rows[0], v, sample)
        if dst.channels == 1 and streams and <size_t>(dst.planes[0] + at) % VEC_BYTES == 0:
            stream(dst.planes[0] + at, result[0])
        elif dst.channels == 1:
            _store_channels(&dst, at, 1, False, result)
        else:
            result[1] = _weigh_reals(rows[1], v, sample)
            result[2] = _weigh_reals(rows[2], v, sample)
            _store_channels(&dst, at, 3, False, result)
        at = _advance(at, VEC_BYTES, length)


cdef inline void _apply_column(const Reals* plan, Run src, Run dst, Py_ssize_t length,
                               bint wide) noexcept nogil:
    """One channel times the matrix's first column, which is grey's gradient."""
    cdef vec[3] result
    cdef vec grey
    cdef Py_ssize_t at = 0
    cdef int i
    while at >= 0:
        _load_channels(&src, at, 1, &grey)
        for i in range(3):
            result[i] = _mul(grey, _splat(&plan.matrices[0][i][0], wide), wide)
        _store_channels(&dst, at, 3, dst.channels == 4, result)
        at = _advance(at, VEC_BYTES, length)
