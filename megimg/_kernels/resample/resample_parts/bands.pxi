# Short filters go across first, by look-ups in the source. A task is a *band* of output rows. It is
# worked through in *panels* of a few columns, whose sums stay in the nearest cache until they have
# been filtered down.

cdef enum:
    BAND_ROWS = 64  # the most output rows
    BAND_SOURCE_ROWS = 72
    BAND_BYTES = 1 << 22  # for whole rows that must be converted, unless one row needs more
    PANEL_BYTES = 20 << 10  # of sums
    COLUMN_BYTES = 2 * VEC_BYTES  # of sums; also a step of filtering down


cdef struct Tap:
    int32_t place  # of a row's sums, in bytes
    int32_t weight  # as bits


cdef struct Band:
    Py_ssize_t height, row_count
    const char* rows[BAND_SOURCE_ROWS]  # only those that it reads
    Tap taps[BAND_ROWS * SHORT_SPAN]  # `span` for each output row
    char* sums  # a panel's, for each of `rows`; and then a row of zeros
    # Panels cut across memory's grain, so as they go they ask for the next band's bytes, in order.
    const char* later_src
    const char* later_dst
    Py_ssize_t src_pace, dst_pace  # for each row of a column


cdef bint _suits_bands(const TapTable* down, const TapTable* across) noexcept:
    """This decides the order of the passes, and so the bits: it may depend on the taps alone."""
    return _is_short(down) and _is_short(across)


cdef inline bint _is_short(const TapTable* taps) noexcept:
    return taps.span <= (SHORT_SPAN if taps.advance <= 1 else 4 if taps.advance == 2 else 2)


cdef int _run_bands(Job* job, Taps across, int threads) except -1:
    cdef _Plan plan = _plan_for(across, _choose_method(job, False))
    cdef Py_ssize_t planes = job.src.batch * job.src.groups, size = bytes_of(row_sample(job.route))
    cdef Py_ssize_t fresh = max(min(job.down.advance, job.down.span), 1)  # rows for each output
    cdef Py_ssize_t span = job.down.span, samples = job.dst.width * job.src.lanes
    cdef Py_ssize_t step = COLUMN_BYTES // sum_bytes(job.route)
    job.lookups = &plan.lookups
    job.in_place = (holds(&job.src, row_sample(job.route))
                    and plan.lookups.method.length == job.length)
    job.copies_pitch = 0 if job.in_place else round_up(plan.lookups.method.length * size, 64)
    job.finished_pitch = 0
    if samples < step or not holds(&job.dst, row_sample(job.route)):
        job.finished_pitch = round_up(max(samples, step) * size, 64)

    # Bands that meet both filter the rows that they share, so longer filters get higher ones.
    job.band = 16 if span <= 2 and job.down.advance > 1 else 32 if span <= 4 else BAND_ROWS
    job.band = min(job.band, (BAND_SOURCE_ROWS - span) // fresh + 1,
                   max(BAND_BYTES // (fresh * job.copies_pitch + job.finished_pitch + 1), 1))
    job.strips = ceil_div(job.dst.height, job.band)
    job.band = ceil_div(job.dst.height, job.strips)
    cdef Py_ssize_t source_rows = min((job.band - 1) * fresh + span, job.src.height)
    job.tile = max(PANEL_BYTES // COLUMN_BYTES // source_rows, 2) * step
    # Room for a last panel's extra step and for spills. An odd number of cache lines keeps the rows
    # out of each other's cache sets.
    cdef Py_ssize_t widest = min(job.tile + step, max(samples, step))
    job.rows_pitch = round_up(widest * sum_bytes(job.route) + TABLE_BYTES, 64) | 64
    cdef Scratch used = scratch_of(0)
    job.copies = reserve(&used, source_rows * job.copies_pitch)
    job.rows = reserve(&used, (source_rows + 1) * job.rows_pitch)
    job.finished = reserve(&used, job.band * job.finished_pitch)

    threads = threads_worth_waking(threads, (
        <double>planes * job.strips * plan.lookups.columns
        * (source_rows * job.across.span + job.band * (span + 1))))
    return run_tasks(_resample_band, job, planes * job.strips, used, threads)


cdef void _resample_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef const Lookups* plan = job.lookups
    cdef Py_ssize_t top = task % job.strips * job.band, first = 0, last, y, start, end
    cdef Py_ssize_t size = bytes_of(row_sample(job.route)), stride = job.dst.row_stride
    cdef Py_ssize_t samples = job.dst.width * job.src.lanes, pitch = job.finished_pitch
    cdef Py_ssize_t step = COLUMN_BYTES // sum_bytes(job.route)
    cdef char* dst = plane_at(&job.dst, task // job.strips) + top * stride
    cdef char* finished = scratch + job.finished
    cdef Band band
    band.height, band.sums = min(job.band, job.dst.height - top), scratch + job.rows
    _list_rows(job, plane_at(&job.src, task // job.strips), top, &band)
    band.later_src, band.later_dst = band.rows[band.row_count - 1], dst + band.height * stride
    band.src_pace = _pace(&job.src, plan.columns)
    band.dst_pace = _pace(&job.dst, ceil_div(samples, step))
    if not job.in_place:
        _copy_band(job, &band, scratch + job.copies)
    if samples < step:  # the rest of the step is summed too
        memset(band.sums, 0, band.row_count * job.rows_pitch)

    while first < plan.columns:  # no panel is under a step, unless the row is
        start, last = plan.runs[first * COLUMN_RUNS].target, first + 1
        while (last < plan.columns
               and plan.runs[(last + 1) * COLUMN_RUNS].target <= start + job.tile):
            last += 1
        if plan.runs[last * COLUMN_RUNS].target + step > samples:
            last = plan.columns
        end = max(plan.runs[last * COLUMN_RUNS].target, step)
        _filter_columns(job, &band, first, last)
        _filter_panel(job, &band, end - start, (finished if pitch else dst) + start * size,
                      pitch if pitch else stride)
        first = last
    for y in range(band.height if pitch else 0):
        _write_row(job, dst + y * stride, 0, samples, finished + y * pitch)


cdef inline Py_ssize_t _pace(const Pixels* image, Py_ssize_t columns) noexcept nogil:
    """Zero unless most of what lies between the rows' starts is the image's."""
    cdef bint dense = 0 < image.row_stride < 2 * image.width * image.pixel_stride
    return image.row_stride // columns if dense else 0


cdef inline void _list_rows(const Job* job, const char* src, Py_ssize_t top,
                            Band* band) noexcept nogil:
    """Fill in the band's rows and taps."""
    cdef Py_ssize_t span = job.down.span, stride = job.src.row_stride, pitch = job.rows_pitch
    cdef Py_ssize_t y, k, row, first, count = 0, listed = 0  # the source row after the last one
    cdef const char* weights = <const char*>weights_at(&job.down, top * job.down.pitch,
                                                       sum_bytes(job.route))
    cdef const Window* windows = job.down.windows + top
    cdef Tap* taps = band.taps
    for y in range(band.height):
        first = windows[y].first
        for row in range(max(listed, first), first + span):
            band.rows[count] = src + row * stride
            count += 1
        listed = first + span
        for k in range(span):
            taps[k].place = <int32_t>((count - span + k) * pitch)
            memcpy(&taps[k].weight, weights + 4 * k, 4)
        taps, weights = taps + span, weights + 4 * (span + 1)
    band.row_count = count

    if job.route == FLOAT:  # a zero weight must not touch a NaN
        memset(band.sums + count * pitch, 0, pitch)
        for k in range(band.height * span):
            if band.taps[k].weight & INT32_MAX == 0:
                band.taps[k].place = <int32_t>(count * pitch)


cdef inline void _copy_band(const Job* job, Band* band, char* copy) noexcept nogil:
    """Have the band read copies of its rows, which have the route's type and are long enough."""
    cdef Py_ssize_t i, size = job.length * bytes_of(row_sample(job.route))
    for i in range(band.row_count):
        _read_row(job, band.rows[i], 0, job.length, copy)
        memset(copy + size, 0, job.copies_pitch - size)
        band.rows[i] = copy
        copy += job.copies_pitch


cdef void _filter_panel(const Job* job, Band* band, Py_ssize_t samples, char* dst,
                        Py_ssize_t stride) noexcept nogil:
    """Filter the band's sums down. Route and span become constants."""
    if job.route == SHORT_U8:
        _choose_rows(band, samples, dst, stride, job.down.span, SHORT_U8)
    elif job.route == FLOAT_U16:
        _choose_rows(band, samples, dst, stride, job.down.span, FLOAT_U16)
    else:
        _choose_rows(band, samples, dst, stride, job.down.span, FLOAT)


cdef inline void _choose_rows(Band* band, Py_ssize_t samples, char* dst, Py_ssize_t stride,
                              Py_ssize_t span, Route route) noexcept nogil:
    if span == 2:
        _panel_down(band, samples, dst, stride, 2, route)
    elif span == 4:
        _panel_down(band, samples, dst, stride, 4, route)
    elif span == 3 and UNROLL_ALL:
        _panel_down(band, samples, dst, stride, 3, route)
    elif span == 6 and UNROLL_ALL:
        _panel_down(band, samples, dst, stride, 6, route)
    elif span == 8 and UNROLL_ALL:
        _panel_down(band, samples, dst, stride, 8, route)
    else:
        _panel_down(band, samples, dst, stride, span, route)


cdef inline void _panel_down(Band* band, Py_ssize_t samples, char* dst, Py_ssize_t stride,
                             Py_ssize_t span, Route route) noexcept nogil:
    cdef Py_ssize_t size = sum_bytes(route), step = COLUMN_BYTES // size, last = samples - step
    cdef Py_ssize_t x, k, pace = band.dst_pace
    cdef const Tap* taps = band.taps
    cdef const char* sums = band.sums
    cdef const char* later = band.later_dst
    cdef const char* rows[SHORT_SPAN]
    cdef vec[SHORT_SPAN] weights
    cdef vec[2] totals
    cdef char* at
    cdef int half
    for _ in range(band.height):
        for k in range(span):
            rows[k], weights[k] = sums + taps[k].place, splat_i32(taps[k].weight)
        x = 0
        while True:  # the last step overlaps the one before
            totals[0] = totals[1] = splat_i32(0)
            for k in range(span):
                for half in range(2):
                    totals[half] = _add_product(
                        totals[half], load(rows[k] + x * size + half * VEC_BYTES), weights[k],
                        k == 0, route)
            at = dst + x * bytes_of(row_sample(route))
            prefetch_far(later)
            if route == FLOAT:
                if VEC_BYTES == 64:
                    prefetch_far(later + 64)
                store(at, totals[0])
                store(at + VEC_BYTES, totals[1])
            else:
                store(at, narrowed_in_order(_narrowed(totals, route)))
            later += pace
            if x == last:
                break
            x = min(x + step, last)
        taps, dst = taps + span, dst + stride
    band.later_dst = later
