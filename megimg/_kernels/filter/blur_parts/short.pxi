# Short kernels of one length. A column of vectors is filtered across and down in one go, with the
# rows of its window in registers. After a block of rows they are put by, for the next block.

cdef enum:
    SHORT = 4  # the longest radius
    BLOCK = 2 * SHORT  # rows, at the most


cdef struct Block:
    const char* src
    char* dst
    Py_ssize_t src_stride, dst_stride, rows
    char* windows


cdef int _blur_short(Job* job, int threads) except -1:
    cdef Py_ssize_t kept = 2 * job.reach * _halves(job.size)
    cdef Py_ssize_t tasks = _split(job, CACHED_BYTES // (kept * job.size), 2 * job.reach, threads)
    cdef Scratch used = scratch_of(0)
    job.pitch = round_up(job.panel * job.src.lanes * job.size, 64) | 64
    job.lines = _reserve_lines(job, &used, BLOCK)
    job.ring = reserve(&used, kept * job.pitch)
    job.results = reserve(&used, BLOCK * job.pitch)
    return run_tasks(_short_task, job, tasks, used, threads)


cdef void _short_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Panel panel = _panel_of(job, task, scratch)
    if job.size == 1:
        _short_band(job, &panel, <uint8_t*>(scratch + job.lines))
    else:
        _clear_ends(job, &panel, scratch + job.lines, BLOCK)
        memset(scratch + job.ring, 0, 2 * job.reach * job.pitch)
        _short_band(job, &panel, <float*>(scratch + job.lines))


cdef inline void _short_band(const Job* job, const Panel* panel, sample* lines) noexcept nogil:
    cdef Py_ssize_t samples = VEC_BYTES // sizeof(sample), radius = job.reach, rows, i, direct
    cdef Py_ssize_t y = panel.top - 2 * radius  # the first block only fills the windows
    cdef Py_ssize_t whole = panel.count // samples
    # Rows a multiple of 4096 bytes apart all compete for one of the cache's sets.
    cdef Py_ssize_t most = BLOCK if job.src.row_stride % 4096 else min(2 * radius + 1, BLOCK)
    cdef Steps inside = _steps_of(job, panel, samples), steps
    cdef const char* sources[BLOCK]
    cdef Block block
    block.windows = panel.scratch + job.ring
    while y < panel.bottom:
        rows = block.rows = 2 * radius if y < panel.top else min(panel.bottom - y, most)
        steps = inside
        if y + radius < 0 or y + radius + rows > job.src.height:
            steps.low = steps.high = whole
        for i in range(rows):
            sources[i] = _source_row(job, panel, y + radius + i)
        _fill_for_steps(job, panel, steps, samples, sources, rows, lines)

        direct = 0
        block.dst, block.dst_stride = panel.scratch + job.results, job.pitch
        if y >= panel.top and _in_place(&job.dst, sizeof(sample)):
            direct = whole * samples
            block.dst = panel.dst + y * job.dst.row_stride + panel.left * job.dst.pixel_stride
            block.dst_stride = job.dst.row_stride
        block.src, block.src_stride = <const char*>lines, job.line_pitch
        _filter_block(job, &block, 0, steps.low)
        if steps.low < steps.high:
            block.src = sources[0] + panel.left * job.src.pixel_stride
            block.src_stride = job.src.row_stride
            _filter_block(job, &block, steps.low, steps.high)
            block.src, block.src_stride = <const char*>lines, job.line_pitch
        _filter_block(job, &block, steps.high, whole)
        block.dst, block.dst_stride = panel.scratch + job.results, job.pitch
        _filter_block(job, &block, whole, steps.count)
        if y >= panel.top:
            _write_rest(job, panel, y, y + rows, direct)
        y += rows


cdef void _filter_block(const Job* job, const Block* block, Py_ssize_t first,
                        Py_ssize_t end) noexcept nogil:
    if job.size == 1:
        _filter_block_of(job, block[0], first, end, 1)
    else:
        _filter_block_of(job, block[0], first, end, 4)


cdef inline void _filter_block_of(const Job* job, Block block, Py_ssize_t first, Py_ssize_t end,
                                  int size) noexcept nogil:
    if job.reach == 1:
        _filter_columns(job, block, first, end, 1, size)
    elif job.reach == 2:
        _filter_columns(job, block, first, end, 2, size)
    elif job.reach == 3:
        _filter_columns(job, block, first, end, 3, size)
    else:
        _filter_columns(job, block, first, end, 4, size)


cdef inline void _filter_columns(const Job* job, Block block, Py_ssize_t first, Py_ssize_t end,
                                 int radius, int size) noexcept nogil:
    cdef int32_t[SHORT + 1] across, down  # copies, which no store can change
    cdef vec[2 * SHORT + 1][2] window
    cdef vec[2] sums
    cdef Py_ssize_t stride = job.src.lanes * size, x
    cdef int k, half, halves = _halves(size)
    cdef const char* src
    cdef char* dst
    cdef char* kept
    for k in range(radius + 1):
        memcpy(across + k, <const char*>job.across.weights + 4 * k, 4)
        memcpy(down + k, <const char*>job.down.weights + 4 * k, 4)
    for x in range(first, end):
        kept, dst = block.windows + x * 2 * radius * halves * VEC_BYTES, block.dst + x * VEC_BYTES
        for k in range(2 * radius):
            for half in range(halves):
                window[k][half] = load(kept + (k * halves + half) * VEC_BYTES)
        src = block.src + x * VEC_BYTES
        for _ in range(block.rows):
            if VEC_BYTES == 64 or x * VEC_BYTES % 64 == 0:  # the next columns, and the next block
                prefetch(src + 192)
                prefetch(dst + 192)
                prefetch_far(src + block.rows * block.src_stride)
                prefetch_far(dst + block.rows * block.dst_stride)
            _sum_across(src, stride, Kernel(radius, &across[0]), 1, size, window[2 * radius])
            for half in range(halves):
                sums[half] = _times(window[radius][half], _weight(down, 0, size), size)
                for k in range(1, radius + 1):
                    sums[half] = _plus_pair(sums[half], window[radius - k][half],
                                            window[radius + k][half], _weight(down, k, size), size)
                for k in range(2 * radius):
                    window[k][half] = window[k + 1][half]
            store(dst, _bytes_from_q7(sums[0], sums[1]) if size == 1 else sums[0])
            src, dst = src + block.src_stride, dst + block.dst_stride
        for k in range(2 * radius):
            for half in range(halves):
                store(kept + (k * halves + half) * VEC_BYTES, window[k][half])
