# Locating a tile in lanes of 16 or 32 bits, wherever that is safe.
#
# Nearest aims a little short of each position. A row that then comes too near the next cell to be
# sure of it is located again, exactly.

cdef enum:
    Q15_UNIT = 1 << 16  # in Q31
    SHORTFALL = 64  # in Q31; more than steps and float64 are out by

cdef double Q31 = 2.0 ** 31


cdef inline void _take_shortcut(const Job* job, Tile* tile, Output out) noexcept nogil:
    if tile.has_steps:
        if (out.final and not out.clamps and out.form != FLOATS and job.pixel_bytes <= INT16_MAX
                and -INT16_MAX <= tile.row_stride <= INT16_MAX):
            _step(job, tile, out, True)
        else:
            _step(job, tile, out, False)
    elif tile.source == MAP_F32 and tile.bounded:
        _follow_map(tile, out)
    elif not (tile.source == PERSPECTIVE and tile.bounded and _follow_arcs(job, tile, out)):
        _locate_exactly(job, tile, 0, tile.height)


# Affine: every row takes the same steps from its first pixel. They are tabulated as whole cells
# and fractions, whose sum with the first pixel's may carry.

cdef void _plan_steps(const Job* job, Tile* tile) noexcept nogil:
    cdef const double* m = tile.matrix
    cdef Steps* steps = &tile.steps
    cdef Py_ssize_t i
    cdef Split step
    # Beyond this, float64's own rounding could be more than the shortfall.
    tile.has_steps = tile.source == AFFINE and 4e6 > (
        (fabs(m[0]) + fabs(m[3])) * (job.dst.width + TILE_WIDTH) + fabs(m[2]) + fabs(m[5])
        + (fabs(m[1]) + fabs(m[4])) * job.dst.height)
    for i in range(TILE_WIDTH if tile.has_steps else 0):
        step = _split(_moved(0, m[0], i, PATCH_WIDTH, job.form),
                      _moved(0, m[3], i, PATCH_WIDTH, job.form), job.form)
        steps.x[i], steps.y[i], steps.u[i], steps.v[i] = step.x, step.y, step.u, step.v
        steps.packed[i] = _packed(step)


# A cell, and the fractions in Q31.
cdef struct Split:
    int32_t x, y, u, v


cdef inline int64_t _moved(int64_t start, double slope, size_t steps, size_t side,
                           Form form) noexcept nogil:
    """In Q31. If packed, the way to a patch and that inside it are each rounded to Q15."""
    cdef int64_t step = <int64_t>(slope * Q31), inside = steps % side
    if form != PACKED:
        return start + <int64_t>(slope * Q31 * <Py_ssize_t>steps)
    return ((start + (<int64_t>steps - inside) * step + Q15_UNIT // 2 & -Q15_UNIT)
            + (inside * step + Q15_UNIT // 2 & -Q15_UNIT))


cdef inline int64_t _corner(const Tile* tile, int axis, Form form) noexcept nogil:
    """The position of the tile's first pixel, in Q31."""
    cdef double shift = 0.5 - SHORTFALL / Q31 if form == WHOLE else 0
    return <int64_t>((_along(tile, axis, 0, 0) + shift) * Q31)


cdef inline Split _split(int64_t u, int64_t v, Form form) noexcept nogil:
    """Unless they are wanted as floats, fractions keep 15 bits."""
    cdef int32_t bits = INT32_MAX if form == FLOATS else INT32_MAX & -Q15_UNIT
    return Split(<int32_t>(u >> 31), <int32_t>(v >> 31), u & bits, v & bits)


cdef inline int32_t _packed(Split split) noexcept nogil:
    return split.v | split.u >> 16


cdef inline void _step(const Job* job, Tile* tile, Output out, bint packed) noexcept nogil:
    """If `packed`, both axes share a lane, and one product turns their carries into bytes."""
    cdef const Steps* steps = &tile.steps
    cdef int64_t u = _corner(tile, 0, out.form), v = _corner(tile, 1, out.form)
    cdef double du = tile.matrix[1], dv = tile.matrix[4]
    cdef Py_ssize_t row, vector, i, at = 0, vectors = tile.padded_width // LANES
    cdef uint32_t size = <uint32_t>job.pixel_bytes, stride = <uint32_t>tile.row_stride
    cdef vec carried = splat_i32(<int32_t>(-stride << 16 | -size & 0xffff))
    cdef vec unit = splat_f32(1 / Q31), a, b, x, y, most
    cdef int32_t[TILE_WIDTH] offsets
    cdef Split start
    for vector in range(vectors if packed else 0):
        i = vector * LANES
        store(offsets + i, _offsets(out, load(steps.x + i), load(steps.y + i)))
    for row in range(tile.height):
        start = _split(_moved(u, du, row, PATCH_HEIGHT, out.form),
                       _moved(v, dv, row, PATCH_HEIGHT, out.form), out.form)
        most = splat_i32(0)
        for vector in range(vectors):
            i = vector * LANES
            if packed:
                a = add_i32(splat_i32(_packed(start)), load(steps.packed + i))
                x = add_i32(splat_i32(<int32_t>(start.x * size + start.y * stride)),
                            load(offsets + i))
                store(tile.offsets + at, add_dot_i16(x, shift_right_i16(a, 15), carried))
                a = b = bit_and(a, splat_i32(0x7fff7fff))
                if out.form == PACKED:
                    store(tile.across[1] + at, a)
            else:
                a = add_i32(splat_i32(start.u), load(steps.u + i))
                b = add_i32(splat_i32(start.v), load(steps.v + i))
                x, y = _stepped(start.x, steps.x + i, a), _stepped(start.y, steps.y + i, b)
                a, b = bit_and(a, splat_i32(INT32_MAX)), bit_and(b, splat_i32(INT32_MAX))
                _put(tile, at, out, x, y, mul_f32(i32_to_f32(a), unit),
                     mul_f32(i32_to_f32(b), unit))
            most = max_i16(most, a if packed else max_i16(a, b))
            at += LANES
        if out.form == WHOLE:  # each of the two terms lost up to a unit
            most = shift_right_i16(add_i32(most, splat_i32(0x20002)), 15)
            if any_negative_i32(dot_i16(most, splat_i32(0x10001))):
                _locate_exactly(job, tile, row, 1)


cdef inline vec _stepped(int32_t start, const int32_t* steps, vec fractions) noexcept nogil:
    return sub_i32(add_i32(splat_i32(start), load(steps)), shift_right_i32(fractions, 31))


cdef inline bint _follow_arcs(const Job* job, Tile* tile, Output out) noexcept nogil:
    """Perspective: (k, j) from the middle, u has moved by (ux k + uy j) / (1 + wx k + wy j).

    In float32 that is good to 1e-5 pixel for each pixel of a step. False if steps are too long.
    """
    cdef const double* m = tile.matrix
    cdef Py_ssize_t column = tile.padded_width // 2, middle = tile.height // 2, row, vector, at = 0
    cdef double w = _along(tile, 2, column, middle), scale = 1 / w
    cdef double u = _along(tile, 0, column, middle) / w, v = _along(tile, 1, column, middle) / w
    cdef double wx = m[6] * scale, ux = m[0] * scale - u * wx, vx = m[3] * scale - v * wx
    cdef double wy = m[7] * scale, uy = m[1] * scale - u * wy, vy = m[4] * scale - v * wy
    cdef double moved = column * (fabs(ux) + fabs(vx)) + (middle + 1) * (fabs(uy) + fabs(vy))
    cdef double limit = 2048 if out.form == WHOLE else 1024 if out.form == PACKED else 320
    if not (moved < limit and column * fabs(wx) + (middle + 1) * fabs(wy) < 0.25):
        return False
    if out.form == FLOATS and job.dst.sample in (U16, I16):  # for which 1e-5 pixel would show
        return False
    cdef double shortfall = 1e-6 * (moved + 1) + 4 * tile.doubt
    if out.form == WHOLE:
        u, v = u + 0.5 - shortfall, v + 0.5 - shortfall
    cdef vec first_x = splat_i32(<int32_t>floor(u)), first_y = splat_i32(<int32_t>floor(v))
    cdef double unit = 32768 if out.form == PACKED else 1
    cdef vec first_u = splat_f32((u - floor(u)) * unit), first_v = splat_f32((v - floor(v)) * unit)
    cdef vec first_k = add_f32(_counting(), splat_f32(-column)), sure = splat_f32(1 - 2 * shortfall)
    cdef vec u_by_k = splat_f32(ux * unit), v_by_k = splat_f32(vx * unit), w_by_k = splat_f32(wx)
    cdef vec u_by_j = splat_f32(uy * unit), v_by_j = splat_f32(vy * unit), w_by_j = splat_f32(wy)
    cdef vec j = splat_f32(-middle), one = splat_f32(1), k, row_u, row_v, row_w, t, a, b, most
    for row in range(tile.height):
        row_u, row_v, row_w = mul_f32(j, u_by_j), mul_f32(j, v_by_j), mul_add_f32(j, w_by_j, one)
        j, k, most = add_f32(j, one), first_k, splat_f32(0)
        for vector in range(2 * column // LANES):
            t = div_f32(one, mul_add_f32(k, w_by_k, row_w))
            a = mul_add_f32(mul_add_f32(k, u_by_k, row_u), t, first_u)
            b = mul_add_f32(mul_add_f32(k, v_by_k, row_v), t, first_v)
            most = max_i32(most, _put_moved(tile, at, out, first_x, first_y, a, b))
            k, at = add_f32(k, splat_f32(LANES)), at + LANES
        if out.form == WHOLE and any_negative_i32(sub_i32(sure, most)):
            _locate_exactly(job, tile, row, 1)
    return True


cdef inline vec _put_moved(Tile* tile, Py_ssize_t i, Output out, vec first_x, vec first_y, vec u,
                           vec v) noexcept nogil:
    """Positions from the first cell, times 2**15 if packed. Returns the larger fraction."""
    cdef vec x, y, bits = splat_i32(INT16_MAX), unit = splat_f32(1.0 / 32768)
    if out.form == PACKED:
        u, v = truncate_f32_to_i32(u), truncate_f32_to_i32(v)
        x, y = shift_right_i32(u, 15), shift_right_i32(v, 15)
    else:
        x, y = floor_f32(u), floor_f32(v)
        u, v = sub_f32(u, x), sub_f32(v, y)
        x, y = truncate_f32_to_i32(x), truncate_f32_to_i32(y)
    if out.final and not out.clamps:  # the compiler takes this sum out of the loop
        out.origin = sub_i32(splat_i32(0), _offsets(out, first_x, first_y))
        if out.form == PACKED:
            store(tile.across[1] + i, bit_and(splat_i32(0x7fff7fff), select_bytes(
                splat_i32(0xffff), u, _ordered(v, ORDERS.twice[0]))))
            out.form = WHOLE
    else:
        x, y = add_i32(x, first_x), add_i32(y, first_y)
        if out.form == PACKED:
            u = mul_f32(i32_to_f32(bit_and(u, bits)), unit)
            v = mul_f32(i32_to_f32(bit_and(v, bits)), unit)
    _put(tile, i, out, x, y, u, v)
    return max_i32(u, v)


cdef inline vec _counting() noexcept nogil:
    """0, 1, 2 ... in float32."""
    return narrow_f64_to_f32(load(COUNTING), load(COUNTING + LANES // 2))


cdef inline void _follow_map(Tile* tile, Output out) noexcept nogil:
    """A float32 map loses nothing in float32."""
    cdef Py_ssize_t vector, at = 0, vectors = tile.padded_width // LANES, stride = tile.map_stride
    cdef const char* row = tile.map
    cdef const char* points
    cdef vec a, b, u, v, x, y
    for _ in range(tile.height):
        for vector in range(vectors):
            points = row + 2 * vector * VEC_BYTES
            a, b = load(points), load(points + VEC_BYTES)
            u, v = unzip(a, b, 4, False), unzip(a, b, 4, True)
            x, y = _cells_f32(u, out), _cells_f32(v, out)
            _put(tile, at, out, truncate_f32_to_i32(x), truncate_f32_to_i32(y), sub_f32(u, x),
                 sub_f32(v, y))
            at += LANES
        row += stride
