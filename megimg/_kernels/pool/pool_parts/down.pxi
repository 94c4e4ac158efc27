# From the rows of windows to lines.

cdef enum:
    ROWS_TOGETHER = 8  # more would outnumber the streams that hardware prefetches


cdef inline void _make_lines(const Job* job, const char* src, Py_ssize_t top, Py_ssize_t rows,
                             Slide* slide, char* scratch) noexcept nogil:
    """One for each of so many output rows."""
    cdef const Axis* axis = &job.down
    cdef Py_ssize_t row_bytes = job.src.width * job.pixel_bytes, y = top, end = top + rows
    cdef char* line = scratch + job.line + job.across.padding * job.pixel_bytes
    cdef Repeats repeats = Repeats(1, axis.stride * job.src.row_stride, job.line_pitch, False,
                                   axis.regular and axis.stride < axis.size)
    cdef Py_ssize_t count
    cdef Window window
    cdef Runs runs
    while y < end:
        window, repeats.count = axis.windows[y], 1
        count = window.end - window.start
        if not count:
            _fill_neutral(job, line, row_bytes)
        elif axis.sliding:
            _slide_down(job, src, window, slide, line, scratch)
        elif job.in_place and (job.in_order or count <= ROWS_TOGETHER):
            repeats.count = _alike(job, y, end)
            repeats.in_order = job.in_order and count > 1
            runs = Runs(src + window.start * job.src.row_stride, job.src.row_stride, count,
                        job.src.width * job.src.lanes, NULL, line, job.ahead)
            _reduce_repeatedly(job, &runs, &repeats, job.src.sample)
        else:
            _reduce_down(job, src, window.start, window.end, NULL, line, scratch)
        if row_bytes < VEC_BYTES:  # it has spoilt its margin
            store(line + row_bytes, _neutral(job))
        y, line = y + repeats.count, line + repeats.count * job.line_pitch


cdef inline void _reduce_down(const Job* job, const char* src, Py_ssize_t start, Py_ssize_t end,
                              const char* seed, char* dst, char* scratch) noexcept nogil:
    """The source rows from `start` to `end`, after `seed` if that is not NULL."""
    cdef Runs runs = Runs(scratch + job.copy, job.src.row_stride, 1, job.src.width * job.src.lanes,
                          seed, dst, job.ahead if job.in_place else 0)
    while start < end:
        if job.in_place:
            runs.src, runs.count = src + start * runs.stride, min(end - start, ROWS_TOGETHER)
        else:
            read_samples(&job.src, src + start * runs.stride, 0, runs.length, job.work,
                         scratch + job.copy)
        _reduce(job, &runs, job.src.sample if job.in_place else job.work)
        runs.seed, start = dst, start + runs.count


# Van Herk's method: a window is a suffix of the rows from `first` to `split`, all of which are
# kept, and the rows from there to `end`, which are combined as they come.
cdef struct Slide:
    Py_ssize_t first, split, end


cdef void _slide_down(const Job* job, const char* src, Window window, Slide* slide, char* line,
                      char* scratch) noexcept nogil:
    cdef char* suffixes = scratch + job.suffixes
    cdef char* prefix = scratch + job.prefix
    cdef Py_ssize_t y
    if window.start >= slide.split:
        slide[0] = Slide(window.start, window.end, window.end)
        for y in range(window.end - window.start - 1, -1, -1):
            _reduce_down(job, src, window.start + y, window.start + y + 1,
                         suffixes + (y + 1) * job.pitch if window.start + y + 1 < window.end
                         else NULL, suffixes + y * job.pitch, scratch)
    _reduce_down(job, src, slide.end, window.end, prefix if slide.end > slide.split else NULL,
                 prefix, scratch)
    slide.end = window.end
    cdef Runs runs = Runs(suffixes + (window.start - slide.first) * job.pitch, 0, 1,
                          job.src.width * job.src.lanes, NULL, line, 0)
    if slide.end > slide.split:
        runs.seed = prefix
    _reduce(job, &runs, job.work)
