# Affine warps of small pixels, without gathers, where one look-up reaches across a whole vector.
#
# A *patch* of 8 by 4 output pixels reads a few short rows of the source, unless the map shrinks or
# is steep. Those are loaded as a table, and its bytes are picked by look-ups. A vector holds two
# of the patch's rows, and has a table to itself if the four rows cannot share one.
#
# The results are the bits that locating and blending would give.

cdef enum:
    TABLE_ROWS = 8

# By form and size: each of two output rows, from the vectors of two patches side by side.
cdef uint8_t[2][4][2][64] ROWS_OF_PATCHES


cdef void _fill_rows_of_patches() noexcept:
    cdef int size, row, byte, pixel, lane
    for size in range(1, 5):
        for row in range(2):
            for byte in range(WIDEST * size):
                pixel = byte // size // PATCH_WIDTH * WIDEST + row * PATCH_WIDTH
                pixel, lane = pixel + byte // size % PATCH_WIDTH, byte % size
                ROWS_OF_PATCHES[0][size - 1][row][byte] = 4 * pixel + lane
                ROWS_OF_PATCHES[1][size - 1][row][byte] = (
                    pixel // 4 * 16 + 4 * lane + pixel % 4 if size > 1 else 4 * pixel)


_fill_rows_of_patches()


cdef inline int _table_width(Py_ssize_t size) noexcept nogil:
    """In bytes."""
    return 16 if size == 1 else 32


cdef void _plan_patches(const Job* job, Tile* tile) noexcept nogil:
    tile.patches.fit = (TABLE_BYTES == 64 and tile.has_steps and job.form != FLOATS
                        and job.pixel_bytes <= 4
                        and (_lay_out_patch(job, tile, True) or _lay_out_patch(job, tile, False)))


cdef bint _lay_out_patch(const Job* job, Tile* tile, bint shared) noexcept nogil:
    """False if some pixel's window might leave the table."""
    cdef Patches* patches = &tile.patches
    cdef int64_t[2][2][WIDEST] steps
    cdef int64_t[2][2] least
    cdef Py_ssize_t column
    cdef int width = _table_width(job.pixel_bytes), half, axis, i
    cdef Split step
    for axis in range(2):
        for half in range(2):
            least[half][axis] = INT64_MAX
            for i in range(WIDEST):
                steps[half][axis][i] = (
                    _moved(0, tile.matrix[3 * axis], i % PATCH_WIDTH, PATCH_WIDTH, job.form)
                    + _moved(0, tile.matrix[3 * axis + 1], 2 * half + i // PATCH_WIDTH,
                             PATCH_HEIGHT, job.form))
                least[half][axis] = min(least[half][axis], steps[half][axis][i])
        if shared:
            least[0][axis] = least[1][axis] = min(least[0][axis], least[1][axis])
    for half in range(2):
        for i in range(WIDEST):
            step = _split(steps[half][0][i] - least[half][0],
                          steps[half][1][i] - least[half][1], FLOATS)
            if (step.y + (step.v > 0) + job.taps > TABLE_ROWS
                    or (step.x + (step.u > 0) + job.taps) * job.pixel_bytes > width):
                return False
            patches.places[half][i] = step.y * width + step.x * job.pixel_bytes
            patches.u[half][i] = _packed(step) if job.form == PACKED else step.u
            patches.v[half][i] = step.v
    for i in range(WIDEST):
        half, column = i // PATCHES_ACROSS, i % PATCHES_ACROSS * PATCH_WIDTH
        step = _split(_moved(least[half][0], tile.matrix[0], column, PATCH_WIDTH, job.form),
                      _moved(least[half][1], tile.matrix[3], column, PATCH_WIDTH, job.form), FLOATS)
        patches.corner_x[i], patches.corner_y[i] = step.x, step.y
        patches.corner_u[i], patches.corner_v[i] = step.u, step.v
    patches.shared = shared
    return True


cdef bint _sample_by_tables(const Job* job, const Tile* tile, const Plane* plane) noexcept nogil:
    """False if the tile is yet to be done."""
    if not (TABLE_BYTES == 64 and tile.patches.fit and tile.place == INSIDE
            and tile.height % PATCH_HEIGHT == 0):
        return False
    if not (tile.on_apron or tile.last[1] + TABLE_ROWS <= job.src.height and (
            job.src.width - tile.last[0]) * job.pixel_bytes >= _table_width(job.pixel_bytes)):
        return False
    cdef Tables tables
    _locate_tables(job, tile, &tables)
    if job.form == WHOLE:
        return _choose_size(tile, plane, &tables, WHOLE, job.pixel_bytes)
    return _choose_size(tile, plane, &tables, PACKED, job.pixel_bytes)


# The corners of a tile's tables, strip by strip.
cdef struct Tables:
    int32_t offsets[4 * WIDEST]
    int32_t u[4 * WIDEST]  # fractions; for linear, both axes' packed
    int32_t v[4 * WIDEST]


cdef inline void _locate_tables(const Job* job, const Tile* tile, Tables* tables) noexcept nogil:
    cdef const Patches* patches = &tile.patches
    cdef Output out = _output(job, tile, job.form, True)
    cdef int64_t first_u = _corner(tile, 0, job.form), first_v = _corner(tile, 1, job.form)
    cdef Py_ssize_t strip, row
    cdef Split start
    cdef vec u, v
    for strip in range(tile.height // PATCH_HEIGHT):
        row = strip * PATCH_HEIGHT
        start = _split(_moved(first_u, tile.matrix[1], row, PATCH_HEIGHT, job.form),
                       _moved(first_v, tile.matrix[4], row, PATCH_HEIGHT, job.form), FLOATS)
        u = add_i32(splat_i32(start.u), load(patches.corner_u))
        v = add_i32(splat_i32(start.v), load(patches.corner_v))
        store(tables.offsets + strip * WIDEST, _offsets(
            out, _stepped(start.x, patches.corner_x, u), _stepped(start.y, patches.corner_y, v)))
        u, v = bit_and(u, splat_i32(INT32_MAX)), bit_and(v, splat_i32(INT32_MAX))
        store(tables.u + strip * WIDEST,
              bit_or(shift_right_i32(u, 16), v) if job.form == PACKED else u)
        store(tables.v + strip * WIDEST, v)


cdef inline bint _choose_size(const Tile* tile, const Plane* plane, const Tables* tables, Form form,
                              Py_ssize_t size) noexcept nogil:
    if size == 1:
        return _look_up(tile, plane, tables, form, 1)
    if size == 2:
        return _look_up(tile, plane, tables, form, 2)
    if size == 3:
        return _look_up(tile, plane, tables, form, 3)
    return _look_up(tile, plane, tables, form, 4)


cdef inline bint _look_up(const Tile* tile, const Plane* plane, const Tables* tables, Form form,
                          int size) noexcept nogil:
    """Two patches at a time, in four vectors that take each step together, to hide its latency.

    False if nearest came too near the next cell to be sure of it.
    """
    cdef const char* windows = plane.windows
    cdef const char* src
    cdef char* dst
    cdef Py_ssize_t stride = tile.stride, row_stride = tile.row_stride, ahead = tile.ahead
    cdef Py_ssize_t blocks = tile.padded_width // WIDEST, strip, block, at, k
    cdef bint shared = tile.patches.shared
    cdef vec[2] orders, first_places, first_u, first_v
    cdef vec[4] places, fractions
    cdef vec[4][4] taps
    cdef vec most = splat_i32(0), u, v
    cdef int i
    for i in range(2):
        orders[i] = load(ROWS_OF_PATCHES[form == PACKED][size - 1][i])
        first_places[i] = load(tile.patches.places[i])
        first_u[i], first_v[i] = load(tile.patches.u[i]), load(tile.patches.v[i])
        if form == WHOLE:
            first_places[i] = add_i32(_in_each_byte(first_places[i]), splat_i32(
                0x03020100 if size == 4 else 0x020100 & (1 << 8 * size) - 1))
    for strip in range(tile.height // PATCH_HEIGHT):
        dst = plane.results + strip * PATCH_HEIGHT * stride
        for block in range(blocks):
            at = strip * WIDEST + 2 * block
            for i in range(4):
                k = at + i // 2 + i % 2 * PATCHES_ACROSS
                u = add_i32(splat_i32(tables.u[k]), first_u[i % 2])
                if form == WHOLE:
                    v = add_i32(splat_i32(tables.v[k]), first_v[i % 2])
                    most = max_i32(most, max_i32(u, v))
                    places[i] = _carried_apart(first_places[i % 2], u, v, size)
                else:
                    places[i], fractions[i] = _carried(first_places[i % 2], u, size), u
            _fetch(windows, tables.offsets + at, row_stride, shared, places, taps, form, size)
            _fetch(windows, tables.offsets + at + 1, row_stride, shared, places + 2, taps + 2, form,
                   size)
            src = windows + tables.offsets[at]
            if form == PACKED:
                _mix_patches(taps, fractions, size)
            for k in range(PATCH_HEIGHT):
                prefetch_far(src + ahead + k * row_stride)
                prefetch_far(dst + (TILE_HEIGHT + k) * stride)
                store_first(dst + k * stride, WIDEST * size,
                            lookup_pair(taps[k // 2][0], taps[2 + k // 2][0], orders[k % 2]))
            dst += WIDEST * size
    return not any_negative_i32(add_i32(most, splat_i32(2 * SHORTFALL)))


cdef inline vec _in_each_byte(vec words) noexcept nogil:
    return _ordered(words, ORDERS.four_times)


cdef inline vec _carried_apart(vec places, vec u, vec v, int size) noexcept nogil:
    return add_i32(add_i32(places, where_negative_i32(splat_i32(size * 0x01010101), u)),
                   where_negative_i32(splat_i32(_table_width(size) * 0x01010101), v))


cdef inline vec _carried(vec places, vec fractions, int size) noexcept nogil:
    return _in_each_byte(add_dot_i16(places, shift_right_i16(fractions, 15),
                                     splat_i32(-_table_width(size) * 0x10000 | -size & 0xffff)))


cdef inline void _fetch(const char* windows, const int32_t* offsets, Py_ssize_t stride, bint shared,
                        const vec* places, vec (*taps)[4], Form form, int size) noexcept nogil:
    """A patch's pixels; for linear, a word for each channel, with the upper taps in even bytes."""
    cdef int corners = _table_width(size) * 0x01000100 + size * 0x01010000, half, c
    cdef vec[4] table
    cdef vec order
    for half in range(2):
        if half == 0 or not shared:
            _load_table(windows + offsets[half * PATCHES_ACROSS], stride, size, table)
        for c in range(size if form == PACKED else 1):
            order = places[half]
            if form == PACKED:
                order = add_i32(order, splat_i32(corners + c * 0x01010101))
            taps[half][c] = (lookup_pair(table[0], table[1], order) if size == 1
                             else lookup_quad(table, order))


cdef inline void _load_table(const char* src, Py_ssize_t stride, int size,
                             vec* table) noexcept nogil:
    cdef int i
    for i in range(2 if size == 1 else 4):
        table[i] = (load_blocks(src + 4 * i * stride, stride) if size == 1
                    else load_halves(src + 2 * i * stride, src + (2 * i + 1) * stride))


cdef inline void _mix_patches(vec (*taps)[4], const vec* fractions, int lanes) noexcept nogil:
    """Leaves each vector's results in its first channel."""
    cdef Corners[4] weights
    cdef int i, c
    for i in range(4):
        weights[i] = _corners(bit_and(fractions[i], splat_i32(0x7fff7fff)))
    for i in range(4):
        for c in range(lanes):
            taps[i][c] = _mixed(_pair(taps[i][c], False), _pair(taps[i][c], True), weights[i])
    for i in range(4 if lanes > 1 else 0):
        taps[i][0] = _narrowed(taps[i], lanes)
