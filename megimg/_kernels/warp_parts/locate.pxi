# From a span's matrix or map to the offsets and weights of its pixels, in float64.
#
# This takes any position at all. shortcuts.pxi is quicker for most of those inside the image.

cdef double FARTHEST = 2.0 ** 30  # finite positions are clamped to this
cdef double NOWHERE = -2.0 ** 30  # the cell of a position that is not finite
cdef double[16] COUNTING = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]


cdef Axis _plan_axis(const Job* job, Py_ssize_t n) noexcept:
    cdef int after = job.taps - 1 - job.before
    cdef Axis axis = Axis(period=0, per_period=0, centre=0, mirror=0, low=-job.taps,
                          high=n + job.taps, first_cell=-(1 << 29), last_cell=1 << 29,
                          void_before=-(1 << 29), void_after=1 << 29)
    if job.border >= CONSTANT:
        axis.void_before, axis.void_after = -after, n - 1 + job.before
        return axis
    if job.border == WRAP:
        axis.period, axis.centre, axis.mirror = n, (n - 1) / 2.0, -4 * FARTHEST
    elif job.border == REFLECT:
        axis.period, axis.centre, axis.mirror = 2 * n, -0.5, -1
    elif job.border != REPLICATE:
        axis.period = 2 * n - 2
    if axis.period:
        axis.per_period = 1 / axis.period
    # Linear sees the same past the last pixel's centre whether that is reflected or replicated.
    if n >= job.taps and (job.border == REPLICATE or (job.taps == 2 and job.border != WRAP)):
        axis.first_cell, axis.last_cell = job.before, n - 1 - after
    return axis


cdef void _plan_reach(const Job* job, Span* span, double v) noexcept nogil:
    """Set the span's origin and reach. `v` is near the rows that it reads."""
    cdef const Pixels* src = &job.src
    cdef Py_ssize_t after = job.taps - 1 - job.before, stride = src.row_stride
    cdef Py_ssize_t top = job.before, bottom = src.height - 1 - after, right = src.width - 1 - after
    cdef Py_ssize_t end = max(top * stride, bottom * stride) + right * job.pixel_bytes
    cdef Py_ssize_t rows = (1 << 30) // max(stride, -stride, 1)
    span.origin = 0
    if job.huge:
        span.origin = <Py_ssize_t>min(v, src.height - 1.0) if v > 0 else 0
        top, bottom = max(top, span.origin - rows), min(bottom, span.origin + rows)
        right = min(right, (1 << 29) // job.pixel_bytes - 1)
        end = min(end - span.origin * stride, (1 << 30) - 1)
    span.reach = Reach(job.before, right, top, bottom, <int32_t>max(end - job.overread, -(1 << 30)))


cdef inline vec _tame(vec position, const Axis* axis, vec poison) noexcept nogil:
    """Move positions to where the border shows the same, as near the image as can be.

    Those inside it stay exactly as they are. `poison` is NaN where either axis is not finite.
    """
    if axis.period:
        position = _clamped(position, -FARTHEST, FARTHEST)
        position = sub_f64(position, mul_f64(splat_f64(axis.period), round_f64(mul_f64(
            sub_f64(position, splat_f64(axis.centre)), splat_f64(axis.per_period)))))
        position = at_least_f64(position, sub_f64(splat_f64(axis.mirror), position))
    return at_least_f64(add_f64(_clamped(position, axis.low, axis.high), poison),
                        splat_f64(NOWHERE))


cdef inline vec _clamped(vec v, double low, double high) noexcept nogil:
    return at_most_f64(at_least_f64(v, splat_f64(low)), splat_f64(high))


cdef inline void _position(const Span* span, Py_ssize_t x, double* u, double* v) noexcept nogil:
    """Where the pixel `x` of the span's row reads."""
    cdef const double* m = span.matrix
    cdef double w
    if span.source == MAP_F32:
        u[0], v[0] = (<const float*>span.map_row)[2 * x], (<const float*>span.map_row)[2 * x + 1]
    elif span.source == MAP_F64:
        u[0], v[0] = (<const double*>span.map_row)[2 * x], (<const double*>span.map_row)[2 * x + 1]
    else:
        u[0], v[0] = m[0] * x + m[1] * span.row + m[2], m[3] * x + m[4] * span.row + m[5]
        if span.source == PERSPECTIVE:
            w = m[6] * x + m[7] * span.row + m[8]
            u[0], v[0] = u[0] / w, v[0] / w


cdef void _locate_exactly(const Job* job, Span* span, Py_ssize_t first, Py_ssize_t end,
                          bint guarded) noexcept nogil:
    """The span's pixels from `first` to `end`. Unless `guarded`, they are known to lie inside."""
    if span.source >= MAP_F32:
        _locate_from(job, span, first, end, span.source, True, job.nearest)
    elif guarded:
        _locate_from(job, span, first, end, AFFINE if span.source == AFFINE else PERSPECTIVE, True,
                     job.nearest)
    else:
        _locate_from(job, span, first, end, AFFINE if span.source == AFFINE else PERSPECTIVE, False,
                     job.nearest)


cdef inline void _locate_from(const Job* job, Span* span, Py_ssize_t first, Py_ssize_t end,
                              Source source, bint guarded, bint nearest) noexcept nogil:
    """Two vectors of float64 make one of pixels."""
    cdef vec[2] u, v, cells_u, cells_v
    cdef vec x, y, poison, columns = add_f64(load(COUNTING), splat_f64(span.left + first))
    cdef Axis across = job.across, down = job.down
    cdef Grid grid = _grid(job, span.origin * job.src.row_stride)
    cdef Py_ssize_t vector, i
    cdef int half
    cdef Line[3] lines
    if source <= PERSPECTIVE:
        for half in range(3):
            lines[half] = _line(span, half)

    for vector in range(first // LANES, ceil_div(end, LANES)):
        i = vector * LANES
        for half in range(2):
            if source <= PERSPECTIVE:
                _project(lines, columns, source, nearest, u + half, v + half)
                columns = add_f64(columns, splat_f64(LANES // 2))
            else:
                _read_map(span, i + half * (LANES // 2), source, u + half, v + half)
            if nearest:
                u[half], v[half] = round_f64(u[half]), round_f64(v[half])
            if guarded:
                poison = add_f64(sub_f64(u[half], u[half]), sub_f64(v[half], v[half]))
                u[half], v[half] = _tame(u[half], &across, poison), _tame(v[half], &down, poison)
            cells_u[half] = u[half] if nearest else floor_f64(u[half])
            cells_v[half] = v[half] if nearest else floor_f64(v[half])

        if not nearest:
            store(span.across[1] + i,
                  narrow_f64_to_f32(sub_f64(u[0], cells_u[0]), sub_f64(u[1], cells_u[1])))
            store(span.down[1] + i,
                  narrow_f64_to_f32(sub_f64(v[0], cells_v[0]), sub_f64(v[1], cells_v[1])))
        x = narrow_f64_to_i32(cells_u[0], cells_u[1])
        y = narrow_f64_to_i32(cells_v[0], cells_v[1])
        if guarded:
            store(span.x + i, x)
            store(span.y + i, y)
        else:
            store(span.offsets + i, _offsets(grid, x, y))
    if guarded:
        _settle(job, span, first, end)
    else:
        _add_inside(job, span, first, end)


# A row of the matrix, along a row of the output: slope * x + shift + constant.
cdef struct Line:
    double slope, shift, constant


cdef inline Line _line(const Span* span, int row) noexcept nogil:
    cdef const double* m = span.matrix + 3 * row
    return Line(m[0], m[1] * span.row, m[2])


cdef inline vec _along(Line line, vec columns, bint nearest) noexcept nogil:
    cdef vec moved = mul_f64(splat_f64(line.slope), columns)
    if nearest:  # ties must fall as they do when the formula is read from left to right
        return add_f64(add_f64(moved, splat_f64(line.shift)), splat_f64(line.constant))
    return add_f64(moved, splat_f64(line.shift + line.constant))


cdef inline void _project(const Line* lines, vec columns, Source source, bint nearest, vec* u,
                          vec* v) noexcept nogil:
    cdef vec w
    u[0], v[0] = _along(lines[0], columns, nearest), _along(lines[1], columns, nearest)
    if source == PERSPECTIVE:
        w = _along(lines[2], columns, nearest)
        u[0], v[0] = div_f64(u[0], w), div_f64(v[0], w)


cdef inline int _point_bytes(Source source) noexcept nogil:
    return 8 if source == MAP_F32 else 16


cdef inline void _read_map(Span* span, Py_ssize_t i, Source source, vec* u, vec* v) noexcept nogil:
    """Half a vector of positions, from pixel `i` of the span."""
    cdef Py_ssize_t size = _point_bytes(source)
    cdef const char* points = span.map_row + (span.left + i) * size
    cdef vec a, b
    if i + LANES // 2 > span.count:
        memset(span.map_tail, 0, sizeof(span.map_tail))
        memcpy(span.map_tail, points, max(span.count - i, 0) * size)
        points = <const char*>span.map_tail
    if source == MAP_F32:
        a, b = load_f32_as_f64(points), load_f32_as_f64(points + VEC_BYTES // 2)
    else:
        a, b = load(points), load(points + VEC_BYTES)
    u[0], v[0] = unzip(a, b, 8, False), unzip(a, b, 8, True)
