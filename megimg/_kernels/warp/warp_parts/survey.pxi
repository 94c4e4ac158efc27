# Where a tile reads, taken as a whole.

cdef double FARTHEST = 2.0 ** 30  # finite positions are clamped to this
cdef double MARGIN = 1.0 / 64  # more than any way of locating is out by


cdef inline void _enter_coordinates(const Job* job, Tile* tile, Py_ssize_t result) noexcept nogil:
    tile.coordinates = job.coordinates + result * job.coordinates_stride
    tile.source, tile.matrix = job.source, <const double*>tile.coordinates
    if job.source == PERSPECTIVE and tile.matrix[6] == tile.matrix[7] == 0 and tile.matrix[8] == 1:
        tile.source = AFFINE


cdef void _enter_result(const Job* job, Tile* tile, Py_ssize_t result) noexcept nogil:
    _enter_coordinates(job, tile, result)
    _plan_steps(job, tile)
    _plan_patches(job, tile)
    tile.width_of_starts = 0


cdef inline int _point_bytes(Source source) noexcept nogil:
    return 8 if source == MAP_F32 else 16


cdef inline void _move_to(const Job* job, Tile* tile, Py_ssize_t left,
                          Py_ssize_t top) noexcept nogil:
    tile.left, tile.top = left, top
    if job.source >= MAP_F32:
        tile.map_stride = job.dst.width * _point_bytes(job.source)
        tile.map = tile.coordinates + top * tile.map_stride + left * _point_bytes(job.source)


cdef void _enter_tile(const Job* job, Tile* tile, Py_ssize_t left, Py_ssize_t top,
                      char* spare_map) noexcept nogil:
    """A map that ends inside a vector is copied, with its last column repeated."""
    cdef Py_ssize_t row, i, size = _point_bytes(job.source)
    cdef char* points
    _move_to(job, tile, left, top)
    tile.width = min(job.right - left, TILE_WIDTH)
    tile.height = min(job.bottom - top, job.tile_height)
    tile.padded_width = round_up(tile.width, WIDEST)
    if job.source < MAP_F32 or tile.width == tile.padded_width:
        return
    for row in range(tile.height):
        points = spare_map + row * TILE_WIDTH * size
        memcpy(points, tile.map + row * tile.map_stride, tile.width * size)
        for i in range(tile.width, tile.padded_width):
            _copy_small(points + i * size, points + (tile.width - 1) * size, size)
    tile.map, tile.map_stride = spare_map, TILE_WIDTH * size


cdef inline double _along(const Tile* tile, int line, Py_ssize_t column,
                          Py_ssize_t row) noexcept nogil:
    """One of the matrix's three lines, at a pixel of the tile."""
    cdef const double* m = tile.matrix + 3 * line
    return m[0] * (tile.left + column) + m[1] * (tile.top + row) + m[2]


cdef inline void _position(const Tile* tile, Py_ssize_t column, Py_ssize_t row, double* u,
                           double* v) noexcept nogil:
    """Where a pixel of the tile reads."""
    cdef const char* points
    cdef double w
    if tile.source >= MAP_F32:
        points = tile.map + row * tile.map_stride
        if tile.source == MAP_F32:
            u[0], v[0] = (<const float*>points)[2 * column], (<const float*>points)[2 * column + 1]
        else:
            u[0] = (<const double*>points)[2 * column]
            v[0] = (<const double*>points)[2 * column + 1]
        return
    u[0], v[0] = _along(tile, 0, column, row), _along(tile, 1, column, row)
    if tile.source == PERSPECTIVE:
        w = _along(tile, 2, column, row)
        u[0], v[0] = u[0] / w, v[0] / w


cdef inline void _find_seen(const Job* job, const Tile* tile, Py_ssize_t top, Py_ssize_t* left,
                            Py_ssize_t* right) noexcept nogil:
    """Narrow a strip's columns to those that may see the source, if a matrix says so at once.

    Seeing it is four inequalities, each linear in x and y. One that fails on both the strip's first
    row and its last fails on all.
    """
    if tile.source >= MAP_F32:
        return
    cdef const double* m = tile.matrix
    cdef double first = left[0], last = right[0], bottom = top + job.tile_height
    cdef double w = m[6] * first + m[7] * top + m[8], sign = 1 if w > 0 else -1
    cdef double bound, side, slope, down, most, terms
    cdef int edge
    if not (sign * w > (1 + 1e-6) * (fabs(m[6]) * (last - first) + fabs(m[7]) * TILE_HEIGHT)):
        return
    for edge in range(4):  # side * (U - bound * W) >= 0, and likewise for V
        m, side = tile.matrix + edge // 2 * 3, sign if edge % 2 == 0 else -sign
        bound = -job.taps if edge % 2 == 0 else job.taps + (job.src.height if edge // 2
                                                            else job.src.width)
        slope, down = side * (m[0] - bound * tile.matrix[6]), side * (m[1] - bound * tile.matrix[7])
        terms = _terms(m, last, bottom) + fabs(bound) * _terms(tile.matrix + 6, last, bottom)
        most = side * (m[2] - bound * tile.matrix[8]) + max(down * top, down * bottom)
        most += 1e-14 * terms
        if not isfinite(most):
            return
        if slope * first + most < 0 and slope * last + most < 0:
            right[0] = left[0]
            return
        if slope * first + most < 0:
            first = -most / slope
        elif slope * last + most < 0:
            last = -most / slope
    left[0], right[0] = max(<Py_ssize_t>first, left[0]), min(<Py_ssize_t>last + 1, right[0])


cdef void _survey(const Job* job, Tile* tile) noexcept nogil:
    """Find the tile's place, and the origin of its offsets."""
    cdef double[2] first, last  # the cells in its box
    cdef double u, v, next_u, next_v, shift = 0.5 if job.form == WHOLE else 0
    cdef int axis
    tile.located, tile.on_apron, tile.ahead = False, False, 0
    tile.bounded = (_bound_steps(tile) if tile.has_steps
                    else _bound_projection(tile) if tile.source < MAP_F32
                    else tile.source == MAP_F32 and _bound_map(tile))
    for axis in range(2):
        first[axis] = floor(tile.low[axis] + (shift - MARGIN)) if tile.bounded else -INFINITY
        last[axis] = floor(tile.high[axis] + (shift + MARGIN)) if tile.bounded else INFINITY
    if (first[0] >= job.across.first and last[0] <= job.across.last
            and first[1] >= job.down.first and last[1] <= job.down.last):
        tile.place = INSIDE
    elif job.border >= CONSTANT and (
            last[0] < job.across.seen_first or first[0] > job.across.seen_last
            or last[1] < job.down.seen_first or first[1] > job.down.seen_last):
        tile.place = VOID
        return
    elif job.has_apron and _plan_apron(job, tile, first, last):
        return
    else:
        tile.place = MIXED
        if job.moves and job.border == REPLICATE and job.taps <= 2 and tile.bounded:
            tile.place = CLAMPED
        elif job.across.period or job.down.period:
            first[0], first[1], last[0], last[1] = 0, 0, INFINITY, INFINITY
    _plan_reach(job, tile, _nearest_cell(&job.across, first[0]), _nearest_cell(&job.down, first[1]),
                _nearest_cell(&job.across, last[0]), _nearest_cell(&job.down, last[1]))
    if tile.bounded:
        _position(tile, 0, 0, &u, &v)
        _position(tile, 0, tile.height - 1, &next_u, &next_v)
        tile.ahead = <Py_ssize_t>(<size_t><Py_ssize_t>(2 * (next_u - u)) * job.pixel_bytes
                                  + <size_t><Py_ssize_t>(2 * (next_v - v)) * job.src.row_stride)


cdef inline Py_ssize_t _nearest_cell(const Axis* axis, double cell) noexcept nogil:
    return <Py_ssize_t>max(min(cell, <double>axis.last), <double>axis.first)


cdef inline void _plan_reach(const Job* job, Tile* tile, Py_ssize_t left, Py_ssize_t top,
                             Py_ssize_t right, Py_ssize_t bottom) noexcept nogil:
    """Offsets have 32 bits. Loads that are wider than a window's row reach towards another."""
    cdef Py_ssize_t stride = job.src.row_stride, gap = max(stride, -stride), size = job.pixel_bytes
    tile.first[0], tile.first[1], tile.last[0], tile.last[1] = left, top, right, bottom
    tile.origin, tile.row_stride = top * stride + left * size, stride
    tile.in_reach = (job.across.first <= job.across.last and job.down.first <= job.down.last
                     and (bottom - top) * gap + (right - left) * size <= INT32_MAX
                     and (job.form == WHOLE or gap >= job.taps * size))
    tile.near_end = 16 > ((job.src.height - 1 - bottom if stride > 0 else top) * gap
                          + (job.src.width - right) * size)
    if not tile.in_reach:
        tile.place = MIXED


cdef inline bint _bound_steps(Tile* tile) noexcept nogil:
    cdef double first, across, down
    cdef int axis
    for axis in range(2):
        first = _along(tile, axis, 0, 0)
        across = tile.matrix[3 * axis] * (tile.padded_width - 1)
        down = tile.matrix[3 * axis + 1] * (tile.height - 1)
        tile.low[axis] = first + min(across, 0.0) + min(down, 0.0)
        tile.high[axis] = first + max(across, 0.0) + max(down, 0.0)
    return True


cdef inline bint _bound_projection(Tile* tile) noexcept nogil:
    """While W keeps its sign, a rectangle's corners bound its image."""
    cdef double u, v, w, least_w = INFINITY, sign = _along(tile, 2, 0, 0), far = 0
    cdef Py_ssize_t column, row
    cdef int corner
    tile.low[0] = tile.low[1] = INFINITY
    tile.high[0] = tile.high[1] = -INFINITY
    for corner in range(4):
        column, row = corner % 2 * (tile.padded_width - 1), corner // 2 * (tile.height - 1)
        _position(tile, column, row, &u, &v)
        w = _along(tile, 2, column, row) if tile.source == PERSPECTIVE else 1
        if not (w * sign > 0 and fabs(u) + fabs(v) < FARTHEST / 2):
            return False
        tile.low[0], tile.high[0] = min(tile.low[0], u), max(tile.high[0], u)
        tile.low[1], tile.high[1] = min(tile.low[1], v), max(tile.high[1], v)
        least_w, far = min(least_w, fabs(w)), max(far, fabs(u) + fabs(v))
    u, v = tile.left + TILE_WIDTH, tile.top + TILE_HEIGHT
    tile.doubt = 1e-15 / least_w * (_terms(tile.matrix, u, v) + _terms(tile.matrix + 3, u, v)
                                    + _terms(tile.matrix + 6, u, v) * far)
    return tile.doubt < MARGIN / 16 and least_w > 1e-300  # 1 / W is finite


cdef inline double _terms(const double* line, double x, double y) noexcept nogil:
    """A sum loses digits in proportion to its terms, however small it comes out."""
    return fabs(line[0]) * x + fabs(line[1]) * y + fabs(line[2])


cdef inline bint _bound_map(Tile* tile) noexcept nogil:
    cdef vec low = splat_f32(INFINITY), high = splat_f32(-INFINITY), total = splat_f32(0), a, b
    cdef float[3][LANES] found
    cdef const char* points = tile.map
    cdef Py_ssize_t i, part, vectors = tile.padded_width // LANES
    cdef Py_ssize_t ahead = tile.height * tile.map_stride
    cdef int axis
    for _ in range(tile.height):
        for i in range(vectors):
            a, b = load(points + 2 * i * VEC_BYTES), load(points + (2 * i + 1) * VEC_BYTES)
            for part in range(ceil_div(2 * VEC_BYTES, 64)):
                prefetch_far(points + 2 * i * VEC_BYTES + 64 * part + ahead)
            low = at_most_f32(at_most_f32(a, b), low)
            high = at_least_f32(at_least_f32(a, b), high)
            total = add_f32(total, add_f32(a, b))  # to notice a NaN
        points += tile.map_stride
    store(found[0], low)
    store(found[1], high)
    store(found[2], total)
    for axis in range(2):
        for i in range(1, LANES // 2):
            found[0][axis] = min(found[0][axis], found[0][2 * i + axis])
            found[1][axis] = max(found[1][axis], found[1][2 * i + axis])
            found[2][axis] += found[2][2 * i + axis]
        tile.low[axis], tile.high[axis] = found[0][axis], found[1][axis]
        if not (isfinite(found[2][axis]) and max(-tile.low[axis], tile.high[axis]) < FARTHEST):
            return False
    return True
