# The weighted sums of uint16 and float32, in float32. Each row of a window is summed from left to
# right, and the rows from the top.

# Whole vectors of pixels, whose windows all have rows `stride` apart.
cdef struct Windows:
    const char* base  # the first tap of a window at offset 0
    Py_ssize_t stride, vectors
    Py_ssize_t ahead, below  # bytes to what is fetched early, in the source and in the results
    const int32_t* offsets
    const int32_t* places  # see level.pxi
    const int32_t* tables
    const float* across  # the first pixel's weights, in rows of PITCH; those down follow
    char* results
    const Py_ssize_t* starts


cdef inline const char* _first_window(const Job* job, const Tile* tile,
                                      const Plane* plane) noexcept nogil:
    if tile.on_apron or not tile.in_reach:
        return NULL
    return plane.src + tile.origin - job.before * (job.src.row_stride + job.pixel_bytes)


cdef inline Windows _windows(const Tile* tile, const Plane* plane) noexcept nogil:
    cdef Windows w
    w.base, w.stride, w.vectors, w.ahead = plane.windows, tile.row_stride, tile.vectors, tile.ahead
    w.offsets, w.across = <const int32_t*>tile.offsets, <const float*>tile.across[0]
    w.places, w.tables = <const int32_t*>tile.x, <const int32_t*>tile.y
    w.results, w.starts, w.below = plane.results, tile.starts, tile.height * tile.stride
    return w


cdef inline void _fetch_ahead(Windows w, Py_ssize_t vector, Py_ssize_t size) noexcept nogil:
    """Ask for what these pixels will read and write further down."""
    cdef const int32_t* offsets = w.offsets + vector * LANES
    cdef size_t phase = <size_t>vector // (TILE_WIDTH // LANES) * 3  # for when rows run steeply
    cdef Py_ssize_t i, count = ceil_div(WIDEST * size, 32)
    cdef const char* src
    if <size_t>vector % (WIDEST // LANES):
        return
    for i in range(count):
        src = w.base + w.ahead + offsets[(phase + i * WIDEST // count) % WIDEST]
        prefetch_far(src)
        if size <= 4:  # gathers overlap few misses, so it pays to leave none
            prefetch_far(src + w.stride)
    for i in range(ceil_div(WIDEST * size, 64)):
        prefetch_far(w.results + w.starts[vector] + w.below + 64 * i)


cdef inline bint _loads_backwards(Py_ssize_t stride, int row, int taps) noexcept nogil:
    """A load that is too wide for a window's row ends with it, if that is the last in memory."""
    return row == (taps - 1 if stride > 0 else 0)


cdef void _blend(const Job* job, Windows w, Py_ssize_t lanes) noexcept nogil:
    """Pixels of up to four `lanes`."""
    if job.src.sample == U8:
        _choose_lanes(&w, job.taps, lanes, <uint8_t*>NULL)
    elif job.src.sample == U16:
        _choose_lanes(&w, job.taps, lanes, <uint16_t*>NULL)
    else:
        _choose_lanes(&w, job.taps, lanes, <float*>NULL)


ctypedef fused tuned:
    uint8_t
    uint16_t
    float


cdef void _choose_lanes(const Windows* w, int taps, Py_ssize_t lanes, tuned* kind) noexcept nogil:
    if lanes == 1:
        _choose_taps(w[0], taps, sizeof(tuned), 1)
    elif lanes == 2:
        _choose_taps(w[0], taps, sizeof(tuned), 2)
    elif lanes == 3:
        _choose_taps(w[0], taps, sizeof(tuned), 3)
    else:
        _choose_taps(w[0], taps, sizeof(tuned), 4)


cdef inline void _choose_taps(Windows w, int taps, int size, int lanes) noexcept nogil:
    if taps == 2:
        _blend_windows(w, 2, size, lanes, True)
    elif taps == 4:
        _blend_windows(w, 4, size, lanes, False)
    else:
        _blend_windows(w, taps, size, lanes, False)


cdef inline void _blend_windows(Windows w, int taps, int size, int lanes,
                                bint linear) noexcept nogil:
    if size == 1 and linear:
        _blend_linear_bytes(w, lanes)
    elif size == 1:
        _blend_bytes(w, taps, lanes)
    elif lanes <= 2:
        _blend_channels(w, taps, size, lanes, linear)
    else:
        _blend_pixels(w, taps, size, lanes, linear)


cdef inline vec _sum_starts_at(int size) noexcept nogil:
    """So that an integer's need only be truncated."""
    return splat_f32(0 if size == 4 else 0.5)


cdef inline vec _plus_weighed(vec total, vec v, vec weight, int size) noexcept nogil:
    if size == 4:  # a zero weight must not touch a NaN or an infinity
        return add_weighed_f32(total, v, weight)
    return mul_add_f32(v, weight, total)


cdef inline vec _weight(const float* weights, int k, bint linear, int gap) noexcept nogil:
    """Tap k's, for a pixel in each lane; or with a `gap` between them, in each block."""
    weights += (1 if linear else k) * PITCH
    cdef vec v = load_spread32(weights, gap) if gap else load(weights)
    return sub_f32(splat_f32(1), v) if linear and k == 0 else v


cdef inline void _blend_channels(Windows w, int taps, int size, int lanes,
                                 bint linear) noexcept nogil:
    """One lane or two: a vector holds one channel of several pixels."""
    cdef vec[2] sums, row_sums
    cdef vec[4] words
    cdef const char* pair
    cdef Py_ssize_t vector, i
    cdef int k, j, c
    for vector in range(w.vectors):
        i = vector * LANES
        _fetch_ahead(w, vector, lanes * size)
        sums[0] = sums[1] = _sum_starts_at(size)
        for k in range(taps):
            row_sums[0] = row_sums[1] = splat_f32(0)
            for j in range(0, taps, 2):
                pair = w.base + k * w.stride + j * lanes * size
                if lanes * size == 2:
                    words[0] = gather32(pair, afresh(w.offsets + i))
                for c in range(lanes * size // 4):
                    gather32x2(pair + 8 * c, afresh(w.offsets + i), words + 2 * c,
                               words + 2 * c + 1)
                _add_pair(words, w.across + i, j, row_sums, size, lanes, linear)
            _add_row(row_sums, w.across + i, k, sums, size, lanes, linear)
        _store_channels(w.results + w.starts[vector], sums[0], sums[1], size, lanes)


cdef inline void _add_pair(const vec* words, const float* across, int j, vec* sums, int size,
                           int lanes, bint linear) noexcept nogil:
    """Taps j and j + 1 of a row."""
    cdef vec v
    cdef int c
    for c in range(2 * lanes):
        v = words[c] if size == 4 else i32_to_f32(field32(words[c // 2], c % 2 * 2, 2))
        sums[c % lanes] = _plus_weighed(sums[c % lanes], v,
                                        _weight(across, j + c // lanes, linear, 0), size)


cdef inline void _add_row(const vec* row_sums, const float* across, int k, vec* sums, int size,
                          int lanes, bint linear) noexcept nogil:
    cdef vec weight = _weight(across + MAX_TAPS * PITCH, k, linear, 0)
    cdef int c
    for c in range(lanes):
        sums[c] = _plus_weighed(sums[c], row_sums[c], weight, size)


cdef inline void _store_channels(char* dst, vec a, vec b, int size, int lanes) noexcept nogil:
    if size == 2:
        a, b = truncate_f32_to_i32(a), truncate_f32_to_i32(b)
    if lanes == 1 and size == 2:
        store_block_starts(dst, 8, narrow_i32_to_u16(a, a))
    elif lanes == 1:
        store(dst, a)
    elif size == 2:
        store(dst, _ordered(narrow_i32_to_u16(a, b), ORDERS.paired))
    else:
        store_blocks(dst, 32, zip_low(a, b, 4))
        store_blocks(dst + 16, 32, zip_high(a, b, 4))


cdef inline void _blend_pixels(Windows w, int taps, int size, int lanes,
                               bint linear) noexcept nogil:
    """Three lanes or four: a block holds one pixel. Those of uint16 are stored in pairs."""
    cdef Py_ssize_t vector, part, i
    cdef char* dst
    cdef vec v
    for vector in range(w.vectors):
        _fetch_ahead(w, vector, lanes * size)
        for part in range(size):
            i = vector * LANES + part * (LANES // size)
            dst = w.results + w.starts[vector] + part * LANES * lanes
            v = _sum_pixels(w, i, taps, size, lanes, linear)
            if size == 2:
                v = narrow_i32_to_u16(truncate_f32_to_i32(v), truncate_f32_to_i32(
                    _sum_pixels(w, i + 1, taps, size, lanes, linear)))
            if lanes == 4:
                store(dst, v)
            else:
                store_block_starts(dst, 12, _ordered(v, ORDERS.two_of_six) if size == 2 else v)


cdef inline vec _sum_pixels(Windows w, Py_ssize_t i, int taps, int size, int lanes,
                            bint linear) noexcept nogil:
    cdef vec total = _sum_starts_at(size), row_sum, left, right
    cdef int k, j, gap = 4 // size
    cdef const char* pair
    cdef bint back
    for k in range(taps):
        row_sum, back = splat_f32(0), lanes == 3 and _loads_backwards(w.stride, k, taps)
        for j in range(0, taps, 2):
            pair = w.base + k * w.stride + j * lanes * size
            if size == 4:
                left = gather_blocks(pair, w.offsets + i, 1)
                right = gather_blocks(pair + 8 * lanes - 16, w.offsets + i, 1)
                if lanes == 3:
                    right = _ordered(right, ORDERS.last_twelve)
            elif lanes == 3:
                right = gather_blocks(pair - 4 * back, w.offsets + i, 2)
                left = i32_to_f32(_ordered(right, ORDERS.six_bytes[back][0]))
                right = i32_to_f32(_ordered(right, ORDERS.six_bytes[back][1]))
            else:
                right = gather_blocks(pair, w.offsets + i, 2)
                left = i32_to_f32(zip_low(right, splat_i32(0), 2))
                right = i32_to_f32(zip_high(right, splat_i32(0), 2))
            row_sum = _plus_weighed(row_sum, left, _weight(w.across + i, j, linear, gap), size)
            row_sum = _plus_weighed(row_sum, right, _weight(w.across + i, j + 1, linear, gap), size)
        total = _plus_weighed(total, row_sum,
                              _weight(w.across + MAX_TAPS * PITCH + i, k, linear, gap), size)
    return total


cdef inline void _blend_wide(const char** taps, const float* across, const float* down, int count,
                             Py_ssize_t lanes, char* dst, int size) noexcept nogil:
    """One pixel, from `count` rows of as many `taps`. Fewer lanes than a vector's need look-ups.

    For bytes, `across` holds the weights of bytes.pxi, whose sums float32 holds exactly.
    """
    cdef bint linear_bytes = size == 1 and count == 2, few = TABLE_BYTES == 64 and lanes < LANES
    cdef char[VEC_BYTES] whole
    cdef vec weight, row_sum, total
    cdef Py_ssize_t i, k, j, at
    for i in range(ceil_div(lanes, LANES)):
        at, total = 0 if few else min(i * LANES, lanes - LANES) * size, _sum_starts_at(size)
        for k in range(count):
            row_sum = splat_f32(0)
            for j in range(count):
                weight = splat_f32(across[2 * k + j if linear_bytes else j])
                row_sum = _plus_weighed(
                    row_sum, _load_lanes(taps[k * count + j] + at, lanes, size, few), weight, size)
            total = _plus_weighed(total, row_sum, splat_f32(1 if linear_bytes else down[k]), size)
        if size == 1:
            total = truncate_f32_to_i32(total)
            _store_bytes(<char*>whole if few else dst + at, &total, 1)
        else:
            _store_channels(<char*>whole if few else dst + at, total, total, size, 1)
        if few:
            _copy_small(dst, whole, lanes * size)


cdef inline vec _load_lanes(const char* src, Py_ssize_t lanes, int size, bint few) noexcept nogil:
    """As float32."""
    if size == 4:
        return load_first(src, 4 * lanes) if few else load(src)
    if few:
        return i32_to_f32(field32(
            lookup(load_first(src, size * lanes), load(ORDERS.a_word_each[size - 1])), 0, size))
    return i32_to_f32(load_u8_as_i32(src) if size == 1 else load_u16_as_i32(src))
