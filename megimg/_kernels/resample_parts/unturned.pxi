# float32 pixels of three lanes or more fill a block by themselves, so short filters need no turn:
# a vector holds one pixel of VEC_BLOCKS rows. Such images are bound by memory, and a few long
# rows at a time stream a third faster than a strip's many short ones. The sums are the same.

cdef enum:
    SHORT_TILE = 192  # source samples: reading and summing alternate often enough to overlap
    LOOKAHEAD = 1024  # bytes


cdef bint _suits_unturned(const Job* job) noexcept:
    return (job.route == FLOAT and job.in_place and holds(&job.dst, F32) and job.src.lanes >= 3
            and job.across.span <= 4 and job.dst.height >= VEC_BLOCKS)


cdef int _run_unturned(Job* job, int threads) except -1:
    cdef Py_ssize_t lanes = job.src.lanes, advance = max(job.across.advance, 1)
    job.tile = max(SHORT_TILE // (advance * lanes), 4 * job.across.span)
    job.rows_pitch = round_up(
        ((job.tile * advance + job.across.span) * lanes + 2 * step_samples(FLOAT)) * 4, 128) + 64
    job.strips = max(job.dst.height // BAND, 1)  # the last takes the rows left over
    return run_tasks(_resample_band, job, job.src.batch * job.src.groups * job.strips,
                     scratch_of(VEC_BLOCKS * job.rows_pitch), threads)


cdef void _resample_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t band = task % job.strips, y = band * BAND, left, right, start
    cdef Py_ssize_t bottom = job.dst.height if band == job.strips - 1 else y + BAND
    cdef const char* src = plane_at(&job.src, task // job.strips)
    cdef char* dst = plane_at(&job.dst, task // job.strips)
    while y < bottom:
        y = min(y, bottom - VEC_BLOCKS)
        left = 0
        while left < job.dst.width:
            right = min(left + job.tile, job.dst.width)
            start = _rows_down(job, src, y, left, right, scratch)
            if job.src.lanes <= 4 and job.across.span == 2:
                _rows_across(job, scratch - start, left, right, dst + y * job.dst.row_stride, 1, 2)
            else:
                _rows_across(job, scratch - start, left, right, dst + y * job.dst.row_stride,
                             ceil_div(job.src.lanes, 4), 0)
            left = right
        y += VEC_BLOCKS


cdef inline Py_ssize_t _rows_down(const Job* job, const char* src, Py_ssize_t top, Py_ssize_t left,
                                  Py_ssize_t right, char* rows) noexcept nogil:
    """Filter down what the pixels from `left` to `right` read; returns its first byte's place."""
    cdef Py_ssize_t lanes = job.src.lanes, step = step_samples(FLOAT), y, x, line
    cdef Py_ssize_t end = (job.across.windows[right - 1].first + job.across.span) * lanes
    cdef Py_ssize_t start = min(job.across.windows[left].first * lanes, job.length - step)
    cdef Py_ssize_t stride = job.src.row_stride, last = job.length - step, count, k
    cdef const char* row
    cdef const float* weights
    cdef vec[4] sums
    cdef int part
    for y in range(top, top + VEC_BLOCKS):
        row = src + (job.down.windows[y].first + job.down.windows[y].skip) * stride
        weights = job.down.f32 + y * job.down.pitch + job.down.windows[y].skip
        count, x = job.down.windows[y].count, start
        while x < end:
            x = min(x, last)
            for k in range(max(count - 2, 0), count):
                for line in range(0, 4 * step, 64):
                    prefetch(row + k * stride + 4 * x + line + LOOKAHEAD)
            weigh_step(row + 4 * x, stride, weights, count, FLOAT, sums)
            for part in range(4):
                store(rows + 4 * (x - start) + part * VEC_BYTES, sums[part])
            x += step
        rows += job.rows_pitch
    return 4 * start


cdef inline void _rows_across(const Job* job, const char* rows, Py_ssize_t left, Py_ssize_t right,
                              char* dst, Py_ssize_t blocks, int unrolled) noexcept nogil:
    """A pixel's last block may spill into the next pixel, which is written after it."""
    cdef Py_ssize_t size = job.dst.pixel_stride, pitch = job.rows_pitch, stride = job.dst.row_stride
    cdef Py_ssize_t x, block, row, last = job.dst.width - 1, weights_pitch = job.across.pitch
    cdef const Window* windows = job.across.windows
    cdef const float* weights = job.across.f32
    cdef char[VEC_BYTES] spare
    cdef Window window
    cdef const char* src
    cdef vec total
    for x in range(left, right):
        window = windows[x]
        for block in range(blocks):
            src = rows + window.first * size + block * BLOCK_BYTES
            if unrolled and window.count == unrolled:
                total = _sum_blocks(src, pitch, size, weights + x * weights_pitch, unrolled)
            else:
                total = _sum_blocks(src + window.skip * size, pitch, size,
                                    weights + x * weights_pitch + window.skip, window.count)
            if x < last or block < blocks - 1:
                store_blocks(dst + x * size + block * BLOCK_BYTES, stride, total)
            else:
                store(spare, total)
                for row in range(VEC_BLOCKS):
                    memcpy(dst + row * stride + x * size + block * BLOCK_BYTES,
                           spare + row * BLOCK_BYTES, size - block * BLOCK_BYTES)


cdef inline vec _sum_blocks(const char* src, Py_ssize_t pitch, Py_ssize_t step,
                            const float* weights, Py_ssize_t count) noexcept nogil:
    cdef vec total = times(load_blocks(src, pitch), weights, 0, 4)
    cdef Py_ssize_t k
    for k in range(1, count):
        total = plus_times(total, load_blocks(src + k * step, pitch), weights, k, 4)
    return total
