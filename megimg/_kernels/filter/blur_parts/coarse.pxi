# Wide kernels on uint8, as _ops/coarse_blur.py plans them. Source rows are merged into one for
# every `row_step`. That is smoothed across, and filtered by taps `pixel_step` apart, into a ring.
# The ring is filtered down, and output rows are blended from the four nearest of those results.
#
# Values are Q7, in order. A kernel's weights are Q15 int16, and an even number of them; its sums
# are exact until they are rounded.

cdef struct CoarseJob:
    Job job
    Kernel merge, smooth
    Py_ssize_t row_step, pixel_step
    const int32_t* blends  # for each row of a step, three Q15 weights, each twice over
    Py_ssize_t smoothed, sources, filtered  # offsets in scratch


def blur_coarsely(src, dst, plan, Border border, fill, int threads):
    """Filter the View `src`, of packed uint8, into `dst`. `fill` is as for `blur`."""
    cdef CoarseJob coarse
    cdef Job* job = &coarse.job
    _start(job, src, dst, border, fill)
    coarse.merge, job.down = _kernel_of(plan.down.spline), _kernel_of(plan.down.taps)
    coarse.smooth, job.across = _kernel_of(plan.across.spline), _kernel_of(plan.across.taps)
    coarse.row_step, coarse.pixel_step = plan.down.step, plan.across.step
    coarse.blends = <const int32_t*>data_of(plan.blends)
    job.size, job.reach = 2, coarse.smooth.radius + job.across.radius * coarse.pixel_step
    job.slots = 2 * job.down.radius + 1

    threads = _threads_for(job, threads, 12)
    cdef Py_ssize_t samples = max(CACHED_BYTES // (2 * job.slots), 8 * job.reach * job.src.lanes)
    cdef Py_ssize_t tasks = _split(job, samples, (job.slots + 3) * coarse.row_step, threads)
    cdef Scratch used = scratch_of(0)
    job.pitch = round_up(2 * job.panel * job.src.lanes, STEP) | 64
    job.lines, coarse.smoothed = _reserve_lines(job, &used, 1), _reserve_lines(job, &used, 1)
    job.ring, coarse.filtered = reserve(&used, job.slots * job.pitch), reserve(&used, 4 * job.pitch)
    job.constant = reserve(&used, job.src.width * job.src.lanes)
    job.pointers = reserve(&used, 2 * job.slots * sizeof(char*))
    coarse.sources = reserve(&used, (2 * coarse.merge.radius + 1) * sizeof(char*))
    run_tasks(_coarse_task, &coarse, tasks, used, threads)


cdef void _coarse_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const CoarseJob* coarse = <const CoarseJob*>context
    cdef const Job* job = &coarse.job
    cdef Panel panel = _panel_of(job, task, scratch)
    cdef Py_ssize_t step = coarse.row_step, radius = job.down.radius, place = 0, i, y, newest
    cdef Py_ssize_t first = panel.top // step - 1, last = (panel.bottom - 1) // step + 2
    cdef const char** rows = <const char**>(scratch + job.pointers)  # listed twice, as the ring's
    cdef char* nearest[4]
    cdef char* row
    if border_index(-1, job.src.height, job.border) < 0:
        _read(job, &panel, NULL, 0, job.src.width, <uint8_t*>(scratch + job.constant))

    for y in range(first - radius, last + radius + 1):
        row = scratch + job.ring + place * job.pitch
        _filter_coarse_row(coarse, &panel, y * step, row)
        rows[place] = rows[place + job.slots] = row
        place, newest = place + 1 if place + 1 < job.slots else 0, y - radius
        if newest < first:
            continue
        for i in range(4):
            nearest[i] = scratch + coarse.filtered + (newest - first + 1 + i) % 4 * job.pitch
        _sum_rows(Taps(rows + place + radius, NULL, 0), job.down, panel.count, nearest[3], LISTED,
                  _upcoming(&job.dst, panel.dst, &panel, (newest - 2) * step, step))
        if newest >= first + 3:
            _blend_rows(coarse, &panel, nearest, (newest - 2) * step)


cdef void _filter_coarse_row(const CoarseJob* coarse, const Panel* panel, Py_ssize_t y,
                             char* dst) noexcept nogil:
    cdef const Job* job = &coarse.job
    cdef Py_ssize_t radius = coarse.merge.radius, lanes = job.src.lanes, k
    cdef Py_ssize_t margin = job.across.radius * coarse.pixel_step * lanes
    cdef const char** sources = <const char**>(panel.scratch + coarse.sources) + radius
    cdef char* line = panel.scratch + job.lines
    for k in range(-radius, radius + 1):
        sources[k] = _source_row(job, panel, y + k)
        if not sources[k]:
            sources[k] = panel.scratch + job.constant
    _fill_lines(job, panel, sources, 1, panel.left, panel.right, <int16_t*>line)
    if coarse.pixel_step > 1:
        _sum_rows(Taps(NULL, line - 2 * margin, 2 * lanes), coarse.smooth, panel.count + 2 * margin,
                  panel.scratch + coarse.smoothed - 2 * margin, SPACED, Upcoming(NULL, 0, 0))
        line = panel.scratch + coarse.smoothed
    _sum_rows(Taps(NULL, line, 2 * lanes * coarse.pixel_step), job.across, panel.count, dst, SPACED,
              _upcoming(&job.src, panel.src, panel, y + radius + 1, coarse.row_step))


# Rows of bytes to prefetch, while a long sum leaves the memory idle.
cdef struct Upcoming:
    const char* first
    Py_ssize_t stride, rows


cdef inline Upcoming _upcoming(const Pixels* image, const char* plane, const Panel* panel,
                               Py_ssize_t top, Py_ssize_t rows) noexcept nogil:
    if not 0 <= top < image.height:
        return Upcoming(NULL, 0, 0)
    return Upcoming(plane + top * image.row_stride + panel.left * image.lanes, image.row_stride,
                    min(rows, image.height - top))


cdef enum Source:
    SPACED  # taps are `stride` bytes apart, on both sides of `centre`
    LISTED  # they are in `rows`
    LISTED_BYTES  # likewise, but uint8


cdef struct Taps:
    const char** rows
    const char* centre
    Py_ssize_t stride


cdef void _merge_rows(const CoarseJob* coarse, const char** rows, Py_ssize_t first,
                      Py_ssize_t count, int16_t* values) noexcept nogil:
    cdef Py_ssize_t samples = STEP // 2, step, x, k, total
    cdef Kernel kernel = coarse.merge
    if count >= samples:
        for step in range(ceil_div(count, samples)):
            x = min(step * samples, count - samples)
            _sum_exactly(Taps(rows, NULL, 0), first + x, kernel, <char*>(values + x), LISTED_BYTES)
        return
    for x in range(first, first + count):
        total = 256
        for k in range(kernel.radius + 1):
            total += ((<const int16_t*>kernel.weights)[k]
                      * (<uint8_t>rows[-k][x] + <uint8_t>rows[k][x]))
        values[x - first] = <int16_t>(total >> 9)


cdef inline void _sum_rows(Taps taps, Kernel kernel, Py_ssize_t count, char* dst,
                           Source source, Upcoming upcoming) noexcept nogil:
    """`count` samples, rounded up to whole steps."""
    cdef Py_ssize_t step, x, y
    for step in range(ceil_div(2 * count, STEP)):
        for y in range(upcoming.rows):
            for x in range(0, STEP // 2, 64):
                prefetch_far(upcoming.first + y * upcoming.stride + step * (STEP // 2) + x)
        _sum_exactly(taps, step * STEP, kernel, dst + step * STEP, source)


cdef inline void _sum_exactly(Taps taps, Py_ssize_t offset, Kernel kernel, char* dst,
                              Source source) noexcept nogil:
    cdef int part, bits = 9 if source == LISTED_BYTES else 15
    cdef vec[PARTS] low, high
    cdef vec near, far, weights
    cdef Py_ssize_t k
    cdef int32_t both
    for part in range(PARTS):
        low[part] = high[part] = splat_i32(1 << (bits - 1))
    for k in range(0, kernel.radius, 2):
        memcpy(&both, <const int16_t*>kernel.weights + k, 4)
        weights = splat_i32(both)
        for part in range(PARTS):
            near = _mirrored(taps, k, offset, part, source)
            far = _mirrored(taps, k + 1, offset, part, source)
            low[part] = add_dot_i16(low[part], zip_low(near, far, 2), weights)
            high[part] = add_dot_i16(high[part], zip_high(near, far, 2), weights)
    for part in range(PARTS):
        near, far = shift_right_i32(low[part], bits), shift_right_i32(high[part], bits)
        # Means need values of 0 or more. Across, the exact ones are, so clamping only helps.
        store(dst + part * VEC_BYTES,
              narrow_i32_to_i16(near, far) if source == LISTED else narrow_i32_to_u16(near, far))


cdef inline vec _mirrored(Taps taps, Py_ssize_t k, Py_ssize_t offset, int part,
                          Source source) noexcept nogil:
    """Tap k with its mirror image: the sum of bytes, or else the mean."""
    if source == LISTED_BYTES:
        offset += part * (VEC_BYTES // 2)
        return add_i16(load_u8_as_i16(taps.rows[-k] + offset),
                       load_u8_as_i16(taps.rows[k] + offset))
    offset += part * VEC_BYTES
    if source == LISTED:
        return average_u16(load(taps.rows[-k] + offset), load(taps.rows[k] + offset))
    return average_u16(load(taps.centre - k * taps.stride + offset),
                       load(taps.centre + k * taps.stride + offset))


cdef void _blend_rows(const CoarseJob* coarse, const Panel* panel, char** nearest,
                      Py_ssize_t top) noexcept nogil:
    """Write the step of rows that starts at `top`, which is where the second of `nearest` lies."""
    cdef const Job* job = &coarse.job
    cdef Py_ssize_t first = max(top, panel.top), end = min(top + coarse.row_step, panel.bottom)
    cdef Py_ssize_t count = panel.count, stride = job.dst.row_stride, x, y, i
    cdef char* dst = panel.dst + panel.left * job.src.lanes
    cdef const int32_t* blends = coarse.blends
    cdef vec[2][4] terms  # the first row with half a level, and the others less the first
    cdef vec[2] sums
    cdef vec result
    cdef int half, k
    for i in range(ceil_div(count, VEC_BYTES)):
        x = max(min(i * VEC_BYTES, count - VEC_BYTES), 0)
        for half in range(2):
            for k in range(4):
                terms[half][k] = load_once(nearest[k] + 2 * x + half * VEC_BYTES)
            for k in range(1, 4):
                terms[half][k] = sub_i16(terms[half][k], terms[half][0])
            terms[half][0] = add_i16(terms[half][0], splat_i32(0x00400040))
        for y in range(first, end):
            for half in range(2):
                sums[half] = terms[half][0]
                for k in range(1, 4):
                    sums[half] = add_i16(
                        mul_q15(terms[half][k], splat_i32(blends[3 * (y - top) + k - 1])),
                        sums[half])
            result = narrowed_in_order(narrow_i16_to_u8(shift_right_i16(sums[0], 7),
                                                        shift_right_i16(sums[1], 7)))
            if count >= VEC_BYTES:
                store(dst + y * stride + x, result)
            else:
                store_first(dst + y * stride, count, result)
