# Small windows, straight from the source to the destination.
# Each column of a window is reduced down before the columns are combined, as by way of a line.

cdef enum:
    SMALL = 4  # a window's longest side


cdef void _pool_directly(const Job* job, const char* src, Py_ssize_t top, Py_ssize_t bottom,
                         char* dst) noexcept nogil:
    if job.work == F32 and job.adds:
        _pool_directly_as(job, src, top, bottom, dst, F32, True)
    elif job.work == F64 and job.adds:
        _pool_directly_as(job, src, top, bottom, dst, F64, True)
    elif job.work == F32:
        _pool_directly_as(job, src, top, bottom, dst, F32, False)
    elif job.work == U8:
        _pool_directly_as(job, src, top, bottom, dst, U8, False)
    elif job.work == I8:
        _pool_directly_as(job, src, top, bottom, dst, I8, False)
    elif job.work == U16:
        _pool_directly_as(job, src, top, bottom, dst, U16, False)
    elif job.work == I16:
        _pool_directly_as(job, src, top, bottom, dst, I16, False)
    else:
        _pool_directly_as(job, src, top, bottom, dst, F64, False)


cdef inline void _pool_directly_as(const Job* job, const char* src, Py_ssize_t top,
                                   Py_ssize_t bottom, char* dst, Sample work,
                                   bint adds) noexcept nogil:
    if TABLE_BYTES == 64 and job.method == NARROW:
        _pool_narrow(job, src, top, bottom, dst, work, adds)
    else:
        _pool_wide(job, src, top, bottom, dst, work, adds)


cdef void _plan_narrow(Job* job) noexcept:
    cdef Py_ssize_t size = job.pixel_bytes, stride = job.across.stride, x, i
    job.step = min(VEC_BYTES // size, (2 * VEC_BYTES // size - job.across.size) // stride + 1)
    memset(job.starts, 0, sizeof(job.starts))
    for x in range(job.step):
        for i in range(size):
            job.starts[x * size + i] = x * stride * size + i


# Output rows whose windows are alike: `count` of them, each `rows` high.
cdef struct Block:
    const char* src
    char* dst
    Py_ssize_t count, rows


cdef inline void _pool_narrow(const Job* job, const char* src, Py_ssize_t y, Py_ssize_t bottom,
                              char* dst, Sample work, bint adds) noexcept nogil:
    cdef Py_ssize_t columns = job.across.size
    cdef Window window
    cdef Block block
    while y < bottom:
        window = job.down.windows[y]
        block = Block(src + window.start * job.src.row_stride, dst + y * job.dst.row_stride,
                      _alike(job, y, min(y + job.lines, bottom)), window.end - window.start)
        if job.down.stride == 2 and block.rows == columns == 2:
            _pool_block(job, block, 2, 2, 2, work, adds)
        elif job.down.stride == 2 and block.rows == columns == 3:
            _pool_block(job, block, 3, 3, 2, work, adds)
        else:
            _pool_block(job, block, block.rows, columns, job.down.stride, work, adds)
        y += block.count


cdef inline void _pool_block(const Job* job, Block block, Py_ssize_t rows, Py_ssize_t columns,
                             Py_ssize_t stride, Sample work, bint adds) noexcept nogil:
    """Two vectors' worth of columns are reduced down, and look-ups pick each window's from them."""
    cdef Py_ssize_t size = job.pixel_bytes, ahead = job.ahead, done = 0, room
    cdef Py_ssize_t src_bytes = job.src.width * size, dst_bytes = job.dst.width * size
    cdef Py_ssize_t src_stride = job.src.row_stride, dst_stride = job.dst.row_stride
    cdef Py_ssize_t x = -job.across.padding * size, step = job.step * size
    cdef vec neutral = _neutral(job), total
    cdef vec[SMALL] orders
    cdef vec[2] pair
    cdef Span[2] spans
    cdef double divisor = job.divisor
    cdef const char* src
    cdef char* dst
    cdef int k, part
    for k in range(SMALL):
        orders[k] = add_i32(load(job.starts), splat_i32(<int32_t>(k * size * 0x01010101)))
    while done < dst_bytes:
        src, dst, room = block.src + x, block.dst + done, min(dst_bytes - done, step)
        for part in range(2):
            spans[part] = span_of(-x - part * VEC_BYTES, src_bytes - x - part * VEC_BYTES)
        for _ in range(block.count):
            for k in range(SMALL):
                if k and k >= rows:
                    break
                for part in range(2):
                    if k < stride:
                        prefetch_far(src + k * src_stride + part * VEC_BYTES + ahead)
                    total = load_span(src + k * src_stride + part * VEC_BYTES, spans[part], neutral)
                    pair[part] = _combine(pair[part], total, work, adds) if k else total
            total = lookup_pair(pair[0], pair[1], orders[0])
            for k in range(1, SMALL):
                if k >= columns:
                    break
                total = _combine(total, lookup_pair(pair[0], pair[1], orders[k]), work, adds)
            prefetch_far(dst + AHEAD // 4)
            store_first(dst, room, _divided(total, divisor, work) if adds and divisor else total)
            src, dst = src + stride * src_stride, dst + dst_stride
        x, done = x + step * job.across.stride, done + step


cdef inline void _pool_wide(const Job* job, const char* src, Py_ssize_t top, Py_ssize_t bottom,
                            char* dst, Sample work, bint adds) noexcept nogil:
    """For pixels that fill a vector or more."""
    cdef Py_ssize_t size = job.pixel_bytes, width = job.dst.width, x, y, done
    cdef const Window* windows = job.across.windows
    cdef Runs column = Runs(NULL, job.src.row_stride, 0, 0, NULL, NULL, job.ahead)
    cdef double divisor = job.divisor
    cdef const char* first
    cdef char* pixel
    for y in range(top, bottom):
        first = src + job.down.windows[y].start * column.stride
        column.count = job.down.windows[y].end - job.down.windows[y].start
        pixel = dst + y * job.dst.row_stride
        for x in range(width):
            done = 0
            while done + 4 * VEC_BYTES <= size:
                column.src = first + done
                _pool_window(column, windows[x], size, 4, work, adds, divisor, pixel + done)
                done += 4 * VEC_BYTES
            while done < size:
                done = min(done, size - VEC_BYTES)
                column.src = first + done
                _pool_window(column, windows[x], size, 1, work, adds, divisor, pixel + done)
                done += VEC_BYTES
            pixel += size


cdef inline void _pool_window(Runs column, Window across, Py_ssize_t size, int parts, Sample work,
                              bint adds, double divisor, char* dst) noexcept nogil:
    cdef vec[4] totals, more
    cdef int part
    column.src += across.start * size
    _reduce_at(column, 0, parts, work, work, adds, totals)
    for _ in range(across.end - across.start - 1):
        column.src += size
        _reduce_at(column, 0, parts, work, work, adds, more)
        for part in range(parts):
            totals[part] = _combine(totals[part], more[part], work, adds)
    _prefetch_lines(dst, AHEAD // 4, parts * VEC_BYTES)
    for part in range(parts):
        store(dst + part * VEC_BYTES,
              _divided(totals[part], divisor, work) if adds and divisor else totals[part])
