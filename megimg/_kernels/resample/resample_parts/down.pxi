# The first half of a tile: source rows are filtered down, and turned into columns.

# Filtering down one chunk of one output row.
cdef struct Pass:
    const char* src
    Py_ssize_t stride
    const void* weights
    float unit  # of LONG_U8's weights
    char* dst
    Py_ssize_t last  # the sample at which the last step starts; it overlaps the one before
    # Hardware prefetchers lose track of so many short rows, so each row after the first `seen`
    # asks for the bytes that lie `ahead` of its own.
    Py_ssize_t seen, ahead


cdef Py_ssize_t _make_columns(const Job* job, const Strip* strip, Py_ssize_t start,
                              Py_ssize_t needed, vec* columns) noexcept nogil:
    """Make a chunk of columns from sample `start` towards `needed`; returns where it ends.

    It may write up to a step before `columns`, and up to a step beyond `needed`.
    """
    cdef Py_ssize_t step = step_samples(job.route)
    cdef Py_ssize_t past = (<size_t>strip.src // job.src.sample_bytes + start) % (
        VEC_BYTES // job.src.sample_bytes)
    if job.in_place and job.src.row_stride % VEC_BYTES == 0 and past <= start:
        start, columns = start - past, columns - past  # so that no load straddles cache lines
    cdef Py_ssize_t end = min(start + min(round_up(needed - start, step), job.chunk), job.length)
    if job.picks:
        end = needed
    elif job.in_place and end - start < step:  # a whole step must lie inside the row
        columns -= step - (end - start)
        start = end - step

    if job.route == SHORT_U8:
        _make_chunk(job, strip, start, end - start, columns, SHORT_U8)
    elif job.route == LONG_U8:
        _make_chunk(job, strip, start, end - start, columns, LONG_U8)
    elif job.route == FLOAT_U16:
        _make_chunk(job, strip, start, end - start, columns, FLOAT_U16)
    elif job.route == FLOAT:
        _make_chunk(job, strip, start, end - start, columns, FLOAT)
    else:
        _make_chunk(job, strip, start, end - start, columns, DOUBLE)
    return end


cdef inline void _make_chunk(const Job* job, const Strip* strip, Py_ssize_t start,
                             Py_ssize_t count, vec* columns, Route route) noexcept nogil:
    cdef const Window* windows = job.down.windows + strip.top
    cdef Py_ssize_t row_bytes = bytes_of(row_sample(route))
    cdef Py_ssize_t y = 0, top, cell, reached = 0
    cdef const char* origin = strip.scratch + job.copies  # the chunk, in the first source row
    cdef Twins twins
    cdef Pass down
    down.last = max(count - step_samples(route), 0)
    down.unit = 1.0 / (1 << job.down.shift)
    down.stride, down.ahead = job.copies_pitch, 0
    if job.in_place:
        down.stride, down.ahead = job.src.row_stride, count * row_bytes
        origin = strip.src + windows[0].first * down.stride + start * row_bytes
        if start + count == job.length:  # next comes the strip below
            top = windows[strip.height - 1].first - windows[0].first + job.down.advance
            down.ahead = top * down.stride - start * row_bytes
    elif not job.by_window:
        _copy_rows(job, strip, windows, strip.height, start, count)

    while y < strip.height:
        top = windows[y].first + windows[y].skip - windows[0].first
        if job.picks:
            _pick_rows(job, strip, y, start, count)
            down.src, down.seen = origin, windows[y].count
        elif job.by_window:
            _copy_rows(job, strip, windows + y, 1, start, count)
            down.src, down.seen = origin + windows[y].skip * down.stride, windows[y].count
        else:
            down.src, down.seen = origin + top * down.stride, max(reached - top, 0)
        reached = top + windows[y].count
        down.dst = strip.scratch + job.rows + y * job.rows_pitch
        cell = (strip.top + y) * job.down.pitch + windows[y].skip
        down.weights = (job.down.fixed + cell if route == LONG_U8
                        else weights_at(&job.down, cell, sum_bytes(route)))
        if (route != DOUBLE and not job.by_window and y + 1 < strip.height
                and _make_twins(job, strip.top + y, &twins, route)):
            _twins_down(down, twins, route)
            y, reached = y + 1, reached + twins.tail
        elif windows[y].count == 2 and route not in (LONG_U8, DOUBLE):
            _filter_down(down, 2, route)
        elif windows[y].count == 4 and route not in (LONG_U8, DOUBLE):
            _filter_down(down, 4, route)
        else:
            _filter_down(down, windows[y].count, route)
        y += 1
    _turn(strip.scratch + job.rows, job.rows_pitch, down.last, columns, route)


cdef inline void _filter_down(Pass down, Py_ssize_t count, Route route) noexcept nogil:
    """Sum `count` rows in steps, and store the steps side by side."""
    cdef vec[8] sums
    cdef int part, line, step_bytes = step_samples(route) * bytes_of(row_sample(route))
    cdef Py_ssize_t row, x = 0, last = down.last * bytes_of(row_sample(route))
    while True:
        for row in range(down.seen, count):
            for line in range(0, step_bytes, 64):
                prefetch(down.src + x + row * down.stride + down.ahead + line)
        if route == LONG_U8:
            weigh_step_exactly(down.src + x, down.stride, <const int16_t*>down.weights, count,
                               down.unit, sums)
        else:
            weigh_step(down.src + x, down.stride, down.weights, count, route, sums)
        for part in range(step_vectors(route)):
            store(down.dst + part * VEC_BYTES, sums[part])
        if x == last:
            break
        down.dst += step_vectors(route) * VEC_BYTES
        x = min(x + step_bytes, last)


cdef inline void _turn(const char* rows, Py_ssize_t pitch, Py_ssize_t last, vec* columns,
                       Route route) noexcept nogil:
    """Turn the steps that _filter_down stored into a vector for each sample."""
    cdef vec[8] v
    cdef int size = sum_bytes(route), side = BLOCK_BYTES // size, step = step_samples(route)
    cdef int part, block, i
    cdef Py_ssize_t index
    cdef vec* dst
    for index in range(ceil_div(last, step) + 1):
        for part in range(step_vectors(route)):
            for block in range(VEC_BLOCKS):
                for i in range(side):
                    v[i] = load_blocks(rows + i * pitch, side * pitch)
                rows += BLOCK_BYTES
                transpose(v, size)
                dst = columns + min(index * step, last)
                if route <= LONG_U8:  # widening bytes left them in this order
                    dst += part // size * VEC_BYTES + part % size * side + block * 16
                else:
                    dst += (part * VEC_BLOCKS + block) * side
                for i in range(side):
                    store(dst + i, v[i])


cdef void _copy_rows(const Job* job, const Strip* strip, const Window* windows, Py_ssize_t outputs,
                     Py_ssize_t start, Py_ssize_t count) noexcept nogil:
    """Copy a chunk of each source row under the windows."""
    cdef Py_ssize_t y, row, copied = 0
    cdef char* copy
    for y in range(outputs):
        for row in range(max(copied, windows[y].first), windows[y].first + job.down.span):
            copy = strip.scratch + job.copies + (row - windows[0].first) * job.copies_pitch
            _clear_if_short(job, copy, count)
            _read_row(job, strip.src + row * job.src.row_stride, start, count, copy)
        copied = windows[y].first + job.down.span


cdef inline void _clear_if_short(const Job* job, char* copy, Py_ssize_t count) noexcept nogil:
    if count < step_samples(job.route):  # the rest of the step is summed too
        memset(copy, 0, step_samples(job.route) * bytes_of(row_sample(job.route)))


cdef void _pick_rows(const Job* job, const Strip* strip, Py_ssize_t y, Py_ssize_t start,
                     Py_ssize_t count) noexcept nogil:
    """Set the windows across end to end, for the source rows under the strip's row `y`."""
    cdef const Window* window = job.down.windows + strip.top + y
    cdef Py_ssize_t samples = job.across.span * job.src.lanes, row, i, k
    cdef Picking p
    p.picks, p.pixel_bytes = job.picks + start // samples, job.src.pixel_stride
    p.size = job.across.span * p.pixel_bytes

    # A copy of a fixed size is one load and one store, but must not read past the row.
    cdef Py_ssize_t unit = 8 if p.size <= 8 else 16 if p.size <= 16 else 32 if p.size <= 32 else 64
    cdef Py_ssize_t windows = count // samples, row_bytes = job.src.width * p.pixel_bytes
    p.count = windows if p.size <= unit else 0
    while p.count and p.picks[p.count - 1].first * p.pixel_bytes + unit > row_bytes:
        p.count -= 1
    p.count -= p.count % 2

    for row in range(0, window.count, 2):
        for i in range(2):  # an odd row out is paired with itself
            k = min(row + i, window.count - 1)
            p.src[i] = strip.src + (window.first + window.skip + k) * job.src.row_stride
            p.dst[i] = strip.scratch + job.copies + k * job.copies_pitch
            _clear_if_short(job, p.dst[i], count)
        if unit == 8:
            _pick(p, 8)
        elif unit == 16:
            _pick(p, 16)
        elif unit == 32:
            _pick(p, 32)
        else:
            _pick(p, 64)
        for i in range(p.count, windows):
            memcpy(p.dst[0] + i * p.size, p.src[0] + p.picks[i].first * p.pixel_bytes, p.size)
            memcpy(p.dst[1] + i * p.size, p.src[1] + p.picks[i].first * p.pixel_bytes, p.size)


cdef struct Picking:
    const char* src[2]
    char* dst[2]
    const Window* picks
    Py_ssize_t count, pixel_bytes, size


cdef inline void _pick(Picking p, int unit) noexcept nogil:
    cdef Py_ssize_t i, j, row, offset
    for i in range(0, p.count, 2):
        for j in range(2):
            offset = p.picks[i + j].first * p.pixel_bytes
            for row in range(2):
                memcpy(p.dst[row] + (i + j) * p.size, p.src[row] + offset, unit)
