"""The horizontal pass: from a line, which the vertical pass made, to a row of results.

routes.pxd lists the routes. A line holds the work type, and starts with the padding before its
first window. The padding is neutral, and four more vectors after it may be read. Sliding does not
subtract, so a NaN or an infinity stays in the windows that hold it. It combines every window's
pixels in the same order, wherever the line starts.
"""

from libc.string cimport memcpy

from ..common.pixels cimport F32, F64, I8, I16, U8, U16, Sample, bytes_of
from ..common.tasks cimport ceil_div
from ..simd cimport (BLOCK_BYTES, VEC_BLOCKS, VEC_BYTES, bit_and, load_blocks, narrow_i16_to_u8,
                     narrow_i32_to_u16, narrowed_in_order, prefetch_far, splat_i32, store,
                     store_first, unzip, vec)
from .reducer cimport ADD, MAX, MIN, Operation, Reducer, combine, divided, fill_neutral
from .routes cimport BLOCKS, DENSE, SLIDING, SUBSAMPLED, HorizontalRoute
from .runs cimport PREFETCH_BYTES, Runs, reduce_at, reduce_runs
from .windows cimport Axis, Window


cdef struct HorizontalPass:
    HorizontalRoute route
    const Reducer* reducer
    const Axis* axis
    double divisor  # of every sum, or 0; only DENSE divides
    char* dense  # room for a line, for the window at every position
    char* spare  # and for another, if it slides


# Lines, and where their results go. The pitches are in bytes.
cdef struct LineBatch:
    const char* lines
    char* dst
    Py_ssize_t count, line_pitch, dst_pitch


ctypedef void (*LineReducer)(const HorizontalPass*, const LineBatch*) noexcept nogil


cdef inline void reduce_densely(const HorizontalPass* horizontal, LineBatch batch) noexcept nogil:
    """The route DENSE, which takes several lines at once and writes nothing beyond a row."""
    cdef volatile LineReducer reduce = _reduce_any  # so that it is compiled once
    reduce(horizontal, &batch)


cdef inline char* reduce_line(const HorizontalPass* horizontal, const char* line,
                              char* results) noexcept nogil:
    """The other routes. Returns where the results are: in `results`, or in `dense`.

    Up to a vector after them is spoilt, unless a pixel is a whole number of vectors.
    """
    cdef const Axis* axis = horizontal.axis
    cdef const Reducer* reducer = horizontal.reducer
    cdef Py_ssize_t positions = (axis.count - 1) * axis.stride + 1
    cdef Runs runs = Runs(line, reducer.pixel_bytes, axis.size, positions * reducer.lanes, NULL,
                          horizontal.dense, 0)
    cdef LineBatch batch = LineBatch(line, results, 1, 0, 0)
    cdef volatile LineReducer reduce = _reduce_any
    if horizontal.route == SLIDING:
        _slide(reducer, runs, horizontal.spare)
    elif horizontal.route == SUBSAMPLED:
        reduce_runs(reducer, &runs, reducer.work)
    else:
        reduce(horizontal, &batch)
        return results
    if axis.stride == 1:
        return runs.dst
    _subsample(axis.stride, runs.dst, results, axis.count, reducer.pixel_bytes)
    return results


cdef inline void _reduce_any(const HorizontalPass* horizontal,
                             const LineBatch* batch) noexcept nogil:
    cdef Sample work = horizontal.reducer.work
    cdef Operation op = horizontal.reducer.op
    if op == MAX:
        _reduce_extremes(horizontal, batch[0], work, MAX)
    elif op == MIN:
        _reduce_extremes(horizontal, batch[0], work, MIN)
    elif work == F32:
        _reduce_as(horizontal, batch[0], F32, ADD)
    else:
        _reduce_as(horizontal, batch[0], F64, ADD)


cdef inline void _reduce_extremes(const HorizontalPass* horizontal, LineBatch batch, Sample work,
                                  Operation op) noexcept nogil:
    if work == U8:
        _reduce_as(horizontal, batch, U8, op)
    elif work == I8:
        _reduce_as(horizontal, batch, I8, op)
    elif work == U16:
        _reduce_as(horizontal, batch, U16, op)
    elif work == I16:
        _reduce_as(horizontal, batch, I16, op)
    elif work == F32:
        _reduce_as(horizontal, batch, F32, op)
    else:
        _reduce_as(horizontal, batch, F64, op)


cdef inline void _reduce_as(const HorizontalPass* horizontal, LineBatch batch, Sample work,
                            Operation op) noexcept nogil:
    if horizontal.route == DENSE:
        _reduce_densely(horizontal, batch, work, op)
    elif horizontal.route == BLOCKS:
        _reduce_blocks(horizontal.axis, batch.lines, batch.dst, work, op)
    else:
        _reduce_per_window(horizontal.reducer, horizontal.axis, batch.lines, batch.dst, work, op)


cdef inline void _reduce_densely(const HorizontalPass* horizontal, LineBatch batch, Sample work,
                                 Operation op) noexcept nogil:
    """For a stride of 2, the window is still reduced at every position, and every other is kept."""
    cdef Py_ssize_t size = horizontal.reducer.pixel_bytes, row_bytes = horizontal.axis.count * size
    cdef Py_ssize_t last = max(row_bytes - VEC_BYTES, 0), x
    cdef Runs runs = Runs(NULL, size, horizontal.axis.size, 0, NULL, NULL, 0)
    cdef bint halves = horizontal.axis.stride == 2
    cdef double divisor = horizontal.divisor
    cdef const char* line = batch.lines
    cdef char* dst = batch.dst
    cdef vec[2] totals
    for _ in range(batch.count):
        x = 0
        while True:
            if halves:
                runs.src = line + 2 * x
                reduce_at(runs, 0, 2, work, work, op, totals)
                totals[0] = _evens(totals[0], totals[1], max(size, bytes_of(work)))
            else:
                runs.src = line + x
                reduce_at(runs, 0, 1, work, work, op, totals)
            if op == ADD and divisor:
                totals[0] = divided(totals[0], divisor, work)
            prefetch_far(dst + x + PREFETCH_BYTES // 4)
            if row_bytes < VEC_BYTES:
                store_first(dst, row_bytes, totals[0])
            else:
                store(dst + x, totals[0])
            if x == last:
                break
            x = min(x + VEC_BYTES, last)
        line, dst = line + batch.line_pitch, dst + batch.dst_pitch


cdef inline vec _evens(vec a, vec b, Py_ssize_t size) noexcept nogil:
    """Every other pixel, of 1, 2, 4 or 8 bytes."""
    if size > 2:
        return unzip(a, b, 4, False) if size == 4 else unzip(a, b, 8, False)
    cdef vec low = splat_i32(0x00ff00ff if size == 1 else 0xffff)
    a, b = bit_and(a, low), bit_and(b, low)
    return narrowed_in_order(narrow_i16_to_u8(a, b) if size == 1 else narrow_i32_to_u16(a, b))


cdef inline void _slide(const Reducer* reducer, Runs window, char* spare) noexcept nogil:
    """Windows of 1, 4, 16 ... pixels are each made of four of the last. The digits of the wanted
    size in base four say how many of each to lay end to end."""
    cdef Py_ssize_t pixels = window.count, rest = pixels, width = 1, covered = 0
    cdef Py_ssize_t size = reducer.pixel_bytes
    cdef Runs quadrupling = Runs(window.src, size, 4, 0, NULL, spare, 0)
    while True:
        if rest % 4:
            window.src, window.stride = quadrupling.src + covered * size, width * size
            window.count = rest % 4
            reduce_runs(reducer, &window, reducer.work)
            window.seed, covered = window.dst, covered + window.count * width
        rest //= 4
        if not rest:
            return
        quadrupling.stride, width = width * size, 4 * width
        quadrupling.length = window.length + (pixels - width) * reducer.lanes
        reduce_runs(reducer, &quadrupling, reducer.work)
        quadrupling.src = spare


cdef inline void _reduce_per_window(const Reducer* reducer, const Axis* axis, const char* line,
                                    char* results, Sample work, Operation op) noexcept nogil:
    """Pixel by pixel. A pixel's last vector spills into the next one, which is written after it."""
    cdef Py_ssize_t size = reducer.pixel_bytes, vectors = ceil_div(size, VEC_BYTES), x, i
    cdef Py_ssize_t lanes = VEC_BYTES // bytes_of(work)
    cdef const Window* windows = axis.windows
    cdef Runs runs = Runs(NULL, size, 0, 0, NULL, NULL, 0)
    cdef vec[4] totals
    cdef int part
    line += axis.before * size
    for x in range(axis.count):
        runs.src, runs.count = line + windows[x].start * size, windows[x].end - windows[x].start
        if not runs.count:
            fill_neutral(reducer, results, size)
        i = 0 if runs.count else vectors
        while i + 4 <= vectors:
            reduce_at(runs, i * lanes, 4, work, work, op, totals)
            for part in range(4):
                store(results + (i + part) * VEC_BYTES, totals[part])
            i += 4
        while i < vectors:
            reduce_at(runs, i * lanes, 1, work, work, op, totals)
            store(results + i * VEC_BYTES, totals[0])
            i += 1
        results += size


cdef inline void _reduce_blocks(const Axis* axis, const char* line, char* results, Sample work,
                                Operation op) noexcept nogil:
    """Pixels of one block each, such as four floats: a vector holds several windows."""
    cdef Py_ssize_t gap = axis.stride * BLOCK_BYTES, count = axis.size, i, k
    cdef vec total
    for i in range(ceil_div(axis.count, VEC_BLOCKS)):
        total = load_blocks(line, gap)
        for k in range(1, count):
            total = combine(total, load_blocks(line + k * BLOCK_BYTES, gap), work, op)
        store(results + i * VEC_BYTES, total)
        line += VEC_BLOCKS * gap


cdef inline void _subsample(Py_ssize_t stride, const char* src, char* dst, Py_ssize_t count,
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
