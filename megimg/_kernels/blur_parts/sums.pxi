# The weighted sums, across and down.

cdef inline vec _bytes_from_q7(vec a, vec b) noexcept nogil:
    cdef vec one_128th = splat_i32(0x01000100)
    return narrowed_in_order(narrow_i16_to_u8(mul_q15(a, one_128th), mul_q15(b, one_128th)))


# TOGETHER output rows, as far as they go straight to the destination.
cdef struct Block:
    const char** centres
    const void* weights
    char* dst
    Py_ssize_t dst_stride
    const char* upcoming
    Py_ssize_t src_stride, row_bytes


cdef inline void _filter_down_short(Block block, int radius, int size) noexcept nogil:
    """All that TOGETHER rows of a short kernel read fits in registers, so it is loaded once."""
    cdef const char* rows[6 + TOGETHER]
    cdef vec[6 + TOGETHER] taps
    cdef vec[2][TOGETHER] sums
    cdef int32_t[4] weights
    cdef Py_ssize_t line, x
    cdef int part, half, y, k, halves = 2 if size == 2 else 1
    memcpy(weights, block.weights, 4 * (radius + 1))
    for y in range(2 * radius + TOGETHER):
        rows[y] = block.centres[y - radius]
    for line in range(block.row_bytes // 64):
        for y in range(TOGETHER):
            prefetch(block.upcoming + y * block.src_stride + 64 * line)
            prefetch(block.dst + (y + TOGETHER) * block.dst_stride + 64 * line)
        for part in range(64 // VEC_BYTES):
            x = 64 * line + part * VEC_BYTES
            for half in range(halves):
                for y in range(2 * radius + TOGETHER):
                    taps[y] = load(rows[y] + x * halves + half * VEC_BYTES)
                for y in range(TOGETHER):
                    sums[half][y] = times(taps[radius + y], weights, 0, size)
                    for k in range(1, radius + 1):
                        sums[half][y] = plus_times(
                            sums[half][y], _pair(taps[radius + y - k], taps[radius + y + k], size),
                            weights, k, size)
            for y in range(TOGETHER):
                store(block.dst + y * block.dst_stride + x,
                      _bytes_from_q7(sums[0][y], sums[1][y]) if size == 2 else sums[0][y])


cdef inline const char* _tap(Taps taps, Py_ssize_t k) noexcept nogil:
    return (taps.rows[k] if taps.listed else taps.centre + k * taps.stride) + taps.offset


cdef inline void _sum_step(Kernel kernel, Taps taps, vec* sums, int size) noexcept nogil:
    if kernel.radius == 1:
        _sum_taps(kernel.weights, 1, taps, sums, size)
    elif kernel.radius == 2:
        _sum_taps(kernel.weights, 2, taps, sums, size)
    elif kernel.radius == 3:
        _sum_taps(kernel.weights, 3, taps, sums, size)
    elif size == 2 and kernel.chunk_ends:
        _sum_chunks(kernel, taps, sums)
    else:
        _sum_taps(kernel.weights, kernel.radius, taps, sums, size)


cdef inline void _sum_taps(const void* weights, Py_ssize_t radius, Taps taps, vec* sums,
                           int size) noexcept nogil:
    cdef int part
    for part in range(PARTS):
        sums[part] = times(load(_tap(taps, 0) + part * VEC_BYTES), weights, 0, size)
    _add_pairs(weights, 1, radius + 1, taps, sums, size)


cdef inline void _sum_chunks(Kernel kernel, Taps taps, vec* sums) noexcept nogil:
    cdef vec[PARTS] chunk
    cdef const int32_t* end = kernel.chunk_ends
    cdef vec unboost = splat_i32(32768 // BOOST * 0x10001)
    cdef Py_ssize_t first = 0
    cdef int part
    for part in range(PARTS):
        sums[part] = splat_i32(0)
    while first <= kernel.radius:
        for part in range(PARTS):
            chunk[part] = splat_i32(0)
        _add_pairs(kernel.weights, first, end[0], taps, chunk, 2)
        for part in range(PARTS):
            sums[part] = add_i16(sums[part], mul_q15(chunk[part], unboost))
        first, end = end[0], end + 1


cdef inline void _add_pairs(const void* weights, Py_ssize_t first, Py_ssize_t end, Taps taps,
                            vec* sums, int size) noexcept nogil:
    cdef const char* before
    cdef const char* after
    cdef Py_ssize_t k
    cdef int part
    cdef vec v
    for k in range(first, end):
        before, after = _tap(taps, -k), _tap(taps, k)
        for part in range(PARTS):
            v = _pair(load(before + part * VEC_BYTES), load(after + part * VEC_BYTES), size)
            sums[part] = plus_times(sums[part], v, weights, k, size)


cdef inline vec _pair(vec a, vec b, int size) noexcept nogil:
    return average_u16(a, b) if size == 2 else add_f32(a, b) if size == 4 else add_f64(a, b)
