# Kernels of any length: each row is filtered across into a ring, and that is filtered down.

cdef enum:
    TOGETHER = 4  # output rows, which share their loads


cdef int _blur_by_ring(Job* job, int threads) except -1:
    cdef Py_ssize_t listed = 2 * job.down.radius + TOGETHER, halves = _halves(job.size)
    job.slots = min(listed, job.src.height)
    cdef Py_ssize_t samples = max(CACHED_BYTES // job.slots, 512) // (halves * job.size)
    cdef Py_ssize_t tasks = _split(job, samples, 2 * job.down.radius, threads)
    cdef Scratch used = scratch_of(0)
    # An odd number of cache lines spreads the rows over all sets.
    job.pitch = round_up(job.panel * job.src.lanes * job.size, STEP) * halves | 64
    job.lines = _reserve_lines(job, &used, 1)
    job.ring = reserve(&used, job.slots * job.pitch)
    job.constant = reserve(&used, job.pitch)
    job.results = reserve(&used, TOGETHER * job.pitch)
    job.pointers = reserve(&used, 2 * listed * sizeof(char*))
    return run_tasks(_ring_task, job, tasks, used, threads)


cdef void _ring_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Panel panel = _panel_of(job, task, scratch)
    _clear_ends(job, &panel, scratch + job.lines, 1)
    if job.size == 1:
        _ring_band(job, &panel, <uint8_t*>(scratch + job.lines))
    elif job.size == 4:
        _ring_band(job, &panel, <float*>(scratch + job.lines))
    else:
        _ring_band(job, &panel, <double*>(scratch + job.lines))


cdef void _ring_band(const Job* job, const Panel* panel, sample* line) noexcept nogil:
    cdef Py_ssize_t radius = job.down.radius, height = job.src.height, top = panel.top
    cdef Py_ssize_t listed = 2 * radius + TOGETHER, y, source, place = 0
    cdef Steps steps = _steps_of(job, panel, STEP // sizeof(sample))
    cdef bint whole = job.slots == height
    cdef char* ring = panel.scratch + job.ring
    cdef char* row
    # The window's rows, listed twice over so that it never wraps round.
    cdef const char** rows = <const char**>(panel.scratch + job.pointers)

    if border_index(-1, height, job.border) < 0:
        _filter_row(job, panel, Steps(0, 0, steps.count), NULL, line, panel.scratch + job.constant)
    for y in range(height if whole else 0):
        _filter_row(job, panel, steps, _source_row(job, panel, y), line, ring + y * job.pitch)
    for y in range(top - radius, top + round_up(panel.bottom - top, TOGETHER) + radius):
        source = border_index(y, height, job.border)
        row = ring + (source if whole else place) * job.pitch
        if source < 0:
            row = panel.scratch + job.constant
        elif not whole:
            _filter_row(job, panel, steps, panel.src + source * job.src.row_stride, line, row)
        rows[place] = rows[place + listed] = row
        place = place + 1 if place + 1 < listed else 0
        if y - radius + 1 == top + TOGETHER:
            _filter_down(job, panel, rows + place + radius, top, sizeof(sample))
            top += TOGETHER


cdef void _filter_row(const Job* job, const Panel* panel, Steps steps, const char* row,
                      sample* line, char* dst) noexcept nogil:
    cdef Py_ssize_t step, stride = job.src.lanes * sizeof(sample), first = panel.left * stride
    cdef int part, vectors = PARTS * _halves(sizeof(sample))
    cdef Kernel kernel = job.across
    cdef vec[2 * PARTS] sums
    cdef const char* src
    _fill_for_steps(job, panel, steps, STEP // sizeof(sample), &row, 1, line)
    for step in range(steps.count):
        src = row + first if steps.low <= step < steps.high else <const char*>line
        _sum_across(src + step * STEP, stride, kernel, PARTS, sizeof(sample), sums)
        for part in range(vectors):
            store(dst + (step * vectors + part) * VEC_BYTES, sums[part])


cdef inline void _filter_down(const Job* job, const Panel* panel, const char** centres,
                              Py_ssize_t top, int size) noexcept nogil:
    """Write TOGETHER rows, and meanwhile fetch those that are read and written next."""
    cdef Py_ssize_t samples = VEC_BYTES // size, direct = 0, i, y
    cdef Py_ssize_t src_stride = job.src.row_stride, stride = job.dst.row_stride
    cdef Py_ssize_t src_step = samples * job.src.sample_bytes
    cdef char* dst = panel.dst + top * stride + panel.left * job.dst.pixel_stride
    cdef const char* upcoming = (panel.src + (top + TOGETHER + job.down.radius) * src_stride
                                 + (panel.left + job.reach * (job.panels > 1))
                                 * job.src.pixel_stride)
    cdef Kernel kernel = job.down
    cdef vec[2 * TOGETHER] sums
    # Whole vectors that need no converting go straight to the destination.
    if _in_place(&job.dst, size) and top + TOGETHER <= panel.bottom:
        direct = panel.count // samples
    for i in range(ceil_div(panel.count, samples)):
        if i == direct:
            dst, stride = panel.scratch + job.results + i * VEC_BYTES, job.pitch
        if i * VEC_BYTES % 64 == 0:
            for y in range(TOGETHER):
                prefetch_far(upcoming + y * src_stride)
                prefetch_far(dst + (y + TOGETHER) * stride)
        if size > 1:
            _sum_down(centres, i * VEC_BYTES, kernel, 1, size, sums)
        elif VEC_BYTES == 32:  # too few registers for both halves
            _sum_down(centres, 2 * i * VEC_BYTES, kernel, 1, size, sums)
            _sum_down(centres, (2 * i + 1) * VEC_BYTES, kernel, 1, size, sums + TOGETHER)
        else:
            _sum_down(centres, 2 * i * VEC_BYTES, kernel, 2, size, sums)
        for y in range(TOGETHER):
            store(dst + y * stride,
                  _bytes_from_q7(sums[y], sums[TOGETHER + y]) if size == 1 else sums[y])
        upcoming, dst = upcoming + src_step, dst + VEC_BYTES
    _write_rest(job, panel, top, min(top + TOGETHER, panel.bottom), direct * samples)


cdef inline void _sum_down(const char** centres, Py_ssize_t offset, Kernel kernel, int parts,
                           int size, vec* sums) noexcept nogil:
    """`parts` columns of TOGETHER vectors. Each further pair of taps costs a column two loads."""
    cdef vec[2][TOGETHER] above, below  # row y is at y % TOGETHER, until no sum needs it
    cdef vec weight = _weight(kernel.weights, 0, size)
    cdef Py_ssize_t k = 0
    cdef int part, y, turn
    for part in range(parts):
        for y in range(TOGETHER):
            above[part][y] = load_once(centres[y] + offset + part * VEC_BYTES)
            below[part][y] = above[part][y]
            sums[part * TOGETHER + y] = _times(above[part][y], weight, size)
    while True:
        for turn in range(TOGETHER):
            if k == kernel.radius:
                return
            k += 1
            weight = _weight(kernel.weights, k, size)
            for part in range(parts):
                above[part][TOGETHER - 1 - turn] = load_once(
                    centres[-k] + offset + part * VEC_BYTES)
                below[part][turn] = load_once(centres[TOGETHER - 1 + k] + offset + part * VEC_BYTES)
                for y in range(TOGETHER):
                    sums[part * TOGETHER + y] = _plus_pair(
                        sums[part * TOGETHER + y], above[part][(y - 1 - turn) & (TOGETHER - 1)],
                        below[part][(y + 1 + turn) & (TOGETHER - 1)], weight, size)
