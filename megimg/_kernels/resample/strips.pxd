"""The general route: any Request in, its destination filled.

It is chosen for long filters, for wide sums, and for integers that become floats. A *strip* of
output rows, as many as a vector has lanes, is filtered vertically and transposed. Filtering
horizontally is then again whole vectors times one weight.

    source --vertical--> sums --transpose--> columns --horizontal--> sums --transpose--> destination

A strip is worked through in *tiles* of output pixels, whose columns are made in *chunks* of source
samples, so that all of this stays in the nearest caches. It has no precondition, but the `sparse`
variant, which gathers the horizontal windows first, needs `suits_sparse_strips`.
"""

from libc.string cimport memmove, memset

from ..common.pixels cimport F32, holds, plane_at
from ..common.taps cimport TapTable
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)
from ..simd cimport BLOCK_BYTES, VEC_BYTES, vec
from .precision cimport DOUBLE, FLOAT, Precision, row_sample, sample_bytes, sum_bytes
from .request cimport Request, plane_count, row_length, write_row
from .strip_horizontal cimport Tile, TileFilter, store_rows, tile_filter
from .strip_source cimport Source, copy_rows, gather_windows
from .strip_vertical cimport ColumnMaker, Strip, column_maker
from .weighted_sum cimport step_bytes, step_samples

cdef enum:
    # Doubling these two moves the benchmarks by under 5%.
    CHUNK_BYTES = 2048  # of sums in each row of a chunk
    TILE_SAMPLES = 1024  # of the source, under a tile
    COPY_BYTES = 1 << 18  # for copies of source rows, unless they are already as short as can be
    WINDOW_BYTES = 20 << 10  # of the copies under one window, which stay in the nearest cache
    MOST_COPY_BYTES = 1 << 23  # past which even those are made for one output row at a time
    SPARE_BYTES = 64  # after each row of a buffer, to keep the rows out of each other's cache sets


cdef struct StripJob:
    const Request* request
    Source source
    TapTable horizontal  # over the rows that `source` gives
    ColumnMaker make_columns
    TileFilter filter_tile
    Precision result  # whose rows' type the results take: FLOAT, if integers stay unrounded
    Py_ssize_t strips, pieces  # a task is a piece of a strip of a plane
    Py_ssize_t piece, tile  # in output pixels
    Py_ssize_t chunk  # in source samples
    # Offsets of a thread's buffers, and the bytes from one row in them to the next.
    Py_ssize_t copies, sums, columns, finished
    Py_ssize_t sums_pitch, finished_pitch


cdef inline bint suits_sparse_strips(const Request* request) noexcept nogil:
    # Gathering a window costs about as much as filtering and transposing eight samples and a
    # quarter of its own.
    cdef const TapTable* taps = &request.horizontal
    return (holds(&request.src, row_sample(request.precision))
            and (taps.mean_advance - 1.25 * taps.span) * request.src.lanes > 8)


cdef inline int run_strips(const Request* request, bint sparse, int threads) except -1:
    cdef Precision precision = request.precision
    cdef Py_ssize_t planes = plane_count(&request.src), width = request.dst.width
    cdef StripJob job
    job.request, job.horizontal = request, request.horizontal
    job.source = _choose_source(request, sparse)
    if sparse:
        job.horizontal.windows = job.horizontal.abutting
        job.horizontal.advance = job.horizontal.span
    job.make_columns, job.filter_tile = column_maker(precision), tile_filter(precision)
    job.result = FLOAT if request.dst.sample == F32 and precision != DOUBLE else precision
    threads = threads_worth_waking(threads, (
        <double>planes * request.dst.height * sum_bytes(precision) / 40
        * (job.source.length * (request.vertical.span + 2.0)
           + row_length(&request.dst) * (request.horizontal.span + 2.0))))

    job.strips = ceil_div(request.dst.height, _strip_rows(precision))
    cdef Scratch scratch = _lay_out_tiles(&job)
    job.pieces = ceil_div(4 * threads, planes * job.strips) if threads > 1 else 1
    job.piece = round_up(ceil_div(width, job.pieces), job.tile)
    job.pieces = ceil_div(width, job.piece)
    return run_tasks(_resample_piece, &job, planes * job.strips * job.pieces, scratch, threads)


cdef inline Py_ssize_t _strip_rows(Precision precision) noexcept nogil:
    return VEC_BYTES // sum_bytes(precision)


cdef inline Py_ssize_t _rows_under_strip(const Request* request) noexcept nogil:
    return min(_strip_rows(request.precision) * request.vertical.advance + request.vertical.span,
               request.src.height)


cdef inline Source _choose_source(const Request* request, bint sparse) noexcept nogil:
    """All but its pitch, which follows from the chunk."""
    cdef Precision precision = request.precision
    cdef Source source = Source(
        pixels=&request.src, precision=precision, signs=request.signs,
        length=row_length(&request.src), copy=NULL, copies_each_window=sparse, pitch=0,
        window_height=request.vertical.span, window_width=request.horizontal.span, gathered=NULL)
    if sparse:
        source.copy, source.gathered = gather_windows, request.horizontal.windows
        source.length = row_length(&request.dst) * source.window_width
    elif not holds(&request.src, row_sample(precision)) or source.length < step_samples(precision):
        source.copy = copy_rows
        source.copies_each_window = (
            _rows_under_strip(request) * (step_bytes(precision) + SPARE_BYTES) > MOST_COPY_BYTES)
    return source


cdef inline Scratch _lay_out_tiles(StripJob* job) noexcept nogil:
    """Choose the tile and the chunk, and place the buffers."""
    cdef Source* source = &job.source
    cdef Precision precision = source.precision
    cdef Py_ssize_t size = sum_bytes(precision), step = step_samples(precision)
    cdef Py_ssize_t lanes = source.pixels.lanes, advance = max(job.horizontal.advance, 1)
    cdef Py_ssize_t copied_rows = (source.window_height if source.copies_each_window
                                   else _rows_under_strip(job.request))
    job.tile = max((2 if source.gathered else 1) * TILE_SAMPLES // (advance * lanes), 1)
    if job.tile * lanes > 16:  # whole blocks to transpose back
        job.tile = round_up(job.tile, 16 if lanes % 4 else 4 if lanes % 16 else 1)
    job.tile = min(job.tile, job.horizontal.outputs)
    if source.gathered:
        job.chunk = job.tile * advance * lanes
    elif source.copy == NULL:
        job.chunk = CHUNK_BYTES // size
    else:
        job.chunk = min(CHUNK_BYTES // size, COPY_BYTES // (copied_rows * sample_bytes(precision)))
        job.chunk = min(job.chunk, max(WINDOW_BYTES // (source.window_height * size), 2 * step))
    job.chunk = round_up(max(min(job.chunk, source.length), 1), step)

    source.pitch = 0 if source.copy == NULL else job.chunk * sample_bytes(precision) + SPARE_BYTES
    job.sums_pitch = job.chunk * size + SPARE_BYTES
    job.finished_pitch = round_up(job.tile * lanes * sample_bytes(job.result), 128) + SPARE_BYTES
    cdef Scratch used = scratch_of(0)
    job.copies = reserve(&used, copied_rows * source.pitch)
    job.sums = reserve(  # the two passes take turns with it
        &used, max(_strip_rows(precision) * job.sums_pitch,
                   round_up(job.tile * lanes, 16) * VEC_BYTES))
    job.columns = step * VEC_BYTES + reserve(
        &used, ((job.tile * advance + job.horizontal.span) * lanes + 3 * step) * VEC_BYTES)
    job.finished = reserve(&used, _strip_rows(precision) * job.finished_pitch)
    return used


cdef inline void _resample_piece(const void* context, Py_ssize_t task,
                                 char* scratch) noexcept nogil:
    cdef const StripJob* job = <const StripJob*>context
    cdef const Request* request = job.request
    cdef const TapTable* taps = &job.horizontal
    cdef Py_ssize_t rows = _strip_rows(request.precision), lanes = request.src.lanes
    cdef Py_ssize_t plane = task // job.pieces // job.strips
    cdef Py_ssize_t top = task // job.pieces % job.strips * rows
    cdef Strip strip = Strip(
        source=&job.source, taps=&request.vertical, plane=plane_at(&request.src, plane), top=top,
        height=min(rows, request.dst.height - top), chunk=job.chunk, copies=scratch + job.copies,
        sums=scratch + job.sums, sums_pitch=job.sums_pitch)
    # Lanes past the image's last row are computed too, and stray floats could be slow subnormals.
    memset(strip.sums + strip.height * job.sums_pitch, 0, (rows - strip.height) * job.sums_pitch)

    cdef char* dst = plane_at(&request.dst, plane) + top * request.dst.row_stride
    cdef vec* columns = <vec*>(scratch + job.columns)
    cdef Tile tile = Tile(taps, task % job.pieces * job.piece, 0, lanes, columns, <vec*>strip.sums)
    cdef Py_ssize_t end = min(tile.left + job.piece, taps.outputs)
    cdef Py_ssize_t start = 0, ready = 0, needed  # `columns` holds the samples start..ready
    while tile.left < end:
        tile.right = min(tile.left + job.tile, end)
        needed = taps.windows[tile.left].first * lanes
        if needed < ready:  # keep what this tile shares with the last
            memmove(columns, columns + (needed - start), (ready - needed) * sizeof(vec))
        start, ready = needed, max(ready, needed)
        needed = (taps.windows[tile.right - 1].first + taps.span) * lanes
        while ready < needed:
            ready = job.make_columns(&strip, ready, needed, columns + (ready - start))
        job.filter_tile(&tile)
        _write_tile(job, &tile, dst, strip.height, scratch + job.finished)
        tile.left = tile.right


cdef inline void _write_tile(const StripJob* job, const Tile* tile, char* top_row,
                             Py_ssize_t height, char* finished) noexcept nogil:
    """Straight into the destination if whole blocks fit there, and otherwise through `finished`."""
    cdef const Request* request = job.request
    cdef Py_ssize_t y, count = (tile.right - tile.left) * tile.lanes
    cdef Py_ssize_t block = BLOCK_BYTES // sample_bytes(job.result), stride = request.dst.row_stride
    cdef bint in_place = (height == _strip_rows(request.precision) and count >= block
                          and holds(&request.dst, row_sample(job.result)))
    store_rows(tile.sums, max(count, block),
               top_row + tile.left * request.dst.pixel_stride if in_place else finished,
               stride if in_place else job.finished_pitch, request.signs, job.result)
    for y in range(0 if in_place else height):
        write_row(&request.dst, top_row + y * stride, tile.left * tile.lanes, count,
                  finished + y * job.finished_pitch, job.result)
