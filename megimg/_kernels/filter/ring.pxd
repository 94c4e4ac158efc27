"""The general route: any dtype, under kernels of any length.

Each source row is filtered horizontally, once, into a ring buffer. Output rows are summed
vertically from the ring, four at a time, so that they share their loads. If the image has no more
rows than the ring, the ring is simply its rows, and the border repeats none of the work.

The kernels must be converted to the arithmetic of `size`.
"""

from ..common.pixels cimport border_index
from ..common.tasks cimport Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of
from ..simd cimport VEC_BYTES, load_once, prefetch_far, store, vec
from .halo cimport (STEP_BYTES, STEP_VECTORS, LineFormat, Steps, clear_line_ends, fill_for_steps,
                    line_format, plan_steps, reserve_lines)
from .tiles cimport (CACHED_BYTES, Images, Tile, Tiling, needs_no_conversion, output_at,
                     plan_tiling, source_row, tile_of, write_results)
from .weighted_sum cimport (add_weighted_pair, bytes_from_q7, horizontal_sum, splat_weight,
                            sum_vectors, weighted)
from .weights cimport Kernel


cdef enum:
    _ROWS = 4  # of output, that are summed together


cdef struct RingJob:
    const Images* images
    Kernel vertical, horizontal
    Tiling tiling
    LineFormat format
    Py_ssize_t slots, pitch  # rows in the ring, and the bytes of one
    Py_ssize_t line, ring, constant, results, pointers  # offsets in scratch


ctypedef void (*RowFilter)(const Tile*, const LineFormat*, Kernel, Steps, const char*, char*,
                           char*) noexcept nogil


cdef inline int filter_by_ring(const Images* images, Kernel vertical, Kernel horizontal, int size,
                               int threads) except -1:
    cdef RingJob job
    cdef Py_ssize_t listed = 2 * vertical.radius + _ROWS, lanes = images.src.lanes
    job.images, job.vertical, job.horizontal = images, vertical, horizontal
    job.slots = min(listed, images.src.height)
    cdef Py_ssize_t samples = max(CACHED_BYTES // job.slots, 512) // (sum_vectors(size) * size)
    job.tiling = plan_tiling(&images.dst, samples, horizontal.radius, 2 * vertical.radius, threads)
    job.format = line_format(job.tiling.width, lanes, horizontal.radius, size)
    # An odd number of cache lines spreads the rows over all sets.
    job.pitch = round_up(job.tiling.width * lanes * size, STEP_BYTES) * sum_vectors(size) | 64

    cdef Scratch used = scratch_of(0)
    job.line = reserve_lines(&used, &job.format, lanes, 1)
    job.ring = reserve(&used, job.slots * job.pitch)
    job.constant = reserve(&used, job.pitch)
    job.results = reserve(&used, _ROWS * job.pitch)
    job.pointers = reserve(&used, 2 * listed * sizeof(char*))
    return run_tasks(_ring_task, &job, job.tiling.tasks, used, threads)


cdef inline void _ring_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const RingJob* job = <const RingJob*>context
    cdef Tile tile = tile_of(job.images, &job.tiling, task)
    clear_line_ends(&tile, &job.format, scratch + job.line, 1)
    if job.format.size == 1:
        _filter_tile(job, &tile, scratch, 1)
    elif job.format.size == 4:
        _filter_tile(job, &tile, scratch, 4)
    else:
        _filter_tile(job, &tile, scratch, 8)


cdef inline void _filter_tile(const RingJob* job, const Tile* tile, char* scratch,
                              int size) noexcept nogil:
    cdef Py_ssize_t radius = job.vertical.radius, height = tile.src.height, top = tile.top
    cdef Py_ssize_t listed = 2 * radius + _ROWS, y, source, place = 0
    cdef Py_ssize_t lead = job.format.halo if job.tiling.columns > 1 else 0
    cdef const LineFormat* format = &job.format
    cdef Steps steps = plan_steps(tile, format, STEP_BYTES // size)
    cdef bint holds_image = job.slots == height
    cdef volatile RowFilter filter_row = _filter_row  # so that it is compiled once
    cdef char* ring = scratch + job.ring
    cdef char* line = scratch + job.line
    cdef char* row
    # The window's rows, listed twice over so that it never wraps round.
    cdef const char** rows = <const char**>(scratch + job.pointers)

    if not source_row(tile, -1):
        filter_row(tile, format, job.horizontal, Steps(0, 0, steps.count), NULL, line,
                   scratch + job.constant)
    for y in range(height if holds_image else 0):
        filter_row(tile, format, job.horizontal, steps, source_row(tile, y), line,
                   ring + y * job.pitch)
    for y in range(top - radius, top + round_up(tile.bottom - top, _ROWS) + radius):
        source = border_index(y, height, tile.border)
        row = ring + (source if holds_image else place) * job.pitch
        if source < 0:
            row = scratch + job.constant
        elif not holds_image:
            filter_row(tile, format, job.horizontal, steps, source_row(tile, source), line, row)
        rows[place] = rows[place + listed] = row
        place = place + 1 if place + 1 < listed else 0
        if y - radius + 1 == top + _ROWS:
            _write_rows(tile, job.vertical, rows + place + radius, top, lead, scratch + job.results,
                        job.pitch, size)
            top += _ROWS


cdef inline void _filter_row(const Tile* tile, const LineFormat* format, Kernel kernel, Steps steps,
                             const char* row, char* line, char* dst) noexcept nogil:
    """The horizontal pass over a source row, or over the constant border if that is NULL."""
    if format.size == 1:
        _filter_row_as(tile, format, kernel, steps, row, line, dst, 1)
    elif format.size == 4:
        _filter_row_as(tile, format, kernel, steps, row, line, dst, 4)
    else:
        _filter_row_as(tile, format, kernel, steps, row, line, dst, 8)


cdef inline void _filter_row_as(const Tile* tile, const LineFormat* format, Kernel kernel,
                                Steps steps, const char* row, char* line, char* dst,
                                int size) noexcept nogil:
    cdef Py_ssize_t step, stride = tile.src.lanes * size, first = tile.left * stride
    cdef int part, vectors = STEP_VECTORS * sum_vectors(size)
    cdef vec[2 * STEP_VECTORS] sums
    cdef const char* src
    fill_for_steps(tile, format, steps, STEP_BYTES // size, &row, 1, line)
    for step in range(steps.count):
        src = row + first if steps.low <= step < steps.high else <const char*>line
        horizontal_sum(src + step * STEP_BYTES, stride, kernel, STEP_VECTORS, size, sums)
        for part in range(vectors):
            store(dst + (step * vectors + part) * VEC_BYTES, sums[part])


cdef inline void _write_rows(const Tile* tile, Kernel kernel, const char** centres, Py_ssize_t top,
                             Py_ssize_t lead, char* results, Py_ssize_t pitch,
                             int size) noexcept nogil:
    """The vertical pass for _ROWS rows. It prefetches the next, from `lead` pixels further on."""
    cdef Py_ssize_t samples = VEC_BYTES // size, direct = 0, i, y
    cdef Py_ssize_t src_stride = tile.src.row_stride, stride = tile.dst.row_stride
    cdef Py_ssize_t src_step = samples * tile.src.sample_bytes
    cdef char* dst = output_at(tile, top)
    cdef const char* upcoming = (tile.src_plane + (top + _ROWS + kernel.radius) * src_stride
                                 + (tile.left + lead) * tile.src.pixel_stride)
    cdef vec[2 * _ROWS] sums
    # Whole vectors that need no converting go straight to the destination.
    if needs_no_conversion(tile.dst, size) and top + _ROWS <= tile.bottom:
        direct = tile.samples // samples
    for i in range(ceil_div(tile.samples, samples)):
        if i == direct:
            dst, stride = results + i * VEC_BYTES, pitch
        if i * VEC_BYTES % 64 == 0:
            for y in range(_ROWS):
                prefetch_far(upcoming + y * src_stride)
                prefetch_far(dst + (y + _ROWS) * stride)
        if size > 1:
            _vertical_sum(centres, i * VEC_BYTES, kernel, 1, size, sums)
        elif VEC_BYTES == 32:  # too few registers for both halves
            _vertical_sum(centres, 2 * i * VEC_BYTES, kernel, 1, size, sums)
            _vertical_sum(centres, (2 * i + 1) * VEC_BYTES, kernel, 1, size, sums + _ROWS)
        else:
            _vertical_sum(centres, 2 * i * VEC_BYTES, kernel, 2, size, sums)
        for y in range(_ROWS):
            store(dst + y * stride,
                  bytes_from_q7(sums[y], sums[_ROWS + y]) if size == 1 else sums[y])
        upcoming, dst = upcoming + src_step, dst + VEC_BYTES
    write_results(tile, top, min(top + _ROWS, tile.bottom), direct * samples, results, pitch, size)


cdef inline void _vertical_sum(const char** centres, Py_ssize_t offset, Kernel kernel, int parts,
                               int size, vec* sums) noexcept nogil:
    """`parts` columns of _ROWS vectors. Each further pair of taps costs a column two loads."""
    cdef vec[2][_ROWS] above, below  # row y is at y % _ROWS, until no sum needs it
    cdef vec weight = splat_weight(kernel.weights, 0, size)
    cdef Py_ssize_t k = 0
    cdef int part, y, turn
    for part in range(parts):
        for y in range(_ROWS):
            above[part][y] = load_once(centres[y] + offset + part * VEC_BYTES)
            below[part][y] = above[part][y]
            sums[part * _ROWS + y] = weighted(above[part][y], weight, size)
    while True:
        for turn in range(_ROWS):
            if k == kernel.radius:
                return
            k += 1
            weight = splat_weight(kernel.weights, k, size)
            for part in range(parts):
                above[part][_ROWS - 1 - turn] = load_once(centres[-k] + offset + part * VEC_BYTES)
                below[part][turn] = load_once(centres[_ROWS - 1 + k] + offset + part * VEC_BYTES)
                for y in range(_ROWS):
                    sums[part * _ROWS + y] = add_weighted_pair(
                        sums[part * _ROWS + y], above[part][(y - 1 - turn) & (_ROWS - 1)],
                        below[part][(y + 1 + turn) & (_ROWS - 1)], weight, size)
