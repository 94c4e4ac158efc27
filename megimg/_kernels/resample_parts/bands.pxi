# Short filters go across first, by look-ups in the source. A task is a *band* of output rows, and
# is worked through in *columns* that are two vectors of sums wide; see columns.pxi.

cdef enum:
    BAND_ROWS = 8 * SHORT_SPAN  # the most output rows
    BAND_SOURCE_ROWS = 96
    BAND_BYTES = 1 << 22  # for whole rows that must be converted, unless one row needs more
    COLUMN_BYTES = 2 * VEC_BYTES
    SPARE_PITCH = 2 * COLUMN_BYTES  # for a column and what its stores spill
    DIRECT_ROWS = 4  # hardware prefetchers follow their eight source rows
    CACHED_BYTES = 1 << 24  # a larger source is taken to come from main memory


cdef struct Tap:
    int32_t place  # of a row's sums, in bytes
    int32_t weight  # as bits


cdef struct Band:
    Py_ssize_t height, row_count
    const char* rows[BAND_SOURCE_ROWS]  # only those that it reads
    const char* uppers[BAND_ROWS]  # the first of them under each output row
    Tap taps[BAND_ROWS * SHORT_SPAN]  # `span` for each output row
    vec* sums  # two for each of `rows`, and then two of zeros
    # Columns cut across memory's grain, so each asks for a share of the next band, in order:
    # from here, and a pace further for each row.
    const char* later_src
    const char* later_dst
    Py_ssize_t src_pace, dst_pace


cdef bint _suits_bands(const TapTable* down, const TapTable* across) noexcept:
    """This decides the order of the passes, and so the bits: it may depend on the taps alone."""
    return _is_short(down) and _is_short(across)


cdef inline bint _is_short(const TapTable* taps) noexcept:
    return taps.span <= (SHORT_SPAN if taps.advance <= 1 else 4 if taps.advance == 2 else 2)


cdef int _run_bands(Job* job, Taps across, int threads) except -1:
    cdef _Plan plan = _plan_for(across, _choose_method(job))
    cdef Py_ssize_t planes = job.src.batch * job.src.groups, size = bytes_of(row_sample(job.route))
    cdef Py_ssize_t fresh = max(min(job.down.advance, job.down.span), 1)  # rows for each output
    cdef Py_ssize_t span = job.down.span, converted = 0  # the bytes of a row of results, if so
    job.lookups = &plan.lookups
    job.in_place = (holds(&job.src, row_sample(job.route))
                    and plan.lookups.method.length == job.length)
    job.copies_pitch = 0 if job.in_place else round_up(plan.lookups.method.length * size, 64)
    if not holds(&job.dst, row_sample(job.route)):
        converted = round_up(job.dst.width * job.src.lanes * size, 64)
    job.finished_pitch = converted + SPARE_PITCH
    job.direct = job.in_place and not converted and _direct_pays(job)

    # Bands that meet both filter the rows that they share, so longer filters get higher ones.
    job.band = min(8 * max(span, 2), (BAND_SOURCE_ROWS - span) // fresh + 1,
                   max(BAND_BYTES // (fresh * job.copies_pitch + job.finished_pitch), 1))
    job.strips = ceil_div(job.dst.height, job.band)
    job.band = ceil_div(job.dst.height, job.strips)
    cdef Py_ssize_t source_rows = min((job.band - 1) * fresh + span, job.src.height)
    cdef Scratch used = scratch_of(0)
    job.copies = reserve(&used, source_rows * job.copies_pitch)
    job.columns = reserve(&used, (source_rows + 1) * COLUMN_BYTES)
    job.finished = reserve(&used, job.band * job.finished_pitch)

    threads = threads_worth_waking(threads, (
        <double>planes * job.strips * plan.lookups.columns
        * (source_rows * job.across.span + job.band * (span + 1))))
    return run_tasks(_resample_band, job, planes * job.strips, used, threads)


cdef bint _direct_pays(const Job* job) noexcept:
    """Whether to filter again the rows that outputs share, for the sake of fewer rows at a time.

    It does where few are shared and memory is the limit.
    """
    cdef double size = <double>job.src.batch * job.src.groups * job.src.height * job.length
    return job.down.span == job.across.span == 2 and job.down.advance >= (
        2 if job.route == FLOAT or size * job.src.sample_bytes > CACHED_BYTES else 3)


cdef void _resample_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef const Lookups* plan = job.lookups
    cdef Py_ssize_t top = task % job.strips * job.band, column, y = 0, start, end
    cdef Py_ssize_t size = bytes_of(row_sample(job.route)), stride = job.dst.row_stride
    cdef Py_ssize_t samples = job.dst.width * job.src.lanes, pitch = job.finished_pitch
    cdef char* dst = plane_at(&job.dst, task // job.strips) + top * stride
    cdef char* finished = scratch + job.finished
    cdef bint converted = not holds(&job.dst, row_sample(job.route))
    cdef Band band
    band.height = min(job.band, job.dst.height - top)
    band.sums = <vec*>(scratch + job.columns)
    _list_rows(job, plane_at(&job.src, task // job.strips), top, &band)
    band.later_src, band.later_dst = band.rows[band.row_count - 1], dst + band.height * stride
    band.src_pace = 0 if job.direct else _pace(&job.src, plan.columns)
    band.dst_pace = 0 if job.direct else _pace(&job.dst, plan.columns)
    if not job.in_place:
        _copy_band(job, &band, scratch + job.copies)

    while job.direct and y < band.height:
        _filter_direct(job, &band, y, min(y + DIRECT_ROWS, band.height), dst + y * stride)
        y += DIRECT_ROWS
    for column in range(plan.inner if job.direct else 0, plan.columns):
        start = plan.runs[column * COLUMN_RUNS].target * size
        if converted:
            _filter_column(job, &band, column, finished + start, pitch)
        elif column < plan.inner:
            _filter_column(job, &band, column, dst + start, stride)
        else:
            _filter_column(job, &band, column, finished, pitch)
            end = plan.runs[(column + 1) * COLUMN_RUNS].target * size
            for y in range(band.height):
                memcpy(dst + y * stride + start, finished + y * pitch, end - start)
        band.later_src += band.row_count * band.src_pace
        band.later_dst += band.height * band.dst_pace
    for y in range(band.height if converted else 0):
        write_samples(&job.dst, dst + y * stride, 0, samples, row_sample(job.route),
                      finished + y * pitch)


cdef inline Py_ssize_t _pace(const Pixels* image, Py_ssize_t columns) noexcept nogil:
    """Zero unless most of what lies between the rows' starts is the image's."""
    cdef bint dense = 0 < image.row_stride < 2 * image.width * image.pixel_stride
    return image.row_stride // columns if dense else 0


cdef inline void _list_rows(const Job* job, const char* src, Py_ssize_t top,
                            Band* band) noexcept nogil:
    """Fill in the band's rows and taps."""
    cdef Py_ssize_t span = job.down.span, pitch = 4 * job.down.pitch, stride = job.src.row_stride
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
        listed, band.uppers[y] = first + span, src + first * stride
        for k in range(span):
            taps[k].place = <int32_t>((count - span + k) * COLUMN_BYTES)
            memcpy(&taps[k].weight, weights + 4 * k, 4)
        taps, weights = taps + span, weights + pitch
    band.row_count = count

    if job.route == FLOAT:  # a zero weight must not touch a NaN
        memset(band.sums + 2 * count, 0, COLUMN_BYTES)
        for k in range(band.height * span):
            if band.taps[k].weight & INT32_MAX == 0:
                band.taps[k].place = <int32_t>(count * COLUMN_BYTES)


cdef inline void _copy_band(const Job* job, Band* band, char* copy) noexcept nogil:
    """Have the band read copies of its rows, which have the route's type and are long enough."""
    cdef Py_ssize_t i, size = job.length * bytes_of(row_sample(job.route))
    for i in range(band.row_count):
        read_samples(&job.src, band.rows[i], 0, job.length, row_sample(job.route), copy)
        memset(copy + size, 0, job.copies_pitch - size)
        band.rows[i] = copy
        copy += job.copies_pitch
