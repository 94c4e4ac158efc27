"""Maxima and means over windows, down and then across.

The rows of a window are reduced into one `line`, which has the padding at its ends; the line is
then reduced across. Both are one loop, `_reduce`, which combines evenly spaced runs of samples.
Windows that overlap much take shortcuts whose cost does not follow their size. None of them
subtracts, so a NaN or an infinity stays in the windows that hold it.

Integers are summed in float32 or float64, whichever is exact for the window's area. The order of a
float sum follows from the geometry alone, so layouts, threads and instruction sets agree.
"""

from libc.math cimport INFINITY, NAN
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from .floats cimport load_as_f32, write_floats
from .pixels cimport (F32, F64, I8, I16, I32, U8, U16, U32, Pixels, Sample, bytes_of, describe,
                      holds, plane_at, read_samples, write_samples)
from .simd cimport (BLOCK_BYTES, VEC_BLOCKS, VEC_BYTES, add_f32, add_f64, at_least_f64, bit_and,
                    bit_or, div_f32, div_f64, floor_f64, gather32, i32_to_f32, load, load_blocks,
                    load_f32_as_f64, max_f32, max_f64, max_i16, max_i32, max_i8, max_u16, max_u8,
                    mul_f32, mul_f64, mul_i32, narrow_i16_to_u8, narrow_i32_to_u16,
                    narrowed_in_order, splat_f32, splat_f64, splat_i32, store, sub_f32, sub_f64,
                    truncate_f32_to_i32, unzip, vec, where_equal, where_negative_i32)
from .tasks cimport (
    Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of, threads_worth_waking
)

from .._machine import require_memory


cpdef enum Reduction:
    MAXIMUM
    MEAN  # padding counts, as the zero point
    MEAN_OF_PIXELS
    SUM  # into float64


# The pixels from `start` to `end` of an axis.
cdef struct Window:
    int32_t start, end


cdef struct Axis:
    const Window* windows
    Py_ssize_t size, stride, padding  # `size` is the longest window's
    bint regular  # else the windows are proportional, and `stride` means nothing
    bint sliding  # they overlap enough for the shortcuts


cdef struct Job:
    Pixels src, dst
    Axis down, across
    Reduction reduction
    Sample work  # the type that is combined
    bint adds
    bint direct  # results need no finishing, and can be written where they belong
    bint in_place  # source rows need no copy
    double zero_point
    bint truncate
    const char* widths  # for each sample of an output row, its window's width in `work`
    Py_ssize_t pixel_bytes  # in `work`
    Py_ssize_t band, bands, together  # a task is `band` output rows of `together` planes
    Py_ssize_t line, copy, spare, dense, results, prefix, suffixes, pitch  # offsets in scratch


include "pool_parts/reduce.pxi"
include "pool_parts/down.pxi"
include "pool_parts/across.pxi"
include "pool_parts/backward.pxi"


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
    job.direct = not job.adds and holds(&job.dst, job.work) and job.pixel_bytes % VEC_BYTES == 0
    if reduction in (MEAN, MEAN_OF_PIXELS):
        plans.append(_plan_widths(&job))

    cdef Py_ssize_t planes = job.src.batch * job.src.groups
    cdef Scratch used = scratch_of(0)
    cdef Py_ssize_t padded = (job.src.width + 2 * job.across.padding) * job.pixel_bytes
    job.pitch = round_up(job.src.width * job.pixel_bytes, 64) | 64
    job.line = reserve(&used, padded + 4 * VEC_BYTES)
    job.spare = reserve(&used, padded + 4 * VEC_BYTES if job.across.sliding else 0)
    job.dense = reserve(&used, padded + 4 * VEC_BYTES)
    job.results = reserve(&used, job.dst.width * job.pixel_bytes + 4 * VEC_BYTES)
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
    run_tasks(_pool_band, &job, planes * job.bands, used, threads)
    del plans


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


cdef bytearray _plan_widths(Job* job):
    cdef bytearray memory = _table(job.dst.width * job.pixel_bytes + VEC_BYTES)
    cdef char* widths = memory
    cdef Py_ssize_t x, i, width, lanes = job.src.lanes
    for x in range(job.dst.width):
        width = job.across.windows[x].end - job.across.windows[x].start
        for i in range(x * lanes, (x + 1) * lanes):
            if job.work == F32:
                (<float*>widths)[i] = width
            else:
                (<double*>widths)[i] = width
    job.widths = widths
    return memory


cdef void _pool_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef const char* first_src = plane_at(&job.src, task // job.bands * job.together)
    cdef char* first_dst = plane_at(&job.dst, task // job.bands * job.together)
    cdef Py_ssize_t y, group, top = task % job.bands * job.band
    cdef Py_ssize_t margin = job.across.padding * job.pixel_bytes
    cdef Py_ssize_t row_bytes = job.src.width * job.pixel_bytes
    cdef char* line = scratch + job.line + margin
    cdef Slide slide = Slide(0, 0, 0)
    _fill_neutral(job, line - margin, margin)
    _fill_neutral(job, line + row_bytes, margin + 2 * VEC_BYTES)

    for y in range(top, min(top + job.band, job.dst.height)):
        for group in range(job.together):
            _pool_row(job, first_src + group * job.src.group_stride, job.down.windows[y], &slide,
                      first_dst + group * job.dst.group_stride + y * job.dst.row_stride, scratch)


cdef inline void _pool_row(const Job* job, const char* src, Window window, Slide* slide, char* dst,
                           char* scratch) noexcept nogil:
    cdef Py_ssize_t row_bytes = job.src.width * job.pixel_bytes
    cdef Py_ssize_t count = job.dst.width * job.src.lanes
    cdef char* line = scratch + job.line + job.across.padding * job.pixel_bytes
    cdef char* results
    if window.start == window.end:
        _fill_neutral(job, line, row_bytes)
    elif job.down.sliding:
        _slide_down(job, src, window, slide, line, scratch)
    else:
        _reduce_down(job, src, window.start, window.end, NULL, line, scratch)
    store(line + row_bytes, _neutral(job))  # a row shorter than a vector spoils its margin

    results = _reduce_across(job, dst if job.direct else scratch + job.results, scratch)
    if results == dst:
        return
    if job.reduction in (MEAN, MEAN_OF_PIXELS):
        _divide(job, window.end - window.start, results, count)
    if job.adds and job.work == F32:
        write_floats(&job.dst, dst, 0, count, <float*>results)
    else:
        write_samples(&job.dst, dst, 0, count, job.work, results)


cdef inline void _divide(const Job* job, Py_ssize_t height, char* sums,
                         Py_ssize_t count) noexcept nogil:
    if job.work == F32:
        _divide_as(job, height, sums, count, 4)
    else:
        _divide_as(job, height, sums, count, 8)


cdef inline void _divide_as(const Job* job, Py_ssize_t height, char* sums, Py_ssize_t count,
                            int size) noexcept nogil:
    cdef bint by_area = job.reduction == MEAN and job.down.regular, shifted = job.zero_point != 0
    cdef bint truncate = job.truncate, single = size == 4
    cdef double area = <double>job.down.size * job.across.size
    cdef vec areas = splat_f32(area) if single else splat_f64(area)
    cdef vec heights = splat_f32(height) if single else splat_f64(height)
    cdef vec zeros = splat_f32(job.zero_point) if single else splat_f64(job.zero_point)
    cdef const char* widths = job.widths
    cdef vec v, pixels
    cdef Py_ssize_t i
    for i in range(ceil_div(count * size, VEC_BYTES)):
        v, pixels = load(sums + i * VEC_BYTES), load(widths + i * VEC_BYTES)
        pixels = mul_f32(pixels, heights) if single else mul_f64(pixels, heights)
        if by_area and shifted:
            v = (add_f32(v, mul_f32(sub_f32(areas, pixels), zeros)) if single
                 else add_f64(v, mul_f64(sub_f64(areas, pixels), zeros)))
        if by_area:
            pixels = areas
        v = div_f32(v, pixels) if single else div_f64(v, pixels)
        if truncate:
            v = i32_to_f32(truncate_f32_to_i32(v)) if single else _truncate_f64(v)
        store(sums + i * VEC_BYTES, v)


cdef inline vec _truncate_f64(vec v) noexcept nogil:
    cdef vec zero = splat_f64(0)
    return sub_f64(floor_f64(at_least_f64(v, zero)),
                   floor_f64(at_least_f64(sub_f64(zero, v), zero)))
