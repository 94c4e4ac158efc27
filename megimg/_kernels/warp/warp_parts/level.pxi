# Linear without gathers, for a tile whose rows run nearly level through the source, as those of
# lens corrections and mild perspectives do. It too needs look-ups that reach across a vector.
#
# If a vector's cells lie in two rows, its windows lie in three short ones, which are loaded as a
# table. Each pixel's place in the upper two of them takes the room of its cell in `x`, and the
# offset of each vector's table goes in `y`.

cdef inline int _level_width(Py_ssize_t size) noexcept nogil:
    """Of a table's row, in bytes."""
    return 128 if size == 4 else 64


cdef bint _plan_level(const Job* job, Tile* tile) noexcept nogil:
    """False unless every vector of the located tile has such a table, inside the source."""
    cdef Py_ssize_t size = job.pixel_bytes, stride = tile.row_stride, vector
    cdef int width = _level_width(size)
    if not (TABLE_BYTES == 64 and job.taps == 2 and size <= 4 and tile.place != MIXED
            and not tile.on_apron and 2 * width <= stride < 1 << 28
            and 0 < tile.first[1] and tile.last[1] + 3 <= job.src.height
            and (job.src.width - tile.last[0]) * size >= width
            and tile.last[1] - tile.first[1] < min(4 * TILE_HEIGHT, (1 << 30) // stride)):
        return False
    cdef vec row = splat_i32(<int32_t>stride), last = splat_i32(<int32_t>(width - 2 * size))
    cdef vec misses = splat_i32(0), lower, along
    cdef const int32_t* offsets = tile.offsets
    cdef int32_t corner
    for vector in range(tile.vectors):
        corner = offsets[0] - <int32_t>stride * (offsets[LANES - 1] < offsets[0])
        lower = sub_i32(load(offsets), splat_i32(corner + <int32_t>stride))
        along = add_i32(lower, where_negative_i32(row, lower))
        misses = bit_or(misses, bit_or(along, sub_i32(last, along)))
        store(tile.x + vector * LANES,
              _in_each_byte(add_i32(along, _unless(lower, splat_i32(width)))))
        tile.y[vector], offsets = corner, offsets + LANES
        if vector % 8 == 1 and any_negative_i32(misses):
            return False
    return not any_negative_i32(misses)


cdef inline void _level_words(Windows w, Py_ssize_t vector, int size, int32_t first, int32_t step,
                              int count, vec* above, vec* below) noexcept nogil:
    """`count` words of each window's two rows. Word i has the bytes that first + i * step names."""
    cdef const char* src = w.base + w.tables[vector]
    cdef vec places = load(w.places + vector * LANES), order
    cdef int i, across = _level_width(size) // 64
    cdef vec[6] table
    for i in range(3 * across):
        table[i] = load_once(src + i // across * w.stride + i % across * 64)
    for i in range(count):
        order = add_i32(places, splat_i32(first + i * step))
        if across == 1:
            above[i] = lookup_pair(table[0], table[1], order)
            below[i] = lookup_pair(table[1], table[2], order)
        else:
            above[i], below[i] = lookup_quad(table, order), lookup_quad(table + 2, order)


cdef void _blend_level(const Job* job, Windows w) noexcept nogil:
    cdef Py_ssize_t lanes = job.src.lanes
    if TABLE_BYTES != 64:
        return
    if job.src.sample == F32:
        _level_channels(w, 4, 1)
    elif job.src.sample == U16 and lanes == 1:
        _level_channels(w, 2, 1)
    elif job.src.sample == U16:
        _level_channels(w, 2, 2)
    elif lanes == 1:
        _level_bytes(w, 1)
    elif lanes == 2:
        _level_bytes(w, 2)
    elif lanes == 3:
        _level_bytes(w, 3)
    else:
        _level_bytes(w, 4)


cdef inline void _level_bytes(Windows w, int lanes) noexcept nogil:
    """As _blend_linear_bytes. A word holds the pairs of two channels."""
    cdef vec[2] above, below
    cdef vec[4] channels
    cdef Corners weights
    cdef Py_ssize_t vector
    cdef char* dst = w.results + w.starts[0]
    cdef int c
    for c in range(lanes):
        channels[c] = splat_i32(0)
    for vector in range(w.vectors):
        _level_words(w, vector, lanes, 0x01000100 + lanes * 0x01010000, 0x02020202,
                     (lanes + 1) // 2, above, below)
        _fetch_level_ahead(w, vector)
        weights = _corners(load(w.across + PITCH + vector * LANES))
        _store_bytes(dst, channels, lanes)
        for c in range(lanes):
            channels[c] = _mixed(_pair(above[c // 2], c % 2), _pair(below[c // 2], c % 2), weights)
        dst = w.results + w.starts[vector]
    _store_bytes(dst, channels, lanes)


cdef inline void _level_channels(Windows w, int size, int lanes) noexcept nogil:
    cdef vec[2][2] words
    cdef vec[2] sums, row_sums
    cdef Py_ssize_t vector, i
    cdef int k
    for vector in range(w.vectors):
        i = vector * LANES
        _level_words(w, vector, size * lanes, 0x03020100, 0x04040404, size * lanes // 2, words[0],
                     words[1])
        _fetch_level_ahead(w, vector)
        sums[0] = sums[1] = _sum_starts_at(size)
        for k in range(2):
            row_sums[0] = row_sums[1] = splat_f32(0)
            _add_pair(words[k], w.across + i, 0, row_sums, size, lanes, True)
            _add_row(row_sums, w.across + i, k, sums, size, lanes, True)
        _store_channels(w.results + w.starts[vector], sums[0], sums[1], size, lanes)


cdef inline void _fetch_level_ahead(Windows w, Py_ssize_t vector) noexcept nogil:
    cdef const char* src = w.base + w.ahead + w.tables[vector]
    prefetch_far(src)
    prefetch_far(src + w.stride)
    prefetch_far(w.results + w.starts[vector] + w.below)
