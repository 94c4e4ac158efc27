"""Maxima and means over windows, down and then across.

The rows of a window are reduced into one `line`, which has the padding at its ends; the line is
then reduced across. Both combine evenly spaced runs of samples, and short rows go through each
pass several at a time. Small windows mostly need no line at all. Windows that overlap much take
shortcuts whose cost does not follow their size. None of them subtracts, so a NaN or an infinity
stays in the windows that hold it.

Integers are summed in float32 or float64, whichever is exact for the window's area. The order of a
float sum follows from the geometry alone, so layouts, threads and instruction sets agree.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memset

from ..common.floats cimport load_as_f32, write_floats
from ..common.pixels cimport (F32, F64, I8, I16, I32, U8, U16, U32, Pixels, Sample, bytes_of,
                              describe, holds, plane_at, read_samples, write_samples)
from ..simd cimport (BLOCK_BYTES, TABLE_BYTES, VEC_BLOCKS, VEC_BYTES, Span, add_f32, add_f64,
                     add_i32, at_least_f32, at_least_f64, at_most_f32, at_most_f64, bit_and,
                     bit_xor, div_f32, div_f64, floor_f64, i32_to_f32, load, load_blocks,
                     load_f32_as_f64, load_first, load_once, load_span, load_tables, lookup_pair,
                     max_f32, max_f64, max_i16, max_i32, max_i8, max_u16, max_u8, mul_f32, mul_f64,
                     narrow_i16_to_u8, narrow_i32_to_u16, narrowed_in_order, prefetch_far, span_of,
                     splat_f32, splat_f64, splat_i32, store, store_first, sub_f32, sub_f64,
                     truncate_f32_to_i32, unzip, vec, where_equal)
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)

from ..._machine import require_memory


cpdef enum Reduction:
    MAXIMUM
    MEAN  # padding counts, as the zero point
    MEAN_OF_PIXELS
    SUM  # into float64


cdef enum:
    LINES_BYTES = 4096  # made at a time
    AHEAD = 16384  # bytes, at the least, from a load to its prefetch


# The pixels from `start` to `end` of an axis.
cdef struct Window:
    int32_t start, end


cdef struct Axis:
    const Window* windows
    Py_ssize_t size, stride, padding  # `size` is the longest window's
    bint regular  # else the windows are proportional, and `stride` is 1
    bint sliding  # they overlap enough for the shortcuts


cdef enum Method:
    BY_LINES  # each line is reduced across by itself
    DENSE  # several are, at every position of the window or at every other
    WIDE  # windows are reduced straight from the source
    NARROW  # likewise, several to a vector; only where look-ups reach across one


cdef struct Job:
    Pixels src, dst
    Axis down, across
    Reduction reduction
    Sample work  # the type that is combined
    bint adds
    Method method
    double divisor  # of every sum, if the pass across can divide them; else 0
    bint direct  # that pass leaves results finished, and can write them where they belong
    bint in_place  # source rows need no copy
    bint in_order  # they are short, and quickest to read one after the other
    double zero_point
    bint truncate
    const char* widths  # for each sample of an output row, its window's width in `work`
    Py_ssize_t pixel_bytes  # in `work`
    # A task is `band` output rows of `stack` units, and a unit is `together` planes.
    Py_ssize_t band, bands, stack, units, together
    Py_ssize_t lines, line_pitch  # output rows that are made at a time
    Py_ssize_t ahead  # how far beyond the source's rows to prefetch
    Py_ssize_t step  # windows to a vector, for NARROW
    uint8_t[64] starts  # for each byte of those, where its window has the first
    Py_ssize_t line, copy, spare, dense, results, prefix, suffixes  # offsets in scratch
    Py_ssize_t pitch  # of the copy, the prefix and each suffix


include "pool_parts/reduce.pxi"
include "pool_parts/down.pxi"
include "pool_parts/across.pxi"
include "pool_parts/direct.pxi"
include "pool_parts/means.pxi"
include "pool_parts/backward.pxi"
include "pool_parts/argmax.pxi"


def pool(src, dst, down, across, Reduction reduction, double zero_point, bint truncate,
         int threads):
    """Pool the View `src` into `dst`.

    An axis is (window, stride, padding), or None for proportional windows. Means of 32-bit
    integers are exact up to an area of 2**19; with `truncate` they are cut towards zero.
    """
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.reduction, job.zero_point, job.truncate = reduction, zero_point, truncate
    job.adds = reduction != MAXIMUM
    plans = [_plan_axis(&job.down, down, job.src.height, job.dst.height),
             _plan_axis(&job.across, across, job.src.width, job.dst.width)]
    job.work = _work_type(&job)
    job.pixel_bytes = job.src.lanes * bytes_of(job.work)
    job.in_place = (holds(&job.src, job.src.sample) and _can_load(job.src.sample, job.work)
                    and job.src.width * job.pixel_bytes >= VEC_BYTES)
    _choose_method(&job)
    if reduction in (MEAN, MEAN_OF_PIXELS) and not job.divisor:
        plans.append(_plan_widths(&job))

    cdef Py_ssize_t planes = job.src.batch * job.src.groups
    cdef Scratch used = scratch_of(0)
    cdef Py_ssize_t padded = (job.src.width + 2 * job.across.padding) * job.pixel_bytes
    job.pitch = round_up(job.src.width * job.pixel_bytes, 64) | 64
    job.line_pitch = round_up(padded + 4 * VEC_BYTES, 64)
    job.line = (reserve(&used, job.lines * job.line_pitch + 64)
                + (-job.across.padding * job.pixel_bytes & 63))  # so that the pixels are aligned
    job.spare = reserve(&used, padded + 4 * VEC_BYTES if job.across.sliding else 0)
    job.dense = reserve(&used, padded + 4 * VEC_BYTES)
    job.results = reserve(&used, job.lines * _results_pitch(&job))
    job.copy, job.prefix = reserve(&used, job.pitch), reserve(&used, job.pitch)
    job.suffixes = reserve(
        &used, min(job.down.size, job.src.height) * job.pitch if job.down.sliding else 0)

    threads = threads_worth_waking(
        threads, <double>planes * (job.src.height + job.dst.height) * (padded / 20.0 + 20))
    # Groups whose rows are interleaved go together, so that memory is read in order.
    job.together = 1
    if not job.down.sliding and 0 < job.src.group_stride < job.src.row_stride:
        job.together, planes = job.src.groups, job.src.batch
    # Sliding starts afresh in each band, which shows in a float's last bit: so not by `threads`.
    job.band = (max(8 * job.down.size // job.down.stride, 128) if job.down.sliding
                else ceil_div(job.dst.height, ceil_div(8 * threads, planes)))
    job.bands = ceil_div(job.dst.height, job.band)
    job.units, job.stack = planes, max(planes // (32 * threads), 1)
    run_tasks(_pool_task, &job, ceil_div(planes, job.stack) * job.bands, used, threads)
    del plans


cdef void _choose_method(Job* job) noexcept:
    cdef const Axis* across = &job.across
    cdef Py_ssize_t size = job.pixel_bytes
    cdef bint means = job.reduction in (MEAN, MEAN_OF_PIXELS)
    cdef bint padded = job.down.padding or across.padding
    cdef bint alike = (across.regular and job.down.regular and not job.truncate
                       and not (padded and (job.reduction != MEAN or job.zero_point)))
    cdef bint finished = holds(&job.dst, job.work) and (alike or not means)
    job.in_order = job.src.width * size <= 2 * LINES_BYTES
    cdef bint small = (finished and holds(&job.src, job.work) and not _has_empty_windows(job)
                       and max(job.down.size, across.size) <= SMALL)
    job.method = BY_LINES
    if small and size >= VEC_BYTES and across.size <= 2 * across.stride:
        job.method = WIDE
    elif (small and TABLE_BYTES == 64 and size <= 16 and across.regular and across.stride <= SMALL
          and (across.stride > 1 or job.src.width * size < VEC_BYTES)):
        job.method = NARROW
        _plan_narrow(job)
    elif across.regular and not across.sliding and (
            across.stride == 1 or (across.stride == 2 and size in (1, 2, 4, 8))):
        job.method = DENSE
    job.divisor = job.down.size * across.size if means and alike and job.method != BY_LINES else 0
    job.direct = finished and (job.method != BY_LINES or not means and size % VEC_BYTES == 0)

    cdef Py_ssize_t step = job.src.row_stride * min(
        job.down.stride if job.down.regular else job.down.size, ROWS_TOGETHER)
    job.lines = max(LINES_BYTES // ((job.src.width + 2 * across.padding) * size),
                    4 if job.method == NARROW else 1)
    job.lines = min(job.lines, 64)
    job.ahead = step * max(ceil_div(AHEAD, max(step, -step, 1)), job.lines)


cdef inline Py_ssize_t _alike(const Job* job, Py_ssize_t y, Py_ssize_t end) noexcept nogil:
    """How many output rows from `y` on have whole windows, evenly spaced; or else 1."""
    cdef const Window* windows = job.down.windows
    if not job.down.regular or windows[y].end - windows[y].start < job.down.size:
        return 1
    while windows[end - 1].end - windows[end - 1].start < job.down.size:
        end -= 1
    return end - y


cdef inline bint _has_empty_windows(const Job* job) noexcept nogil:
    return job.down.padding >= job.down.size or job.across.padding >= job.across.size


cdef inline Py_ssize_t _results_pitch(const Job* job) noexcept nogil:
    return round_up(job.dst.width * job.pixel_bytes + 4 * VEC_BYTES, 64)


cdef bytearray _table(Py_ssize_t size):
    require_memory(size, "the table of windows")
    return bytearray(size)


cdef bytearray _plan_axis(Axis* axis, object given, Py_ssize_t n, Py_ssize_t m):
    """Returns the memory that holds its windows."""
    cdef bytearray memory = _table(m * sizeof(Window))
    cdef Window* windows = <Window*><char*>memory
    cdef Py_ssize_t i, start
    axis.windows, axis.regular = windows, given is not None
    axis.size, axis.stride, axis.padding = given or (0, 1, 0)
    axis.sliding = axis.size > max(8, 4 * axis.stride)
    for i in range(m):
        if axis.regular:
            start = i * axis.stride - axis.padding
            windows[i] = Window(min(max(start, 0), n), min(max(start + axis.size, 0), n))
        else:
            windows[i] = Window(i * n // m, ceil_div((i + 1) * n, m))
            axis.size = max(axis.size, windows[i].end - windows[i].start)
    return memory


cdef Sample _work_type(const Job* job) noexcept:
    cdef Sample sample = job.src.sample
    cdef Py_ssize_t area = job.down.size * job.across.size
    if sample in (U32, I32, F64) or job.reduction == SUM:
        return F64
    if not job.adds:
        return sample if sample <= I16 else F32
    # Up to these areas float32 holds the sum, and a quotient cannot round across a half.
    if sample <= I16:
        return F32 if area <= (16384 if sample <= I8 else 64) else F64
    # A float sum loses a little with each addition in a row.
    return F32 if job.down.size <= 128 and (job.across.sliding or job.across.size <= 128) else F64


cdef void _pool_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t top = task % job.bands * job.band, bottom = min(top + job.band, job.dst.height)
    cdef Py_ssize_t margin = job.across.padding * job.pixel_bytes, i
    cdef Py_ssize_t first = task // job.bands * job.stack
    cdef char* line
    for i in range(min(job.lines, bottom - top) if job.method < WIDE else 0):
        line = scratch + job.line + i * job.line_pitch
        _fill_neutral(job, line, margin)
        _fill_neutral(job, line + margin + job.src.width * job.pixel_bytes, margin + 2 * VEC_BYTES)
    for i in range(first, min(first + job.stack, job.units)):
        _pool_band(job, plane_at(&job.src, i * job.together), plane_at(&job.dst, i * job.together),
                   top, bottom, scratch)


cdef inline void _pool_band(const Job* job, const char* src, char* dst, Py_ssize_t y,
                            Py_ssize_t bottom, char* scratch) noexcept nogil:
    cdef Slide slide = Slide(0, 0, 0)
    cdef Py_ssize_t group, rows
    while y < bottom:
        rows = bottom - y
        if job.method < WIDE or job.together > 1:
            rows = min(rows, job.lines)
        for group in range(job.together):
            if job.method >= WIDE:
                _pool_directly(job, src + group * job.src.group_stride, y, y + rows,
                               dst + group * job.dst.group_stride)
            else:
                _make_lines(job, src + group * job.src.group_stride, y, rows, &slide, scratch)
                _write_rows(job, y, rows,
                            dst + group * job.dst.group_stride + y * job.dst.row_stride, scratch)
        y += rows


cdef inline void _write_rows(const Job* job, Py_ssize_t top, Py_ssize_t rows, char* dst,
                             char* scratch) noexcept nogil:
    """Reduce the lines across, and finish what that gives."""
    cdef Py_ssize_t count = job.dst.width * job.src.lanes, pitch = _results_pitch(job), i
    cdef char* results
    cdef char* row
    if job.method == DENSE:
        _reduce_densely(job, scratch + job.line, rows, dst if job.direct else scratch + job.results,
                        job.dst.row_stride if job.direct else pitch)
        if job.direct:
            return
    for i in range(rows):
        row, results = dst + i * job.dst.row_stride, scratch + job.results + i * pitch
        if job.method == BY_LINES:
            results = _reduce_across(job, scratch + job.line + i * job.line_pitch,
                                     row if job.direct else results, scratch)
        if results == row:
            continue
        if job.reduction in (MEAN, MEAN_OF_PIXELS) and not job.divisor:
            _divide(job, job.down.windows[top + i].end - job.down.windows[top + i].start, results,
                    count)
        if job.adds and job.work == F32:
            write_floats(&job.dst, row, 0, count, <float*>results)
        else:
            write_samples(&job.dst, row, 0, count, job.work, results)
