"""The two passes over a *panel*, which is a few columns of a band of rows.

    source rows --horizontal, by byte shuffles--> sums --vertical--> destination

Each pass is compiled for every precision, reach and common span, and bands.pxd picks its routines
once for a call. A panel is at least a column wide, and a row of its sums has a spare table at its
end, where the horizontal pass's stores spill.
"""

from libc.stdint cimport int32_t

from ..simd cimport (BLOCK_BYTES, TABLE_BYTES, VEC_BYTES, load, narrowed_in_order, prefetch,
                     prefetch_far, splat_i32, store, vec)
from .lookup_plan cimport (COLUMN_BYTES, COLUMN_RUNS, EACH, GATHERED, PAIRED, SHARED, SHORT_SPAN,
                           Lookups, Reach)
from .lookup_sum cimport Half, horizontal_sum, load_column, store_runs
from .precision cimport DOUBLE, FLOAT, FLOAT_U16, SHORT_U8, Precision, sample_bytes, sum_bytes
from .weighted_sum cimport PREFETCH_BYTES, add_product, cell_bytes, narrowed, splat_weight

cdef enum:
    BAND_ROWS = 64  # the most output rows
    BAND_SOURCE_ROWS = 72
    UNROLL_ALL = VEC_BYTES > BLOCK_BYTES  # the portable build would take twice as long


# Panels cut across the order of memory, so as they go they prefetch the next band, in order.
cdef struct Prefetcher:
    const char* next
    Py_ssize_t pace  # bytes for each row of a column


cdef struct HorizontalPass:
    const Lookups* plan
    Py_ssize_t span, row_count
    const char* rows[BAND_SOURCE_ROWS]  # only those that the band reads
    char* sums  # a panel's, for each of `rows`
    Py_ssize_t pitch
    int32_t signs
    Prefetcher prefetcher


cdef struct VerticalPass:
    Py_ssize_t span, height
    int32_t places[BAND_ROWS * SHORT_SPAN]  # of the sums of `span` rows for each output, in bytes
    const char* weights  # the table's cells, from the first output on
    const char* sums
    int32_t signs
    Prefetcher prefetcher


# Fills the sums from the plan's columns `first` to `last`.
ctypedef void (*HorizontalFilter)(HorizontalPass* band, Py_ssize_t first,
                                  Py_ssize_t last) noexcept nogil
# Writes so many samples of each output row.
ctypedef void (*VerticalFilter)(VerticalPass* band, Py_ssize_t samples, char* dst,
                                Py_ssize_t stride) noexcept nogil


cdef inline HorizontalFilter horizontal_filter(Precision precision) noexcept nogil:
    if precision == SHORT_U8:
        return _horizontal_u8
    if precision == DOUBLE:
        return _horizontal_f64
    return _horizontal_u16 if precision == FLOAT_U16 else _horizontal_f32


cdef inline void _horizontal_u8(HorizontalPass* band, Py_ssize_t first,
                                Py_ssize_t last) noexcept nogil:
    _horizontal_by_reach(band, first, last, SHORT_U8)


cdef inline void _horizontal_u16(HorizontalPass* band, Py_ssize_t first,
                                 Py_ssize_t last) noexcept nogil:
    _horizontal_by_reach(band, first, last, FLOAT_U16)


cdef inline void _horizontal_f32(HorizontalPass* band, Py_ssize_t first,
                                 Py_ssize_t last) noexcept nogil:
    _horizontal_by_reach(band, first, last, FLOAT)


cdef inline void _horizontal_f64(HorizontalPass* band, Py_ssize_t first,
                                 Py_ssize_t last) noexcept nogil:
    _horizontal_by_reach(band, first, last, DOUBLE)


cdef inline void _horizontal_by_reach(HorizontalPass* band, Py_ssize_t first, Py_ssize_t last,
                                      Precision precision) noexcept nogil:
    cdef Reach reach = band.plan.method.reach
    if reach == PAIRED and TABLE_BYTES > BLOCK_BYTES:
        _horizontal_by_span(band, first, last, precision, PAIRED)
    elif reach == SHARED:
        _horizontal_by_span(band, first, last, precision, SHARED)
    elif reach == GATHERED and precision != DOUBLE:
        _horizontal(band, first, last, 2, precision, GATHERED)
    else:
        _horizontal_by_span(band, first, last, precision, EACH)


cdef inline void _horizontal_by_span(HorizontalPass* band, Py_ssize_t first, Py_ssize_t last,
                                     Precision precision, Reach reach) noexcept nogil:
    if band.span == 2:
        _horizontal(band, first, last, 2, precision, reach)
    elif band.span == 4:
        _horizontal(band, first, last, 4, precision, reach)
    elif precision == DOUBLE:
        _horizontal(band, first, last, band.span, precision, reach)
    elif band.span == 3 and UNROLL_ALL:
        _horizontal(band, first, last, 3, precision, reach)
    elif band.span == 6 and UNROLL_ALL and reach != PAIRED:
        _horizontal(band, first, last, 6, precision, reach)
    elif band.span == 8 and UNROLL_ALL and reach != PAIRED:
        _horizontal(band, first, last, 8, precision, reach)
    else:
        _horizontal(band, first, last, band.span, precision, reach)


cdef inline void _horizontal(HorizontalPass* band, Py_ssize_t first, Py_ssize_t last,
                             Py_ssize_t span, Precision precision, Reach reach) noexcept nogil:
    cdef Lookups plan = band.plan[0]
    cdef Py_ssize_t pixel = plan.method.lanes * sample_bytes(precision), size = sum_bytes(precision)
    cdef Py_ssize_t origin = plan.runs[first * COLUMN_RUNS].target, pitch = band.pitch
    cdef Py_ssize_t pace = band.prefetcher.pace, count = band.row_count, column, i, near
    cdef Py_ssize_t[COLUMN_RUNS] places
    cdef const char* later = band.prefetcher.next
    cdef const char* row
    cdef char* sums
    cdef Half[2] halves
    cdef vec[2] totals
    cdef int half, signs = band.signs
    for column in range(first, last):
        load_column(&plan, column, halves, span, False, precision, reach)
        for i in range(COLUMN_RUNS):
            places[i] = (plan.runs[column * COLUMN_RUNS + i].target - origin) * size
        sums, near = band.sums, halves[1].at + PREFETCH_BYTES
        for i in range(count):
            row = band.rows[i]
            for half in range(2):
                totals[half] = horizontal_sum(row, &halves[half], pixel, span, signs, precision,
                                              reach)
            store_runs(sums, places, totals)
            prefetch(row + near)
            prefetch_far(later)
            if reach == PAIRED:
                prefetch(row + near + 64)
            if pace > 64:
                prefetch_far(later + 64)
            sums, later = sums + pitch, later + pace
    band.prefetcher.next = later


cdef inline VerticalFilter vertical_filter(Precision precision) noexcept nogil:
    if precision == SHORT_U8:
        return _vertical_u8
    if precision == DOUBLE:
        return _vertical_f64
    return _vertical_u16 if precision == FLOAT_U16 else _vertical_f32


cdef inline void _vertical_u8(VerticalPass* band, Py_ssize_t samples, char* dst,
                              Py_ssize_t stride) noexcept nogil:
    _vertical_by_span(band, samples, dst, stride, SHORT_U8)


cdef inline void _vertical_u16(VerticalPass* band, Py_ssize_t samples, char* dst,
                               Py_ssize_t stride) noexcept nogil:
    _vertical_by_span(band, samples, dst, stride, FLOAT_U16)


cdef inline void _vertical_f32(VerticalPass* band, Py_ssize_t samples, char* dst,
                               Py_ssize_t stride) noexcept nogil:
    _vertical_by_span(band, samples, dst, stride, FLOAT)


cdef inline void _vertical_f64(VerticalPass* band, Py_ssize_t samples, char* dst,
                               Py_ssize_t stride) noexcept nogil:
    _vertical_by_span(band, samples, dst, stride, DOUBLE)


cdef inline void _vertical_by_span(VerticalPass* band, Py_ssize_t samples, char* dst,
                                   Py_ssize_t stride, Precision precision) noexcept nogil:
    if band.span == 2:
        _vertical(band, samples, dst, stride, 2, precision)
    elif band.span == 4:
        _vertical(band, samples, dst, stride, 4, precision)
    elif band.span == 3 and UNROLL_ALL:
        _vertical(band, samples, dst, stride, 3, precision)
    elif band.span == 6 and UNROLL_ALL:
        _vertical(band, samples, dst, stride, 6, precision)
    elif band.span == 8 and UNROLL_ALL:
        _vertical(band, samples, dst, stride, 8, precision)
    else:
        _vertical(band, samples, dst, stride, band.span, precision)


cdef inline void _vertical(VerticalPass* band, Py_ssize_t samples, char* dst, Py_ssize_t stride,
                           Py_ssize_t span, Precision precision) noexcept nogil:
    cdef Py_ssize_t size = sum_bytes(precision), step = COLUMN_BYTES // size, last = samples - step
    cdef Py_ssize_t x, k, pace = band.prefetcher.pace
    cdef const int32_t* places = band.places
    cdef const char* cells = band.weights
    cdef const char* sums = band.sums
    cdef const char* later = band.prefetcher.next
    cdef const char* rows[SHORT_SPAN]
    cdef vec[SHORT_SPAN] weights
    cdef vec[2] totals
    cdef char* at
    cdef int half, signs = band.signs, cell = cell_bytes(precision)
    for _ in range(band.height):
        for k in range(span):
            rows[k], weights[k] = sums + places[k], splat_weight(cells + k * cell, precision)
        x = 0
        while True:  # the last step overlaps the one before
            totals[0] = totals[1] = splat_i32(0)
            for k in range(span):
                for half in range(2):
                    totals[half] = add_product(
                        totals[half], load(rows[k] + x * size + half * VEC_BYTES), weights[k],
                        k == 0, precision)
            at = dst + x * sample_bytes(precision)
            prefetch_far(later)
            if precision >= FLOAT:
                if VEC_BYTES == 64:
                    prefetch_far(later + 64)
                store(at, totals[0])
                store(at + VEC_BYTES, totals[1])
            else:
                store(at, narrowed_in_order(narrowed(totals, signs, precision)))
            later += pace
            if x == last:
                break
            x = min(x + step, last)
        places, cells, dst = places + span, cells + (span + 1) * cell, dst + stride
    band.prefetcher.next = later
