# Locating a span with 32-bit lanes, in a third of the time, wherever that is safe.
#
# Which pixels take a shortcut depends on the geometry alone, in blocks of the widest vector, so
# that every instruction set and layout rounds alike.

cdef enum:
    BLOCK = 16  # pixels
    ARC = 64  # pixels of a perspective row that share one float64 position
    TIE_MARGIN = 16  # in units of 2**-31 pixel

cdef double Q31 = 2.0 ** 31


cdef void _locate(const Job* job, Span* span, const Stretches* row) noexcept nogil:
    cdef Py_ssize_t end = round_up(span.count, LANES), first = 0, stop
    cdef double u, v
    cdef int part
    span.run_count = 0
    if job.huge:
        _position(span, span.left, &u, &v)
        _plan_reach(job, span, v)

    if span.source == MAP_F32:
        _locate_map(job, span, end)
    elif span.source == MAP_F64:
        _locate_exactly(job, span, 0, end, True)
    else:
        for part in range(5):  # void, edge, inside, edge, void
            stop = min(row.ends[part] - span.left, end) if part < 4 else end
            if stop <= first:
                continue
            if part == 2:
                _locate_inside(job, span, first, stop)
            elif part % 2:
                if not (span.has_steps and job.border == REPLICATE
                        and _step_anywhere(job, span, first, stop)):
                    _locate_exactly(job, span, first, stop, True)
            else:
                _add_run(span, VOID, stop)
            first = stop


cdef Stretches _plan_row(const Job* job, const Span* span) noexcept nogil:
    """Solve the matrix for the parts of the span's row that lie well inside and well outside."""
    cdef Py_ssize_t width = round_up(job.dst.width, BLOCK)
    cdef Stretches row
    row.ends[0], row.ends[1], row.ends[2], row.ends[3] = 0, 0, 0, width
    if span.source >= MAP_F32:
        return row
    cdef Line u = _line(span, 0), v = _line(span, 1), w = _line(span, 2)
    cdef double w0 = w.shift + w.constant, w1 = w0 + w.slope * width
    # The margins below cover rounding only if no sum loses its digits to cancellation.
    cdef double size = (_size(u, width) + _size(v, width)
                        + _size(w, width) * (job.src.width + job.src.height))
    if not (w0 * w1 > 0 and size < 1e12 * min(fabs(w0), fabs(w1))):
        return row

    cdef double[2] seen = [0, width], inside = [0, width]
    if job.border >= CONSTANT:
        _keep_between(seen, u, w, -job.taps, job.src.width + job.taps)
        _keep_between(seen, v, w, -job.taps, job.src.height + job.taps)
        row.ends[0] = <Py_ssize_t>seen[0] // BLOCK * BLOCK
        row.ends[3] = max(min(round_up(<Py_ssize_t>seen[1] + 1, BLOCK), width), row.ends[0])
    _keep_between(inside, u, w, span.reach.left + 0.25, span.reach.right - MAX_OVERREAD)
    _keep_between(inside, v, w, span.reach.top + 0.25, span.reach.bottom)
    row.ends[1] = round_up(<Py_ssize_t>ceil(inside[0]), BLOCK)
    row.ends[2] = <Py_ssize_t>inside[1] // BLOCK * BLOCK
    if row.ends[1] >= row.ends[2] or job.huge:
        row.ends[1] = row.ends[2] = 0
    return row


cdef inline double _size(Line line, Py_ssize_t width) noexcept nogil:
    return fabs(line.slope) * width + fabs(line.shift) + fabs(line.constant)


cdef inline void _keep_between(double* ends, Line top, Line bottom, double low,
                               double high) noexcept nogil:
    """Narrow `ends` to the x at which top / bottom lies from `low` to `high`. They may meet."""
    cdef double sign = 1 if bottom.shift + bottom.constant > 0 else -1, slope, value
    for _ in range(2):  # sign * (top - low * bottom) >= 0, then the reverse for `high`
        slope = sign * (top.slope - low * bottom.slope)
        value = sign * (top.shift + top.constant - low * (bottom.shift + bottom.constant))
        if slope > 0:
            ends[0] = min(max(ends[0], -value / slope), ends[1])
        elif slope < 0:
            ends[1] = max(min(ends[1], -value / slope), ends[0])
        elif value < 0:
            ends[1] = ends[0]
        sign, low = -sign, high


cdef inline void _locate_inside(const Job* job, Span* span, Py_ssize_t first,
                                Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t stop
    if span.source == AFFINE:
        if not (span.has_steps and _step_inside(job, span, first, end)):
            _locate_exactly(job, span, first, end, False)
    elif job.nearest or job.dst.sample in (U16, I16):  # for which 1e-5 pixel would show
        _locate_exactly(job, span, first, end, False)
    else:
        while first < end:
            stop = min(first + ARC, end)
            if _follow_arc(job, span, first, stop):
                _add_inside(job, span, first, stop)
            else:
                _locate_exactly(job, span, first, stop, False)
            first = stop


# Affine: every span takes the same steps from its first pixel. They are tabulated as whole cells
# and a 31-bit fraction for each axis, whose sum with the first pixel's may carry.

cdef void _plan_steps(const Job* job, Span* span) noexcept nogil:
    cdef const double* m = span.matrix
    cdef Py_ssize_t i
    cdef Split step
    # Beyond this, float64's own rounding could decide a tie that the margin does not catch.
    span.has_steps = span.source == AFFINE and 4e6 > (
        (fabs(m[0]) + fabs(m[3])) * (job.dst.width + SPAN) + fabs(m[2]) + fabs(m[5])
        + (fabs(m[1]) + fabs(m[4])) * job.dst.height)
    for i in range(min(round_up(job.dst.width, BLOCK), SPAN) if span.has_steps else 0):
        step = _split(job, m[0] * i, m[3] * i)
        span.step_x[i], span.step_y[i], span.step_offsets[i] = step.x, step.y, step.offset
        span.step_u[i], span.step_v[i] = step.u, step.v


# A cell, its offset, and the fractions in Q31.
cdef struct Split:
    int32_t x, y, offset, u, v


cdef inline Split _split(const Job* job, double u, double v) noexcept nogil:
    cdef int64_t x = <int64_t>(u * Q31), y = <int64_t>(v * Q31)
    return Split(<int32_t>(x >> 31), <int32_t>(y >> 31),
                 <int32_t>((x >> 31) * job.pixel_bytes + (y >> 31) * job.src.row_stride),
                 x & INT32_MAX, y & INT32_MAX)


cdef inline bint _step_inside(const Job* job, Span* span, Py_ssize_t first,
                              Py_ssize_t end) noexcept nogil:
    if not (_step(job, span, first, end, True, True) if job.nearest
            else _step(job, span, first, end, True, False)):
        return False
    _add_inside(job, span, first, end)
    return True


cdef inline bint _step_anywhere(const Job* job, Span* span, Py_ssize_t first,
                                Py_ssize_t end) noexcept nogil:
    if not _step(job, span, first, end, False, job.nearest):
        return False
    _settle(job, span, first, end)
    return True


cdef inline bint _step(const Job* job, Span* span, Py_ssize_t first, Py_ssize_t end, bint inside,
                       bint nearest) noexcept nogil:
    """Store offsets if `inside`, else cells. False if nearest comes too near a tie to be sure."""
    cdef double start_u, start_v, shift = 0.5 + TIE_MARGIN / Q31 if nearest else 0
    _position(span, span.left, &start_u, &start_v)
    cdef Split start = _split(job, start_u + shift, start_v + shift)
    cdef Grid grid = _grid(job, 0)
    cdef vec u, v, one = splat_i32(1), unit = splat_f32(1 / Q31), least = splat_i32(INT32_MAX)
    cdef Py_ssize_t vector, i
    for vector in range(first // LANES, end // LANES):
        i = vector * LANES
        u = add_i32(splat_i32(start.u), load(span.step_u + i))
        v = add_i32(splat_i32(start.v), load(span.step_v + i))
        if inside:
            store(span.offsets + i, add_i32(
                _stepped(start.offset, span.step_offsets + i, grid.pixel_bytes, u),
                where_negative_i32(grid.row_stride, v)))
        else:
            store(span.x + i, _stepped(start.x, span.step_x + i, one, u))
            store(span.y + i, _stepped(start.y, span.step_y + i, one, v))
        u, v = bit_and(u, splat_i32(INT32_MAX)), bit_and(v, splat_i32(INT32_MAX))
        if nearest:
            least = min_i32(least, min_i32(u, v))
        else:
            store(span.across[1] + i, mul_f32(i32_to_f32(u), unit))
            store(span.down[1] + i, mul_f32(i32_to_f32(v), unit))
    return not any_negative_i32(sub_i32(least, splat_i32(2 * TIE_MARGIN)))


cdef inline vec _stepped(int32_t start, const int32_t* steps, vec carry,
                         vec fractions) noexcept nogil:
    return add_i32(add_i32(splat_i32(start), load(steps)), where_negative_i32(carry, fractions))


cdef inline bint _follow_arc(const Job* job, Span* span, Py_ssize_t first,
                             Py_ssize_t end) noexcept nogil:
    """Perspective: k pixels from the middle, u has moved by du * k / (1 + bend * k).

    In float32 that is good to 1e-5 pixel for each pixel of a step. False if steps are too long.
    """
    cdef const double* m = span.matrix
    cdef Py_ssize_t vector, i, middle = (first + round_up(end, BLOCK)) // 2, x = span.left + middle
    cdef double scale = 1 / (m[6] * x + m[7] * span.row + m[8]), bend = m[6] * scale
    cdef double u = (m[0] * x + m[1] * span.row + m[2]) * scale, du = m[0] * scale - u * bend
    cdef double v = (m[3] * x + m[4] * span.row + m[5]) * scale, dv = m[3] * scale - v * bend
    if not (fabs(du) + fabs(dv) < 8 and fabs(bend) * ARC < 0.5):
        return False
    cdef Py_ssize_t column = <Py_ssize_t>u, row = <Py_ssize_t>v
    cdef Grid grid = _grid(job, -(row * job.src.row_stride + column * job.pixel_bytes))
    cdef vec k = add_f32(_counting(), splat_f32(first - middle)), t, across, down, cells_u, cells_v
    cdef vec slope_u = splat_f32(du), slope_v = splat_f32(dv), curve = splat_f32(bend)
    cdef vec start_u = splat_f32(u - column), start_v = splat_f32(v - row)
    for vector in range(first // LANES, ceil_div(end, LANES)):
        i = vector * LANES
        t = div_f32(k, mul_add_f32(k, curve, splat_f32(1)))
        across, down = mul_add_f32(t, slope_u, start_u), mul_add_f32(t, slope_v, start_v)
        cells_u, cells_v = floor_f32(across), floor_f32(down)
        store(span.across[1] + i, sub_f32(across, cells_u))
        store(span.down[1] + i, sub_f32(down, cells_v))
        store(span.offsets + i,
              _offsets(grid, truncate_f32_to_i32(cells_u), truncate_f32_to_i32(cells_v)))
        k = add_f32(k, splat_f32(LANES))
    return True


cdef inline vec _counting() noexcept nogil:
    """0, 1, 2 ... in float32."""
    return narrow_f64_to_f32(load(COUNTING), load(COUNTING + LANES // 2))


cdef void _locate_map(const Job* job, Span* span, Py_ssize_t end) noexcept nogil:
    """A float32 map loses nothing in float32, so each vector may take either way."""
    cdef const float* points = <const float*>span.map_row + 2 * span.left
    cdef Grid grid = _grid(job, span.origin * job.src.row_stride)
    cdef Reach reach = span.reach
    cdef vec a, b, u, v, cells_u, cells_v, x, y, offsets
    cdef Py_ssize_t vector, i, first = 0, whole = span.count // LANES * LANES
    cdef bint nearest = job.nearest, inside = True
    for vector in range(ceil_div(whole, LANES)):
        i = vector * LANES
        a, b = load(points + 2 * i), load(points + 2 * i + LANES)
        prefetch(points + 2 * (i + SPAN))
        u, v = _finite(unzip(a, b, 4, False)), _finite(unzip(a, b, 4, True))
        cells_u = round_f32(u) if nearest else floor_f32(u)
        cells_v = round_f32(v) if nearest else floor_f32(v)
        x, y = truncate_f32_to_i32(cells_u), truncate_f32_to_i32(cells_v)
        offsets = _offsets(grid, x, y)
        store(span.across[1] + i, sub_f32(u, cells_u))
        store(span.down[1] + i, sub_f32(v, cells_v))
        store(span.offsets + i, offsets)
        if _within_reach(&reach, x, y, offsets) != inside:
            _end_map_run(job, span, first, i, inside)
            first, inside = i, not inside
    _end_map_run(job, span, first, whole, inside)
    _end_map_run(job, span, whole, end, False)


cdef void _end_map_run(const Job* job, Span* span, Py_ssize_t first, Py_ssize_t end,
                       bint inside) noexcept nogil:
    if first < end and inside:
        _add_inside(job, span, first, end)
    elif first < end:
        _locate_exactly(job, span, first, end, True)


cdef inline vec _finite(vec v) noexcept nogil:
    """Positions that are NaN or far away become ones that are outside, and fit int32."""
    return _clamped_f32(v, -2, FARTHEST)
