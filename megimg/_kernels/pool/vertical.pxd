"""The vertical pass: from the rows of a window to one *line* in the work type.

routes.pxd lists the routes. Sliding is van Herk's method. The rows are split at some point, every
suffix of those above it is kept, and those below it are combined as they come; a window is one
suffix and that prefix. Nothing is subtracted, so a NaN or an infinity stays in its own windows.

The splits show in a float sum's last bit, so they are fixed by the whole axis: a task that starts
anywhere works out which split it is under, and reads only its own windows' rows.

A line, and each buffer, must have room for a vector after its samples.
"""

from ..common.pixels cimport Pixels, read_samples
from ..simd cimport VEC_BYTES, store
from .reducer cimport Reducer, fill_neutral, neutral
from .routes cimport ROW_BY_ROW, SLIDING_ROWS, VerticalRoute
from .runs cimport Repeats, Runs, reduce_repeatedly, reduce_runs
from .windows cimport Axis, Window, count_alike, whole_window


cdef enum:
    MAX_ROWS_TOGETHER = 8  # more would outnumber the streams that hardware prefetches


cdef struct VerticalPass:
    VerticalRoute route
    const Reducer* reducer
    const Axis* axis
    const Pixels* src
    bint in_place  # the source's rows need no copy, and make a vector or more
    Py_ssize_t ahead  # how far beyond them to prefetch
    char* copy
    char* prefix
    char* suffixes  # one for each row of a window
    Py_ssize_t pitch  # of those


# The suffixes are of the rows from `first` to `split`, and the prefix of those from there to `end`.
cdef struct Slide:
    Py_ssize_t first, split, end


cdef inline Py_ssize_t slide_period(const Axis* axis) noexcept nogil:
    """Sliding starts afresh every so many output rows, which is where tasks best begin."""
    return max(8 * axis.size // axis.stride, 128)


cdef inline Slide start_slide(const VerticalPass* vertical, const char* plane,
                              Py_ssize_t y) noexcept nogil:
    """What the output rows before `y` would have left for it."""
    cdef const Axis* axis = vertical.axis
    cdef Py_ssize_t output = axis.first_output + y, split = 0, i
    cdef Window window
    if vertical.route == SLIDING_ROWS:
        for i in range(output - output % slide_period(axis), output):
            window = whole_window(axis, i)
            if window.start >= split:
                split = window.end
    if split - axis.first_input <= axis.windows[y].start:
        return Slide(0, 0, 0)
    return _split_at(vertical, plane, axis.windows[y].start, split - axis.first_input)


cdef inline void make_lines(const VerticalPass* vertical, const char* plane, Py_ssize_t y,
                            Py_ssize_t end, Slide* slide, char* line,
                            Py_ssize_t line_pitch) noexcept nogil:
    """One for each output row from `y` to `end`. `line` points at the first one's pixels."""
    cdef const Axis* axis = vertical.axis
    cdef const Pixels* src = vertical.src
    cdef Py_ssize_t row_bytes = src.width * vertical.reducer.pixel_bytes, count
    cdef bint in_order = vertical.route == ROW_BY_ROW, slides = vertical.route == SLIDING_ROWS
    cdef Repeats repeats = Repeats(1, axis.stride * src.row_stride, line_pitch, False,
                                   axis.regular and axis.stride < axis.size)
    cdef Window window
    cdef Runs runs
    while y < end:
        window, repeats.count = axis.windows[y], 1
        count = window.end - window.start
        if slides and (axis.first_output + y) % slide_period(axis) == 0:
            slide.split = 0
        if not count:
            fill_neutral(vertical.reducer, line, row_bytes)
        elif slides:
            _slide(vertical, plane, window, slide, line)
        elif vertical.in_place and (in_order or count <= MAX_ROWS_TOGETHER):
            repeats.count, repeats.in_order = count_alike(axis, y, end), in_order and count > 1
            runs = Runs(plane + window.start * src.row_stride, src.row_stride, count,
                        src.width * src.lanes, NULL, line, vertical.ahead)
            reduce_repeatedly(vertical.reducer, &runs, &repeats, src.sample)
        else:
            _reduce_rows(vertical, plane, window.start, window.end, NULL, line)
        if row_bytes < VEC_BYTES:  # it has spoilt the padding
            store(line + row_bytes, neutral(vertical.reducer))
        y, line = y + repeats.count, line + repeats.count * line_pitch


cdef inline void _reduce_rows(const VerticalPass* vertical, const char* plane, Py_ssize_t start,
                              Py_ssize_t end, const char* seed, char* dst) noexcept nogil:
    """The source rows from `start` to `end`, after `seed` if that is not NULL."""
    cdef const Pixels* src = vertical.src
    cdef bint in_place = vertical.in_place
    cdef Runs runs = Runs(vertical.copy, src.row_stride, 1, src.width * src.lanes, seed, dst,
                          vertical.ahead if in_place else 0)
    while start < end:
        if in_place:
            runs.src, runs.count = plane + start * runs.stride, min(end - start, MAX_ROWS_TOGETHER)
        else:
            read_samples(src, plane + start * runs.stride, 0, runs.length, vertical.reducer.work,
                         vertical.copy)
        reduce_runs(vertical.reducer, &runs, src.sample if in_place else vertical.reducer.work)
        runs.seed, start = dst, start + runs.count


cdef inline Slide _split_at(const VerticalPass* vertical, const char* plane, Py_ssize_t first,
                            Py_ssize_t split) noexcept nogil:
    """Make the suffixes, from the shortest."""
    cdef char* suffix
    cdef Py_ssize_t y
    for y in range(split - 1, first - 1, -1):
        suffix = vertical.suffixes + (y - first) * vertical.pitch
        _reduce_rows(vertical, plane, y, y + 1, suffix + vertical.pitch if y + 1 < split else NULL,
                     suffix)
    return Slide(first, split, split)


cdef inline void _slide(const VerticalPass* vertical, const char* plane, Window window,
                        Slide* slide, char* line) noexcept nogil:
    cdef char* prefix = vertical.prefix
    if window.start >= slide.split:
        slide[0] = _split_at(vertical, plane, window.start, window.end)
    _reduce_rows(vertical, plane, slide.end, window.end,
                 prefix if slide.end > slide.split else NULL, prefix)
    slide.end = window.end
    cdef Runs runs = Runs(vertical.suffixes + (window.start - slide.first) * vertical.pitch, 0, 1,
                          vertical.src.width * vertical.src.lanes, NULL, line, 0)
    if slide.end > slide.split:
        runs.seed = prefix
    reduce_runs(vertical.reducer, &runs, vertical.reducer.work)
