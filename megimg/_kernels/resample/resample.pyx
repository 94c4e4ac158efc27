"""The separable engine: a table of taps for each axis, applied one after the other.

Filtering down an image is easy to vectorise: whole rows are multiplied by one weight. Filtering
across is not, as the taps shift from pixel to pixel. There are two ways round that.

Short filters look their taps up: a planned byte shuffle fetches one tap for every lane of a
vector. They go across first, in *bands*; direct.pxi and halves.pxi are two shortcuts.

    source --look up, across--> `sums` --down--> destination

For longer ones we filter a *strip* of output rows down, as many as a vector has lanes, and turn it
on its side. Each vector then holds one sample of every row, and filtering across is again whole
vectors times one weight, for any scale, kernel and channel count.

    source --down--> `rows` --turn--> `columns` --across--> `results` --turn back--> destination

A strip is worked through in *tiles* of output pixels, whose columns are made in *chunks* of
source samples, so that all of this stays in the nearest caches.
"""

cimport cython
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.stdint cimport INT32_MAX, int16_t, int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memmove, memset

from ..common.floats cimport read_floats, write_floats
from ..common.pixels cimport (F32, F64, I16, I32, U8, U16, U32, Pixels, as_light, bytes_of,
                              describe, holds, plane_at, read_samples, write_samples)
from ..simd cimport (BLOCK_BYTES, TABLE_BYTES, VEC_BLOCKS, VEC_BYTES, VEC_TABLES,
                     accumulate_u8_pair, add_i16, add_i32, average_u16, average_u8_as_q7, bit_and,
                     bit_or, bit_xor, gather64, gather_blocks, i32_to_f32, load, load_blocks,
                     load_once, load_tables, lookup, lookup_or_zero, lookup_pair,
                     lookup_pair_or_zero, mul_add_f32, mul_f32, mul_q15, narrow_i16_to_u8,
                     narrow_i32_to_i16, narrow_i32_to_u16, narrowed_in_order, prefetch,
                     prefetch_far, splat_f32, splat_i32, store, store_blocks, store_tables, sub_i16,
                     vec, where_nonzero_f32, zip_high, zip_low)
from ..common.taps cimport Taps, TapTable, Window, weights_at
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)
from ..common.transpose cimport riffle, transpose
from ..common.weigh cimport (DOUBLE, FLOAT, FLOAT_U16, LONG_U8, Route, SHORT_U8, bytes_from_q6,
                             flip_sign_bits, load_part, plus_times, round_unsigned, row_sample,
                             step_samples, step_vectors, sum_bytes, times, weigh_step,
                             weigh_step_exactly)

from ..._machine import require_memory

cdef enum:
    # Doubling these two moves the benchmarks by under 5%.
    CHUNK_BYTES = 2048  # of sums in each row of a chunk
    TILE = 1024  # source samples under a tile
    NEAR = 128  # bytes: how far ahead of its loads a row is asked into the nearest cache
    COPY_BYTES = 1 << 18  # for copies of source rows, unless they are already as short as can be
    MOST_COPY_BYTES = 1 << 23  # past which even those are made for one output row at a time


cdef struct Job:
    Pixels src, dst
    TapTable down, across
    Route route
    Route finish  # the route whose type the results have: FLOAT, if integers are to stay unrounded
    Py_ssize_t strips, pieces  # a task is a band, or a piece of a strip, of a plane
    Py_ssize_t band  # in output rows
    Py_ssize_t piece, tile  # in output pixels
    Py_ssize_t chunk  # in source samples
    Py_ssize_t length  # samples in a source row, after any picking
    const Window* picks  # if not NULL, only these windows of a source row are read
    const Lookups* lookups  # for bands
    bint in_place  # source rows need no copy
    bint by_window  # they are copied for each output row, and not once for the strip
    # Offsets of a thread's buffers, and the bytes from one row in them to the next.
    Py_ssize_t copies, rows, columns, finished
    Py_ssize_t copies_pitch, rows_pitch, finished_pitch


cdef struct Strip:
    const char* src  # the plane
    char* dst  # the strip's first row
    Py_ssize_t top, height
    char* scratch


include "resample_parts/down.pxi"
include "resample_parts/twins.pxi"
include "resample_parts/across.pxi"
include "resample_parts/lookups.pxi"
include "resample_parts/bands.pxi"
include "resample_parts/columns.pxi"
include "resample_parts/direct.pxi"
include "resample_parts/halves.pxi"


def resample(src, dst, Taps down not None, Taps across not None, int threads):
    """Filter the View `src` into `dst`, whose sides are the two tables' output counts.

    `dst` has the source's type, or for uint8 and uint16 it may be float32.
    """
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.down, job.across = down.table, across.table
    cdef bint widens = job.src.sample in (U8, U16) and job.dst.sample == F32
    cdef bint banded = not widens and _suits_bands(&job.down, &job.across)
    job.route = LONG_U8 if widens and job.src.sample == U8 else _choose_route(&job, banded)
    job.finish = FLOAT if widens and job.route != DOUBLE else job.route
    job.length, job.picks = job.src.width * job.src.lanes, NULL
    if not banded or job.route in (LONG_U8, DOUBLE):
        _run_strips(job, threads)
    elif _suits_halving(&job):
        _run_halving(&job, threads)
    elif _suits_direct(&job):
        _run_direct(&job, across, threads)
    else:
        _run_bands(&job, across, threads)


cdef int _run_strips(Job job, int threads) except -1:
    cdef Py_ssize_t lanes = job.src.lanes, planes = job.src.batch * job.src.groups
    if holds(&job.src, row_sample(job.route)) and _picking_pays(&job):
        job.picks, job.across.windows = job.across.windows, job.across.abutting
        job.across.advance = job.across.span
        job.length = job.dst.width * job.across.span * lanes
    job.in_place = (holds(&job.src, row_sample(job.route)) and not job.picks
                    and job.length >= step_samples(job.route))
    threads = threads_worth_waking(threads, (
        <double>planes * job.dst.height * sum_bytes(job.route) / 40
        * (job.length * (job.down.span + 2.0) + job.dst.width * lanes * (job.across.span + 2.0))))

    job.strips = ceil_div(job.dst.height, VEC_BYTES // sum_bytes(job.route))
    cdef Scratch scratch = _lay_out_tiles(&job)
    job.pieces = ceil_div(4 * threads, planes * job.strips) if threads > 1 else 1
    job.piece = round_up(ceil_div(job.dst.width, job.pieces), job.tile)
    job.pieces = ceil_div(job.dst.width, job.piece)
    return run_tasks(_resample_piece, &job, planes * job.strips * job.pieces, scratch, threads)


cdef Route _choose_route(const Job* job, bint across_first) noexcept:
    cdef Py_ssize_t taps = job.down.span + job.across.span
    # Each float32 addition may lose 1/500 of a 16-bit level, and in flat areas all lose alike.
    cdef Py_ssize_t float_taps = 192 if job.src.sample in (U16, I16) else 4096
    if job.src.sample in (U32, I32, F64) or taps > float_taps:
        return DOUBLE
    if as_light(&job.src):
        return FLOAT
    if job.src.sample == U8 and across_first:
        return SHORT_U8 if _short_sums_will_do(&job.across, &job.down) else LONG_U8
    if job.src.sample == U8:
        return SHORT_U8 if _short_sums_will_do(&job.down, &job.across) else LONG_U8
    return FLOAT_U16 if job.src.sample == U16 else FLOAT


cdef bint _short_sums_will_do(const TapTable* first, const TapTable* second) noexcept:
    """Whether 16-bit sums cannot overflow, and stay under half a level from exact on any image."""
    if not first.twice or not second.twice or first.gain > 1.95 or second.gain > 1.95:
        return False
    # Samples lie within 128 of their middle. Each product is rounded: to Q7, and then to Q6.
    cdef double first_error = 128 * first.q14_error + first.span / 256.0
    cdef double second_error = 128 * first.gain * second.q14_error + second.span / 128.0
    return first_error * second.gain + second_error < 0.49


cdef void _read_row(const Job* job, const char* row, Py_ssize_t first, Py_ssize_t count,
                    char* copy) noexcept nogil:
    """Part of a source row, as the type that the route takes."""
    if job.route == FLOAT:
        read_floats(&job.src, row, first, count, <float*>copy)
    else:
        read_samples(&job.src, row, first, count, row_sample(job.route), copy)


cdef void _write_row(const Job* job, char* row, Py_ssize_t first, Py_ssize_t count,
                     const char* results) noexcept nogil:
    if job.finish == FLOAT:
        write_floats(&job.dst, row, first, count, <const float*>results)
    else:
        write_samples(&job.dst, row, first, count, row_sample(job.finish), results)


cdef bint _picking_pays(const Job* job) noexcept:
    """Whether to copy out the windows of a row, because most pixels lie between them."""
    cdef const Window* windows = job.across.windows
    cdef double reach = windows[job.dst.width - 1].first - windows[0].first
    # Picking a window costs about as much as filtering and turning eight samples and a quarter
    # of its own.
    return (reach / job.dst.width - 1.25 * job.across.span) * job.src.lanes > 8


cdef Scratch _lay_out_tiles(Job* job) noexcept:
    """Choose the tile and the chunk, and place the buffers."""
    cdef Py_ssize_t size = sum_bytes(job.route), row_bytes = bytes_of(row_sample(job.route))
    cdef Py_ssize_t lanes = job.src.lanes, advance = max(job.across.advance, 1)
    cdef Py_ssize_t step = step_samples(job.route), strip_rows = VEC_BYTES // size
    cdef Scratch used = scratch_of(0)
    cdef Py_ssize_t source_rows = min(strip_rows * job.down.advance + job.down.span, job.src.height)

    job.tile = max((2 * TILE if job.picks else TILE) // (advance * lanes), 1)
    if job.tile * lanes > 16:  # whole blocks to turn back
        job.tile = round_up(job.tile, 16 if lanes % 4 else 4 if lanes % 16 else 1)
    job.tile = min(job.tile, job.dst.width)
    job.by_window = job.picks != NULL or (
        not job.in_place and source_rows * step * row_bytes > MOST_COPY_BYTES)
    if job.by_window:
        source_rows = job.down.span
    if job.picks:
        job.chunk = job.tile * advance * lanes
    elif job.in_place:
        job.chunk = CHUNK_BYTES // size
    else:
        job.chunk = min(CHUNK_BYTES // size, COPY_BYTES // (source_rows * row_bytes))
    job.chunk = round_up(max(min(job.chunk, job.length), 1), step)

    # The spare cache line keeps the rows of a buffer out of each other's cache sets.
    job.copies_pitch = 0 if job.in_place else job.chunk * row_bytes + 64
    job.rows_pitch = job.chunk * size + 64
    job.finished_pitch = round_up(job.tile * lanes * bytes_of(row_sample(job.finish)), 128) + 64
    job.copies = reserve(&used, source_rows * job.copies_pitch)
    job.rows = reserve(  # `results` takes turns with it
        &used, max(strip_rows * job.rows_pitch, round_up(job.tile * lanes, 16) * VEC_BYTES))
    job.columns = step * VEC_BYTES + reserve(
        &used, ((job.tile * advance + job.across.span) * lanes + 3 * step) * VEC_BYTES)
    job.finished = reserve(&used, strip_rows * job.finished_pitch)
    return used


cdef void _resample_piece(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t strip_rows = VEC_BYTES // sum_bytes(job.route), lanes = job.src.lanes
    cdef Py_ssize_t plane = task // job.pieces // job.strips
    cdef Strip strip
    strip.top = task // job.pieces % job.strips * strip_rows
    strip.height = min(strip_rows, job.dst.height - strip.top)
    strip.src = plane_at(&job.src, plane)
    strip.dst = plane_at(&job.dst, plane) + strip.top * job.dst.row_stride
    strip.scratch = scratch
    # Lanes past the image's last row are computed too, and stray floats could be slow subnormals.
    memset(scratch + job.rows + strip.height * job.rows_pitch, 0,
           (strip_rows - strip.height) * job.rows_pitch)

    cdef vec* columns = <vec*>(scratch + job.columns)
    cdef Py_ssize_t left = task % job.pieces * job.piece, right
    cdef Py_ssize_t end = min(left + job.piece, job.dst.width)
    cdef Py_ssize_t start = 0, ready = 0, needed  # `columns` holds the samples start..ready
    while left < end:
        right = min(left + job.tile, end)
        needed = job.across.windows[left].first * lanes
        if needed < ready:  # keep what this tile shares with the last
            memmove(columns, columns + (needed - start), (ready - needed) * sizeof(vec))
        start, ready = needed, max(ready, needed)
        needed = (job.across.windows[right - 1].first + job.across.span) * lanes
        while ready < needed:
            ready = _make_columns(job, &strip, ready, needed, columns + (ready - start))
        _finish_tile(job, &strip, left, right)
        left = right
