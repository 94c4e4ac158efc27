# From a tile's matrix or map to the cells and fractions of its pixels.
#
# float64 takes any position at all; shortcuts.pxi is quicker for most.

cdef double NOWHERE = -1.5 * 2.0 ** 30  # the cell of a position that is not finite
# A matrix such as [2/3, 0, -1/6] misses its ties by float64's rounding, which is under this share
# of a position. Where ties go up, so does whatever is that close below one.
cdef double TIE_SLACK = 2.0 ** -49
cdef double[WIDEST] COUNTING = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]


cdef void _locate(const Job* job, Tile* tile) noexcept nogil:
    tile.located, tile.has_gaps, tile.void_count, tile.edge_count = True, False, 0, 0
    _plan_starts(job, tile)
    if job.form == WHOLE:
        _locate_as(job, tile, WHOLE)
    elif job.form == PACKED:
        _locate_as(job, tile, PACKED)
    else:
        _locate_as(job, tile, FLOATS)


cdef inline void _plan_starts(const Job* job, Tile* tile) noexcept nogil:
    cdef Py_ssize_t row, i, across = tile.padded_width // LANES
    tile.vectors, tile.starts = across * tile.height, tile.every_start
    if tile.width_of_starts != tile.padded_width or tile.stride_of_starts != tile.stride:
        tile.width_of_starts, tile.stride_of_starts = tile.padded_width, tile.stride
        for row in range(job.tile_height):
            for i in range(across):
                tile.every_start[row * across + i] = row * tile.stride + i * LANES * job.pixel_bytes


cdef inline void _locate_as(const Job* job, Tile* tile, Form form) noexcept nogil:
    cdef Output out = _output(job, tile, form, True)
    if tile.place == MIXED:
        _take_shortcut(job, tile, _output(job, tile, form, False))
        _settle(job, tile, form)
        return
    if tile.place == CLAMPED:
        out.clamps = True
        _take_shortcut(job, tile, out)
        return
    _take_shortcut(job, tile, out)
    if form == FLOATS and job.taps > 2:
        _expand_weights(job.filter, tile.across[0], tile.vectors * LANES)
        _expand_weights(job.filter, tile.down[0], tile.vectors * LANES)


# How cells and fractions are stored: for `blend` if they are final, or else for `settle`.
cdef struct Output:
    vec row_stride, pixel_bytes, origin, last_x, last_y
    Form form
    bint final, clamps, ties_up


cdef inline Output _output(const Job* job, const Tile* tile, Form form, bint final) noexcept nogil:
    cdef Output out
    out.row_stride = splat_i32(<int32_t>tile.row_stride)
    out.pixel_bytes = splat_i32(<int32_t>job.pixel_bytes)
    out.origin = splat_i32(<int32_t>tile.origin)
    out.last_x, out.last_y = splat_i32(job.across.last), splat_i32(job.down.last)
    out.form, out.final, out.clamps = form, final, False
    out.ties_up = job.ties_up
    return out


cdef inline vec _offsets(Output out, vec x, vec y) noexcept nogil:
    """The sums may wrap round on the way, and end right."""
    return add_i32(sub_i32(mul_i32(y, out.row_stride), out.origin), mul_i32(x, out.pixel_bytes))


cdef inline void _put(Tile* tile, Py_ssize_t i, Output out, vec x, vec y, vec across,
                      vec down) noexcept nogil:
    if out.clamps:
        _clamp(&x, &across, out.last_x)
        _clamp(&y, &down, out.last_y)
    if out.final:
        store(tile.offsets + i, _offsets(out, x, y))
    else:
        store(tile.x + i, x)
        store(tile.y + i, y)
    if out.final and out.form == PACKED:
        store(tile.across[1] + i, _paired(truncate_f32_to_i32(mul_f32(across, splat_f32(32768))),
                                          truncate_f32_to_i32(mul_f32(down, splat_f32(32768)))))
    elif out.form != WHOLE:
        store(tile.across[1] + i, across)
        store(tile.down[1] + i, down)


cdef inline void _clamp(vec* cells, vec* fractions, vec last) noexcept nogil:
    """Replicate, for nearest and linear."""
    cdef vec inside = min_i32(max_i32(cells[0], splat_i32(0)), last)
    fractions[0] = _moved_fractions(fractions[0], sub_i32(cells[0], inside))
    cells[0] = inside


cdef inline vec _moved_fractions(vec fractions, vec shift) noexcept nogil:
    return _clamped_f32(add_f32(fractions, i32_to_f32(shift)), 0, 1)


cdef void _locate_exactly(const Job* job, Tile* tile, Py_ssize_t row,
                          Py_ssize_t rows) noexcept nogil:
    cdef Output out = _output(job, tile, WHOLE, tile.place != MIXED)
    out.clamps = tile.place == CLAMPED
    if job.form == WHOLE:
        _locate_rows(tile, row, rows, out, False)
    else:
        out.form = PACKED if job.form == PACKED else FLOATS
        _locate_rows(tile, row, rows, out, job.src.sample in (U8, U16))


cdef inline void _locate_rows(Tile* tile, Py_ssize_t first, Py_ssize_t rows, Output out,
                              bint integers) noexcept nogil:
    """Two vectors of float64 make one of pixels."""
    cdef vec[2] u, v, x, y
    cdef vec[3] slopes, shifts, constants
    cdef vec columns, w, poison
    cdef Source source = tile.source
    cdef bint bounded = tile.bounded
    cdef Py_ssize_t row, vector, width = tile.padded_width
    cdef const double* m = tile.matrix
    cdef int half, k
    for row in range(first, first + rows):
        columns = add_f64(load(COUNTING), splat_f64(tile.left))
        for k in range(3):
            slopes[k] = shifts[k] = constants[k] = splat_f64(0)
            if source < MAP_F32:
                slopes[k], constants[k] = splat_f64(m[3 * k]), splat_f64(m[3 * k + 2])
                shifts[k] = splat_f64(m[3 * k + 1] * (tile.top + row))
        for vector in range(width // LANES):
            for half in range(2):
                if source >= MAP_F32:
                    _read_map(tile, row, (2 * vector + half) * (LANES // 2), u + half, v + half)
                else:
                    u[half] = _line_at(columns, slopes[0], shifts[0], constants[0])
                    v[half] = _line_at(columns, slopes[1], shifts[1], constants[1])
                if source == PERSPECTIVE:
                    w = _line_at(columns, slopes[2], shifts[2], constants[2])
                    if integers and bounded:  # for which the last bit of a position cannot show
                        w = div_f64(splat_f64(1), w)
                        u[half], v[half] = mul_f64(u[half], w), mul_f64(v[half], w)
                    else:
                        u[half], v[half] = div_f64(u[half], w), div_f64(v[half], w)
                columns = add_f64(columns, splat_f64(LANES // 2))
                if not bounded:
                    poison = add_f64(sub_f64(u[half], u[half]), sub_f64(v[half], v[half]))
                    u[half], v[half] = _tamed(u[half], poison), _tamed(v[half], poison)
                x[half], y[half] = _cells_f64(u[half], out), _cells_f64(v[half], out)
            _put(tile, row * width + vector * LANES, out, narrow_f64_to_i32(x[0], x[1]),
                 narrow_f64_to_i32(y[0], y[1]),
                 narrow_f64_to_f32(sub_f64(u[0], x[0]), sub_f64(u[1], x[1])),
                 narrow_f64_to_f32(sub_f64(v[0], y[0]), sub_f64(v[1], y[1])))


cdef inline vec _cells_f64(vec positions, Output out) noexcept nogil:
    if out.form != WHOLE:
        return floor_f64(positions)
    if not out.ties_up:
        return round_f64(positions)
    cdef vec sizes = at_least_f64(positions, sub_f64(splat_f64(0), positions))
    cdef vec slack = mul_f64(add_f64(sizes, splat_f64(1)), splat_f64(TIE_SLACK))
    return floor_f64(add_f64(add_f64(positions, splat_f64(0.5)), slack))


cdef inline vec _cells_f32(vec positions, Output out) noexcept nogil:
    """No float32 lies within the slack of a tie."""
    if out.form != WHOLE:
        return floor_f32(positions)
    cdef vec cells = round_f32(positions)
    if not out.ties_up:
        return cells
    return add_f32(cells, where_equal(splat_f32(1), sub_f32(positions, cells), splat_f32(0.5), 4))


cdef inline double _nearest(double position, bint ties_up) noexcept nogil:
    return floor(position + 0.5 + (fabs(position) + 1) * TIE_SLACK) if ties_up else rint(position)


cdef inline vec _line_at(vec columns, vec slope, vec shift, vec constant) noexcept nogil:
    """Nearest's ties must fall as they do when the formula is read from left to right."""
    return add_f64(add_f64(mul_f64(slope, columns), shift), constant)


cdef inline vec _tamed(vec position, vec poison) noexcept nogil:
    """`poison` is NaN where either axis is not finite."""
    position = _clamped_f64(position, FARTHEST)
    return at_least_f64(add_f64(position, poison), splat_f64(NOWHERE))


cdef inline void _read_map(const Tile* tile, Py_ssize_t row, Py_ssize_t column, vec* u,
                           vec* v) noexcept nogil:
    """Half a vector of positions."""
    cdef const char* points = tile.map + row * tile.map_stride + column * _point_bytes(tile.source)
    cdef vec a, b
    if tile.source == MAP_F32:
        a, b = load_f32_as_f64(points), load_f32_as_f64(points + VEC_BYTES // 2)
    else:
        a, b = load(points), load(points + VEC_BYTES)
    u[0], v[0] = unzip(a, b, 8, False), unzip(a, b, 8, True)
