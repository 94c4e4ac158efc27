# The second half of a tile: columns are filtered across, and turned back into rows.

# A sum's type, as a compile-time choice.
ctypedef fused total:
    int16_t
    float
    double


cdef void _finish_tile(const Job* job, const Strip* strip, Py_ssize_t left,
                       Py_ssize_t right) noexcept nogil:
    """Write the strip's output pixels from `left` to `right`."""
    cdef const vec* columns = <const vec*>(strip.scratch + job.columns)
    cdef vec* results = <vec*>(strip.scratch + job.rows)
    cdef Py_ssize_t y, lanes = job.src.lanes, count = (right - left) * lanes
    if job.route == SHORT_U8:
        _filter_across(&job.across, left, right, lanes, <const int16_t*>columns, results)
    elif job.route == DOUBLE:
        _filter_across(&job.across, left, right, lanes, <const double*>columns, results)
    else:
        _filter_across(&job.across, left, right, lanes, <const float*>columns, results)

    cdef char* finished = strip.scratch + job.finished
    cdef Py_ssize_t block = BLOCK_BYTES // bytes_of(row_sample(job.finish))
    if (strip.height * sum_bytes(job.route) == VEC_BYTES and count >= block
            and holds(&job.dst, row_sample(job.finish))):
        _turn_back(results, count, strip.dst + left * job.dst.pixel_stride, job.dst.row_stride,
                   job.finish)
        return
    _turn_back(results, max(count, block), finished, job.finished_pitch, job.finish)
    for y in range(strip.height):
        _write_row(job, strip.dst + y * job.dst.row_stride, left * lanes, count,
                   finished + y * job.finished_pitch)


cdef void _filter_across(const TapTable* taps, Py_ssize_t left, Py_ssize_t right, Py_ssize_t lanes,
                         const total* columns, vec* results) noexcept nogil:
    if lanes == 1 and total is not double:
        _choose_span(taps, left, right, 1, <const vec*>columns, results, sizeof(total))
    elif lanes == 3 and total is not double:
        _choose_span(taps, left, right, 3, <const vec*>columns, results, sizeof(total))
    elif lanes == 4 and total is not double:
        _choose_span(taps, left, right, 4, <const vec*>columns, results, sizeof(total))
    else:
        _choose_span(taps, left, right, lanes, <const vec*>columns, results, sizeof(total))


cdef inline void _choose_span(const TapTable* taps, Py_ssize_t left, Py_ssize_t right,
                              Py_ssize_t lanes, const vec* columns, vec* results,
                              int size) noexcept nogil:
    if taps.span == 2:
        _filter_pixels(taps, left, right, 2, lanes, columns, results, size)
    elif taps.span == 4 and size < 8:
        _filter_pixels(taps, left, right, 4, lanes, columns, results, size)
    else:
        _filter_pixels(taps, left, right, 0, lanes, columns, results, size)


cdef inline void _filter_pixels(const TapTable* taps, Py_ssize_t left, Py_ssize_t right,
                                int unrolled, Py_ssize_t lanes, const vec* columns, vec* results,
                                int size) noexcept nogil:
    """`unrolled` is the span if the caller knows it as a constant, and otherwise 0."""
    cdef Py_ssize_t span = unrolled if unrolled else taps.span, cell = max(size, 4)
    cdef const Window* window = taps.windows + left
    cdef const char* weights = <const char*>weights_at(taps, left * taps.pitch, size)
    cdef Py_ssize_t origin = window.first
    cdef const vec* src
    for _ in range(right - left):
        src = columns + (window.first - origin) * lanes
        if size == 2 or (unrolled and window.count == span):
            _filter_pixel(src, weights, span, lanes, results, size)
        else:  # a zero weight must not touch a NaN or an infinity
            _filter_pixel(src + window.skip * lanes, weights + window.skip * cell, window.count,
                          lanes, results, size)
        window += 1
        weights += (span + 1) * cell
        results += lanes


cdef inline void _filter_pixel(const vec* src, const void* weights, Py_ssize_t count,
                               Py_ssize_t lanes, vec* dst, int size) noexcept nogil:
    cdef Py_ssize_t lane = 0
    while lane + 4 <= lanes:
        _filter_lanes(src + lane, weights, count, lanes, dst + lane, 4, size)
        lane += 4
    if lanes % 4 == 3:
        _filter_lanes(src + lane, weights, count, lanes, dst + lane, 3, size)
    elif lanes % 4 == 2:
        _filter_lanes(src + lane, weights, count, lanes, dst + lane, 2, size)
    elif lanes % 4 == 1:
        _filter_lanes(src + lane, weights, count, lanes, dst + lane, 1, size)


cdef inline void _filter_lanes(const vec* src, const void* weights, Py_ssize_t count,
                               Py_ssize_t lanes, vec* dst, int together, int size) noexcept nogil:
    """A few lanes of one pixel, which share each weight's load."""
    cdef vec[4] sums
    cdef Py_ssize_t k = 1
    cdef int i
    for i in range(together):
        sums[i] = times(load(src + i), weights, 0, size)
    while together == 1 and k + 4 <= count:  # one lane's tap is too little work for a loop
        for i in range(4):
            sums[0] = plus_times(sums[0], load(src + (k + i) * lanes), weights, k + i, size)
        k += 4
    while k < count:
        for i in range(together):
            sums[i] = plus_times(sums[i], load(src + k * lanes + i), weights, k, size)
        k += 1
    for i in range(together):
        store(dst + i, sums[i])


cdef void _turn_back(const vec* results, Py_ssize_t count, char* rows, Py_ssize_t pitch,
                     Route route) noexcept nogil:
    """Round `count` results, at least a block's worth, to the route's type, and make them rows."""
    if route == SHORT_U8:
        _turn_back_as(results, count, rows, pitch, SHORT_U8)
    elif route == LONG_U8:
        _turn_back_as(results, count, rows, pitch, LONG_U8)
    elif route == FLOAT_U16:
        _turn_back_as(results, count, rows, pitch, FLOAT_U16)
    elif route == FLOAT:
        _turn_back_as(results, count, rows, pitch, FLOAT)
    else:
        _turn_back_as(results, count, rows, pitch, DOUBLE)


cdef inline void _turn_back_as(const vec* results, Py_ssize_t count, char* rows, Py_ssize_t pitch,
                               Route route) noexcept nogil:
    cdef vec[8] v
    cdef int i, side = BLOCK_BYTES // sum_bytes(route), size = bytes_of(row_sample(route))
    cdef int samples = BLOCK_BYTES // size
    cdef Py_ssize_t block, x
    for block in range(ceil_div(count, samples)):
        x = min(block * samples, count - samples)
        for i in range(side):
            v[i] = _narrowed(results + x + i * (samples // side), route)
        # Lanes are numbered (sample, row), and must become (row, sample).
        riffle(v, side, size, 4 if size == 1 else 3 if size == 2 else 2 if size == 4 else 1)
        for i in range(side):
            store_blocks(rows + i * pitch + x * size, side * pitch, v[i])
        # Four blocks fill a line of every row; each asks for a quarter of the next tile's lines.
        for i in range(side * VEC_BLOCKS // 4):
            prefetch(rows + (block % 4 + 4 * i) * pitch + (x + count) * size)


cdef inline vec _narrowed(const vec* results, Route route) noexcept nogil:
    """As many results as fill one vector once they have the route's type, block by block."""
    if route == SHORT_U8:
        return bytes_from_q6(load(results), load(results + 1))
    if route == LONG_U8:
        return narrow_i16_to_u8(
            narrow_i32_to_i16(round_unsigned(load(results)), round_unsigned(load(results + 1))),
            narrow_i32_to_i16(round_unsigned(load(results + 2)), round_unsigned(load(results + 3))))
    if route == FLOAT_U16:
        return narrow_i32_to_u16(round_unsigned(load(results)), round_unsigned(load(results + 1)))
    return load(results)
