"""Runs a pooling job by the route that was chosen: its scratch memory, its tasks and their loop.

A task is a band of output rows of a few planes. Unless the passes are fused, it makes several lines
at a time, as many as stay in the first cache, reduces them horizontally, and finishes the results:
sums become means, and the work type becomes the destination's.
"""

from ..common.floats cimport write_floats
from ..common.pixels cimport F32, Pixels, holds, plane_at, write_samples
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)
from ..simd cimport VEC_BYTES
from .fused cimport Fused, plan_narrow_pixels, pool_fused
from .horizontal cimport HorizontalPass, LineBatch, reduce_densely, reduce_line
from .means cimport Mean, divide_sums
from .reducer cimport ADD, Reducer, can_load, fill_neutral
from .routes cimport DENSE, FUSED, NARROW_PIXELS, SLIDING, SLIDING_ROWS, Route
from .runs cimport PREFETCH_BYTES
from .vertical cimport (MAX_ROWS_TOGETHER, Slide, VerticalPass, make_lines, slide_period,
                        start_slide)
from .windows cimport Axis, Window


cdef enum:
    _LINES_BYTES = 4096  # that are made at a time


cdef struct Pooling:
    Pixels src, dst
    Axis vertical, horizontal
    Reducer reducer
    Route route
    double divisor  # of every sum, if the horizontal pass divides them; else 0
    const Mean* mean  # if they are divided after it; else NULL


cdef struct PoolJob:
    const Pooling* pooling
    Py_ssize_t band, bands, stack, planes  # a task is `band` output rows of `stack` planes
    Py_ssize_t lines  # output rows that are made at a time
    Py_ssize_t ahead  # how far beyond the source's rows to prefetch
    Fused fused
    Py_ssize_t line, spare, dense, results, copy, prefix, suffixes  # offsets in scratch
    Py_ssize_t line_pitch, results_pitch, row_pitch


cdef inline int run_pooling(const Pooling* pooling, int threads) except -1:
    cdef const Pixels* src = &pooling.src
    cdef const Axis* vertical = &pooling.vertical
    cdef Py_ssize_t pixels = pooling.horizontal.before + src.width + pooling.horizontal.after
    cdef Py_ssize_t line_bytes = pixels * pooling.reducer.pixel_bytes, height = pooling.dst.height
    cdef Py_ssize_t step = src.row_stride * min(
        vertical.stride if vertical.regular else vertical.size, MAX_ROWS_TOGETHER)
    cdef bint is_narrow = pooling.route.horizontal == NARROW_PIXELS
    cdef PoolJob job
    job.pooling, job.planes = pooling, src.batch * src.groups
    job.lines = min(max(_LINES_BYTES // line_bytes, 4 if is_narrow else 1), 64)
    job.ahead = step * max(ceil_div(PREFETCH_BYTES, max(step, -step, 1)), job.lines)

    threads = threads_worth_waking(
        threads, <double>job.planes * (src.height + height) * (line_bytes / 20.0 + 20))
    job.band = (slide_period(vertical) if pooling.route.vertical == SLIDING_ROWS
                else ceil_div(height, ceil_div(8 * threads, job.planes)))
    job.bands, job.stack = ceil_div(height, job.band), max(job.planes // (32 * threads), 1)
    cdef Py_ssize_t tasks = ceil_div(job.planes, job.stack) * job.bands
    if pooling.route.vertical != FUSED:
        return run_tasks(_two_pass_task, &job, tasks, _plan_scratch(&job, line_bytes), threads)

    cdef Fused* fused = &job.fused
    fused.src, fused.dst, fused.reducer = src, &pooling.dst, &pooling.reducer
    fused.vertical, fused.horizontal = vertical, &pooling.horizontal
    fused.divisor, fused.ahead, fused.rows, fused.step = pooling.divisor, job.ahead, job.lines, 0
    if is_narrow:
        plan_narrow_pixels(fused)
    return run_tasks(_fused_task, &job, tasks, scratch_of(0), threads)


cdef inline Scratch _plan_scratch(PoolJob* job, Py_ssize_t line_bytes) noexcept nogil:
    cdef const Pooling* pooling = job.pooling
    cdef Py_ssize_t size = pooling.reducer.pixel_bytes, room = line_bytes + 4 * VEC_BYTES
    cdef Py_ssize_t suffixes = min(pooling.vertical.size, pooling.src.height)
    cdef Scratch used = scratch_of(0)
    job.line_pitch = round_up(room, 64)
    job.results_pitch = round_up(pooling.dst.width * size + 4 * VEC_BYTES, 64)
    job.row_pitch = round_up(pooling.src.width * size, 64) | 64
    job.line = (reserve(&used, job.lines * job.line_pitch + 64)
                + (-pooling.horizontal.before * size & 63))  # so that the pixels are aligned
    job.spare = reserve(&used, room if pooling.route.horizontal == SLIDING else 0)
    job.dense = reserve(&used, room)
    job.results = reserve(&used, job.lines * job.results_pitch)
    job.copy, job.prefix = reserve(&used, job.row_pitch), reserve(&used, job.row_pitch)
    job.suffixes = reserve(
        &used, suffixes * job.row_pitch if pooling.route.vertical == SLIDING_ROWS else 0)
    return used


cdef inline void _fused_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const PoolJob* job = <const PoolJob*>context
    cdef const Fused* fused = &job.fused
    cdef Py_ssize_t top = task % job.bands * job.band, first = task // job.bands * job.stack, plane
    for plane in range(first, min(first + job.stack, job.planes)):
        pool_fused(fused, plane_at(fused.src, plane), top, min(top + job.band, fused.dst.height),
                   plane_at(fused.dst, plane))


cdef inline void _two_pass_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const PoolJob* job = <const PoolJob*>context
    cdef const Pooling* pooling = job.pooling
    cdef const Reducer* reducer = &pooling.reducer
    cdef const Pixels* src = &pooling.src
    cdef Py_ssize_t top = task % job.bands * job.band, first = task // job.bands * job.stack
    cdef Py_ssize_t bottom = min(top + job.band, pooling.dst.height), i, y, end
    cdef Py_ssize_t size = reducer.pixel_bytes, before = pooling.horizontal.before * size
    cdef bint in_place = (holds(src, src.sample) and can_load(src.sample, reducer.work)
                          and src.width * size >= VEC_BYTES)
    cdef VerticalPass vertical = VerticalPass(
        pooling.route.vertical, reducer, &pooling.vertical, src, in_place, job.ahead,
        scratch + job.copy, scratch + job.prefix, scratch + job.suffixes, job.row_pitch)
    cdef HorizontalPass horizontal = HorizontalPass(
        pooling.route.horizontal, reducer, &pooling.horizontal, pooling.divisor,
        scratch + job.dense, scratch + job.spare)
    cdef LineBatch batch = LineBatch(scratch + job.line, scratch + job.results, 0, job.line_pitch,
                                     job.results_pitch)
    cdef char* line
    cdef const char* plane
    cdef char* dst
    cdef Slide slide
    for i in range(min(job.lines, bottom - top)):
        line = scratch + job.line + i * job.line_pitch
        fill_neutral(reducer, line, before)
        fill_neutral(reducer, line + before + src.width * size,
                     pooling.horizontal.after * size + 2 * VEC_BYTES)
    for i in range(first, min(first + job.stack, job.planes)):
        plane, dst = plane_at(src, i), plane_at(&pooling.dst, i)
        slide, y = start_slide(&vertical, plane, top), top
        while y < bottom:
            end = min(y + job.lines, bottom)
            make_lines(&vertical, plane, y, end, &slide, scratch + job.line + before,
                       job.line_pitch)
            batch.count = end - y
            _write_rows(&horizontal, batch, pooling.mean, pooling.vertical.windows + y,
                        &pooling.dst, dst + y * pooling.dst.row_stride)
            y = end


cdef inline void _write_rows(const HorizontalPass* horizontal, LineBatch batch, const Mean* mean,
                             const Window* windows, const Pixels* dst, char* row) noexcept nogil:
    """Reduce the lines, whose vertical `windows` these are, into the rows from `row` on."""
    cdef const Reducer* reducer = horizontal.reducer
    cdef Py_ssize_t count = dst.width * dst.lanes, i
    cdef bint is_dense = horizontal.route == DENSE
    # Results that need no finishing go straight to the destination, if none spill over its rows.
    cdef bint direct = (not mean and holds(dst, reducer.work)
                        and (is_dense or reducer.pixel_bytes % VEC_BYTES == 0))
    cdef char* results
    if direct:
        batch.dst, batch.dst_pitch = row, dst.row_stride
    if is_dense:
        reduce_densely(horizontal, batch)
        if direct:
            return
    for i in range(batch.count):
        results = batch.dst + i * batch.dst_pitch
        if not is_dense:
            results = reduce_line(horizontal, batch.lines + i * batch.line_pitch, results)
        if mean:
            divide_sums(mean, reducer, windows[i].end - windows[i].start, results, count)
        if results != row and reducer.op == ADD and reducer.work == F32:
            write_floats(dst, row, 0, count, <float*>results)
        elif results != row:
            write_samples(dst, row, 0, count, reducer.work, results)
        row += dst.row_stride
