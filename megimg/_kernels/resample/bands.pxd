"""The route for short filters: a Request and a plan of its horizontal taps in, the result out.

It is chosen for enlargements and mild shrinks, where it is up to 2.4 times as fast as `strips`. The
horizontal pass goes first, by byte shuffles straight from the source, so nothing is transposed. A
task is a *band* of output rows. It is worked through in *panels* of a few columns, whose sums stay
in the nearest cache until they have been filtered vertically.

Both tables must be `is_short`, and the precision any but LONG_U8.
"""

from libc.stdint cimport int32_t
from libc.string cimport memset

from ..common.pixels cimport Pixels, holds, plane_at
from ..common.taps cimport TapTable, Window, weights_at
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)
from ..simd cimport TABLE_BYTES
from .band_passes cimport (BAND_ROWS, BAND_SOURCE_ROWS, HorizontalFilter, HorizontalPass,
                           Prefetcher, VerticalFilter, VerticalPass, horizontal_filter,
                           vertical_filter)
from .lookup_plan cimport COLUMN_BYTES, COLUMN_RUNS, SHORT_SPAN, Lookups
from .precision cimport FLOAT, Precision, row_sample, sample_bytes, sum_bytes
from .request cimport Request, plane_count, read_row, row_length, write_row
from .weighted_sum cimport cell_bytes, must_skip

cdef enum:
    BAND_BYTES = 1 << 22  # for whole rows that must be converted, unless one row needs more
    PANEL_BYTES = 20 << 10  # of sums


cdef struct BandJob:
    const Request* request
    const Lookups* plan
    HorizontalFilter filter_horizontally
    VerticalFilter filter_vertically
    Py_ssize_t bands, band  # their number in a plane, and their output rows
    Py_ssize_t panel  # in output samples
    # Offsets of a thread's buffers, and the bytes from one row in them to the next. The pitch of
    # `copies` is 0 if the source is read in place, and that of `finished` if the result is written.
    Py_ssize_t copies, sums, finished
    Py_ssize_t copies_pitch, sums_pitch, finished_pitch


cdef inline bint is_short(const TapTable* taps) noexcept nogil:
    return taps.span <= (SHORT_SPAN if taps.advance <= 1 else 4 if taps.advance == 2 else 2)


cdef inline int run_bands(const Request* request, const Lookups* plan, int threads) except -1:
    cdef Precision precision = request.precision
    cdef const TapTable* taps = &request.vertical
    cdef Py_ssize_t planes = plane_count(&request.src), size = sample_bytes(precision)
    cdef Py_ssize_t fresh = max(min(taps.advance, taps.span), 1)  # source rows for each output
    cdef Py_ssize_t samples = row_length(&request.dst), step = COLUMN_BYTES // sum_bytes(precision)
    cdef BandJob job
    job.request, job.plan = request, plan
    job.filter_horizontally = horizontal_filter(precision)
    job.filter_vertically = vertical_filter(precision)
    job.copies_pitch = job.finished_pitch = 0
    if (plan.method.length > row_length(&request.src)
            or not holds(&request.src, row_sample(precision))):
        job.copies_pitch = round_up(plan.method.length * size, 64)
    if samples < step or not holds(&request.dst, row_sample(precision)):
        job.finished_pitch = round_up(max(samples, step) * size, 64)

    # Bands that meet both filter the rows that they share, so longer filters get higher ones.
    job.band = 16 if taps.span <= 2 and taps.advance > 1 else 32 if taps.span <= 4 else BAND_ROWS
    job.band = min(job.band, (BAND_SOURCE_ROWS - taps.span) // fresh + 1,
                   max(BAND_BYTES // (fresh * job.copies_pitch + job.finished_pitch + 1), 1))
    job.bands = ceil_div(taps.outputs, job.band)
    job.band = ceil_div(taps.outputs, job.bands)
    cdef Py_ssize_t source_rows = min((job.band - 1) * fresh + taps.span, request.src.height)
    job.panel = max(PANEL_BYTES // COLUMN_BYTES // source_rows, 2) * step
    # Room for a last panel's extra step and for spills. An odd number of cache lines keeps the rows
    # out of each other's cache sets.
    cdef Py_ssize_t widest = min(job.panel + step, max(samples, step))
    job.sums_pitch = round_up(widest * sum_bytes(precision) + TABLE_BYTES, 64) | 64
    cdef Scratch used = scratch_of(0)
    job.copies = reserve(&used, source_rows * job.copies_pitch)
    job.sums = reserve(&used, (source_rows + 1) * job.sums_pitch)  # the last row is for zeros
    job.finished = reserve(&used, job.band * job.finished_pitch)

    threads = threads_worth_waking(threads, (
        <double>planes * job.bands * plan.columns
        * (source_rows * request.horizontal.span + job.band * (taps.span + 1))))
    return run_tasks(_resample_band, &job, planes * job.bands, used, threads)


cdef inline void _resample_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const BandJob* job = <const BandJob*>context
    cdef const Request* request = job.request
    cdef const Lookups* plan = job.plan
    cdef Precision precision = request.precision
    cdef Py_ssize_t top = task % job.bands * job.band, first = 0, last, y, start, end
    cdef Py_ssize_t samples = row_length(&request.dst), step = COLUMN_BYTES // sum_bytes(precision)
    cdef Py_ssize_t stride = request.dst.row_stride, pitch = job.finished_pitch
    cdef char* dst = plane_at(&request.dst, task // job.bands) + top * stride
    cdef char* results = scratch + job.finished if pitch else dst
    cdef HorizontalPass horizontal
    cdef VerticalPass vertical
    horizontal.plan, horizontal.span = plan, request.horizontal.span
    horizontal.sums, horizontal.pitch = scratch + job.sums, job.sums_pitch
    vertical.span, vertical.sums = request.vertical.span, horizontal.sums
    horizontal.signs = vertical.signs = request.signs
    vertical.height = min(job.band, request.dst.height - top)
    _list_rows(request, plane_at(&request.src, task // job.bands), top, &horizontal, &vertical)
    horizontal.prefetcher = _prefetcher(&request.src, horizontal.rows[horizontal.row_count - 1],
                                        plan.columns)
    vertical.prefetcher = _prefetcher(&request.dst, dst + vertical.height * stride,
                                      ceil_div(samples, step))
    if job.copies_pitch:
        _copy_rows(&request.src, &horizontal, scratch + job.copies, job.copies_pitch, precision)
    if samples < step:  # the rest of the step is summed too
        memset(horizontal.sums, 0, horizontal.row_count * horizontal.pitch)

    while first < plan.columns:  # no panel is under a step, unless the row is
        start, last = plan.runs[first * COLUMN_RUNS].target, first + 1
        while (last < plan.columns
               and plan.runs[(last + 1) * COLUMN_RUNS].target <= start + job.panel):
            last += 1
        if plan.runs[last * COLUMN_RUNS].target + step > samples:
            last = plan.columns
        end = max(plan.runs[last * COLUMN_RUNS].target, step)
        job.filter_horizontally(&horizontal, first, last)
        job.filter_vertically(&vertical, end - start, results + start * sample_bytes(precision),
                              pitch if pitch else stride)
        first = last
    for y in range(vertical.height if pitch else 0):
        write_row(&request.dst, dst + y * stride, 0, samples, results + y * pitch, precision)


cdef inline Prefetcher _prefetcher(const Pixels* image, const char* row,
                                   Py_ssize_t columns) noexcept nogil:
    """It stands still unless most of what lies between the rows' starts is the image's."""
    cdef bint dense = 0 < image.row_stride < 2 * image.width * image.pixel_stride
    return Prefetcher(row, image.row_stride // columns if dense else 0)


cdef inline void _list_rows(const Request* request, const char* plane, Py_ssize_t top,
                            HorizontalPass* horizontal, VerticalPass* vertical) noexcept nogil:
    """Fill in the source rows of the band that starts at output row `top`, and its taps."""
    cdef Py_ssize_t span = vertical.span, stride = request.src.row_stride, pitch = horizontal.pitch
    cdef Py_ssize_t y, k, row, first, count = 0, listed = 0  # the source row after the last one
    cdef const char* weights = <const char*>weights_at(
        &request.vertical, top * request.vertical.pitch, sum_bytes(request.precision))
    cdef const Window* windows = request.vertical.windows + top
    cdef int32_t* places = vertical.places
    cdef int cell = cell_bytes(request.precision)
    vertical.weights = weights
    for y in range(vertical.height):
        first = windows[y].first
        for row in range(max(listed, first), first + span):
            horizontal.rows[count] = plane + row * stride
            count += 1
        listed = first + span
        for k in range(span):
            places[y * span + k] = <int32_t>((count - span + k) * pitch)
    horizontal.row_count = count

    if request.precision >= FLOAT:  # a tap that must be skipped reads zeros
        memset(horizontal.sums + count * pitch, 0, pitch)
        for y in range(vertical.height):
            for k in range(span):
                if must_skip(weights + (y * (span + 1) + k) * cell, request.precision):
                    places[y * span + k] = <int32_t>(count * pitch)


cdef inline void _copy_rows(const Pixels* src, HorizontalPass* band, char* copy, Py_ssize_t pitch,
                            Precision precision) noexcept nogil:
    """Have the pass read copies of its rows, which have the right type and are long enough."""
    cdef Py_ssize_t i, size = row_length(src) * sample_bytes(precision)
    for i in range(band.row_count):
        read_row(src, band.rows[i], 0, row_length(src), copy, precision)
        memset(copy + size, 0, pitch - size)
        band.rows[i] = copy
        copy += pitch
