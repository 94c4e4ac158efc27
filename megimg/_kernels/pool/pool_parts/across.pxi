# From lines to output rows.

cdef void _reduce_densely(const Job* job, const char* lines, Py_ssize_t rows, char* dst,
                          Py_ssize_t stride) noexcept nogil:
    if job.work == F32 and job.adds:
        _reduce_densely_as(job, lines, rows, dst, stride, F32, True)
    elif job.work == F64 and job.adds:
        _reduce_densely_as(job, lines, rows, dst, stride, F64, True)
    elif job.work == F32:
        _reduce_densely_as(job, lines, rows, dst, stride, F32, False)
    elif job.work == U8:
        _reduce_densely_as(job, lines, rows, dst, stride, U8, False)
    elif job.work == I8:
        _reduce_densely_as(job, lines, rows, dst, stride, I8, False)
    elif job.work == U16:
        _reduce_densely_as(job, lines, rows, dst, stride, U16, False)
    elif job.work == I16:
        _reduce_densely_as(job, lines, rows, dst, stride, I16, False)
    else:
        _reduce_densely_as(job, lines, rows, dst, stride, F64, False)


cdef inline void _reduce_densely_as(const Job* job, const char* lines, Py_ssize_t rows, char* dst,
                                    Py_ssize_t stride, Sample work, bint adds) noexcept nogil:
    """For a stride of 2, the window is still reduced at every position, and every other is kept."""
    cdef Py_ssize_t size = job.pixel_bytes, row_bytes = job.dst.width * size, pitch = job.line_pitch
    cdef Py_ssize_t last = max(row_bytes - VEC_BYTES, 0), x
    cdef Runs runs = Runs(NULL, size, job.across.size, 0, NULL, NULL, 0)
    cdef bint halves = job.across.stride == 2
    cdef double divisor = job.divisor
    cdef vec[2] totals
    for _ in range(rows):
        x = 0
        while True:
            if halves:
                runs.src = lines + 2 * x
                _reduce_at(runs, 0, 2, work, work, adds, totals)
                totals[0] = _evens(totals[0], totals[1], max(size, bytes_of(work)))
            else:
                runs.src = lines + x
                _reduce_at(runs, 0, 1, work, work, adds, totals)
            if adds and divisor:
                totals[0] = _divided(totals[0], divisor, work)
            prefetch_far(dst + x + AHEAD // 4)
            if row_bytes < VEC_BYTES:
                store_first(dst, row_bytes, totals[0])
            else:
                store(dst + x, totals[0])
            if x == last:
                break
            x = min(x + VEC_BYTES, last)
        lines, dst = lines + pitch, dst + stride


cdef inline vec _evens(vec a, vec b, Py_ssize_t size) noexcept nogil:
    """Every other pixel, of 1, 2, 4 or 8 bytes."""
    if size > 2:
        return unzip(a, b, 4, False) if size == 4 else unzip(a, b, 8, False)
    cdef vec low = splat_i32(0x00ff00ff if size == 1 else 0xffff)
    a, b = bit_and(a, low), bit_and(b, low)
    return narrowed_in_order(narrow_i16_to_u8(a, b) if size == 1 else narrow_i32_to_u16(a, b))


cdef char* _reduce_across(const Job* job, const char* line, char* results,
                          char* scratch) noexcept nogil:
    """Returns where the results are: in `results`, or in scratch.

    Up to a vector after them is spoilt, unless a pixel is a whole number of vectors.
    """
    cdef const Axis* axis = &job.across
    cdef Py_ssize_t size = job.pixel_bytes, positions = (job.dst.width - 1) * axis.stride + 1
    cdef Runs runs = Runs(line, size, axis.size, positions * job.src.lanes, NULL,
                          scratch + job.dense, 0)
    # Narrow pixels would leave most of a vector idle. It is quicker to reduce the window at every
    # position, and keep those that are wanted.
    if axis.sliding:
        _slide_across(job, runs, scratch + job.spare)
    elif axis.regular and axis.stride * size <= VEC_BYTES and size != BLOCK_BYTES:
        _reduce(job, &runs, job.work)
    else:
        _reduce_each(job, runs.src + axis.padding * size, results)
        return results
    if axis.stride == 1:
        return runs.dst
    _keep_every(axis.stride, runs.dst, results, job.dst.width, size)
    return results


cdef void _slide_across(const Job* job, Runs window, char* spare) noexcept nogil:
    """Windows of 1, 4, 16 ... pixels are each made of four of the last. The digits of the wanted
    size in base four say how many of each to lay end to end."""
    cdef Py_ssize_t rest = window.count, width = 1, covered = 0, size = job.pixel_bytes
    cdef Runs quadrupling = Runs(window.src, size, 4, 0, NULL, spare, 0)
    while True:
        if rest % 4:
            window.src, window.stride = quadrupling.src + covered * size, width * size
            window.count = rest % 4
            _reduce(job, &window, job.work)
            window.seed, covered = window.dst, covered + window.count * width
        rest //= 4
        if not rest:
            return
        quadrupling.stride, width = width * size, 4 * width
        quadrupling.length = window.length + (job.across.size - width) * job.src.lanes
        _reduce(job, &quadrupling, job.work)
        quadrupling.src = spare


cdef void _reduce_each(const Job* job, const char* line, char* results) noexcept nogil:
    if job.work == F32 and job.adds:
        _reduce_each_as(job, line, results, F32, True)
    elif job.work == F64 and job.adds:
        _reduce_each_as(job, line, results, F64, True)
    elif job.work == F32:
        _reduce_each_as(job, line, results, F32, False)
    elif job.work == U8:
        _reduce_each_as(job, line, results, U8, False)
    elif job.work == I8:
        _reduce_each_as(job, line, results, I8, False)
    elif job.work == U16:
        _reduce_each_as(job, line, results, U16, False)
    elif job.work == I16:
        _reduce_each_as(job, line, results, I16, False)
    else:
        _reduce_each_as(job, line, results, F64, False)


cdef inline void _reduce_each_as(const Job* job, const char* line, char* results, Sample work,
                                 bint adds) noexcept nogil:
    """Pixel by pixel. A pixel's last vector spills into the next one, which is written after it."""
    cdef Py_ssize_t size = job.pixel_bytes, vectors = ceil_div(size, VEC_BYTES), x, i
    cdef Py_ssize_t lanes = VEC_BYTES // bytes_of(work)
    cdef const Window* windows = job.across.windows
    cdef Runs runs = Runs(NULL, size, 0, 0, NULL, NULL, 0)
    cdef vec[4] totals
    cdef int part
    if size == BLOCK_BYTES and job.across.regular and job.across.stride <= 4:
        _reduce_blocks(job, line - job.across.padding * size, results, work, adds)
        return
    for x in range(job.dst.width):
        runs.src, runs.count = line + windows[x].start * size, windows[x].end - windows[x].start
        if not runs.count:
            _fill_neutral(job, results, size)
        i = 0 if runs.count else vectors
        while i + 4 <= vectors:
            _reduce_at(runs, i * lanes, 4, work, work, adds, totals)
            for part in range(4):
                store(results + (i + part) * VEC_BYTES, totals[part])
            i += 4
        while i < vectors:
            _reduce_at(runs, i * lanes, 1, work, work, adds, totals)
            store(results + i * VEC_BYTES, totals[0])
            i += 1
        results += size


cdef inline void _reduce_blocks(const Job* job, const char* padded, char* results, Sample work,
                                bint adds) noexcept nogil:
    """Pixels of one block each, such as four floats: a vector holds several windows."""
    cdef Py_ssize_t gap = job.across.stride * BLOCK_BYTES, count = job.across.size, i, k
    cdef vec total
    for i in range(ceil_div(job.dst.width, VEC_BLOCKS)):
        total = load_blocks(padded, gap)
        for k in range(1, count):
            total = _combine(total, load_blocks(padded + k * BLOCK_BYTES, gap), work, adds)
        store(results + i * VEC_BYTES, total)
        padded += VEC_BLOCKS * gap


cdef inline void _keep_every(Py_ssize_t stride, const char* src, char* dst, Py_ssize_t count,
                             Py_ssize_t size) noexcept nogil:
    """Copy `count` pixels that lie `stride` pixels apart, and spoil up to a vector after them."""
    if size <= 4:
        _copy_spaced(src, stride * size, dst, size, count, 4)
    elif size <= 16:
        _copy_spaced(src, stride * size, dst, size, count, 16)
    else:
        _copy_spaced(src, stride * size, dst, size, count, size)


cdef inline void _copy_spaced(const char* src, Py_ssize_t gap, char* dst, Py_ssize_t size,
                              Py_ssize_t count, Py_ssize_t unit) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(0, count - 3, 4):
        for j in range(4):
            memcpy(dst + (i + j) * size, src + (i + j) * gap, unit)
    for i in range(count & ~3, count):
        memcpy(dst + i * size, src + i * gap, unit)
