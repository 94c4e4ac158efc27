"""A wide kernel on uint8, from a fraction of the rows and taps.

Chosen when coarse_blur.py finds splines that fit the kernel to within half a level. Then:

1. Source rows are merged, by a spline, into one *coarse row* for every vertical step.
2. That row is smoothed by a spline, and filtered by taps a horizontal step apart, into a ring.
3. The ring is filtered vertically.
4. Each output row is interpolated from the four nearest of those results.

Values between the stages are Q7 int16. Coarse rows lie at the multiples of the step, counted from
the source's first row, so a part of an image must start on one. The source has packed rows.
"""

from libc.stdint cimport int32_t

from ..common.tasks cimport Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of
from ..simd cimport (VEC_BYTES, add_i16, load_once, mul_q15, narrow_i16_to_u8, narrowed_in_order,
                     prefetch_far, shift_right_i16, splat_i32, store, store_first, sub_i16, vec)
from .exact_sum cimport EXACT_SAMPLES, LISTED, SPACED, TapKind, Taps, exact_sum
from .halo cimport LineFormat, fill_constant, fill_lines, line_format, reserve_lines
from .tiles cimport (CACHED_BYTES, Images, Tile, Tiling, output_at, plan_tiling, source_row,
                     tile_of)
from .weights cimport Kernel


# The kernels are as exact_sum.pxd wants them.
cdef struct CoarseAxis:
    Py_ssize_t step
    Kernel spline, taps


cdef struct CoarseJob:
    const Images* images
    CoarseAxis vertical, horizontal
    const int32_t* blends  # for each row of a step, three Q15 weights, each twice over
    Tiling tiling
    LineFormat format
    Py_ssize_t slots, pitch  # rows in the ring, and the bytes of one
    Py_ssize_t line, smoothed, ring, filtered, constant, pointers, sources  # offsets in scratch


# Rows of bytes to prefetch, while a long sum leaves the memory idle.
cdef struct Prefetch:
    const char* first
    Py_ssize_t stride, rows


cdef inline int filter_coarsely(const Images* images, CoarseAxis vertical, CoarseAxis horizontal,
                                const int32_t* blends, int threads) except -1:
    cdef CoarseJob job
    cdef Py_ssize_t halo = horizontal.spline.radius + horizontal.taps.radius * horizontal.step
    cdef Py_ssize_t lanes = images.src.lanes
    job.images, job.vertical, job.horizontal, job.blends = images, vertical, horizontal, blends
    job.slots = 2 * vertical.taps.radius + 1
    job.tiling = plan_tiling(&images.dst, max(CACHED_BYTES // (2 * job.slots), 8 * halo * lanes),
                             halo, (job.slots + 3) * vertical.step, threads)
    job.format = line_format(job.tiling.width, lanes, halo, 2)
    job.format.merge = vertical.spline
    job.pitch = 2 * round_up(job.tiling.width * lanes, EXACT_SAMPLES) | 64

    cdef Scratch used = scratch_of(0)
    job.line = reserve_lines(&used, &job.format, lanes, 1)
    job.smoothed = reserve_lines(&used, &job.format, lanes, 1)
    job.ring, job.filtered = reserve(&used, job.slots * job.pitch), reserve(&used, 4 * job.pitch)
    job.constant = reserve(&used, images.src.width * lanes)
    job.pointers = reserve(&used, 2 * job.slots * sizeof(char*))
    job.sources = reserve(&used, (2 * vertical.spline.radius + 1) * sizeof(char*))
    return run_tasks(_coarse_task, &job, job.tiling.tasks, used, threads)


cdef inline void _coarse_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const CoarseJob* job = <const CoarseJob*>context
    cdef Tile tile = tile_of(job.images, &job.tiling, task)
    cdef Py_ssize_t step = job.vertical.step, radius = job.vertical.taps.radius, place = 0
    cdef Py_ssize_t first = tile.top // step - 1, last = (tile.bottom - 1) // step + 2
    cdef Py_ssize_t i, y, newest, top, start, end
    # The ring's rows, listed twice over so that a window never wraps round.
    cdef const char** rows = <const char**>(scratch + job.pointers)
    cdef char* nearest[4]
    cdef char* row
    if not source_row(&tile, -1):
        fill_constant(&tile, tile.src.width, 1, scratch + job.constant)

    for y in range(first - radius, last + radius + 1):
        row = scratch + job.ring + place * job.pitch
        _filter_coarse_row(job, &tile, y * step, scratch, row)
        rows[place] = rows[place + job.slots] = row
        place, newest = place + 1 if place + 1 < job.slots else 0, y - radius
        if newest < first:
            continue
        for i in range(4):
            nearest[i] = scratch + job.filtered + (newest - first + 1 + i) % 4 * job.pitch
        top = (newest - 2) * step  # where the second of `nearest` lies
        start, end = max(top, tile.top), min(top + step, tile.bottom)
        _sum_row(Taps(rows + place + radius, NULL, 0), job.vertical.taps, tile.samples, nearest[3],
                 LISTED, Prefetch(output_at(&tile, start), tile.dst.row_stride, end - start))
        if start < end:
            _interpolate_rows(&tile, nearest, job.blends + 3 * (start - top), start, end)


cdef inline void _filter_coarse_row(const CoarseJob* job, const Tile* tile, Py_ssize_t y,
                                    char* scratch, char* dst) noexcept nogil:
    cdef CoarseAxis axis = job.horizontal
    cdef Py_ssize_t radius = job.vertical.spline.radius, lanes = tile.src.lanes, k
    cdef Py_ssize_t margin = axis.taps.radius * axis.step * lanes
    cdef const char** sources = <const char**>(scratch + job.sources) + radius
    cdef char* line = scratch + job.line
    for k in range(-radius, radius + 1):
        sources[k] = source_row(tile, y + k)
        if not sources[k]:
            sources[k] = scratch + job.constant
    fill_lines(tile, &job.format, sources, 1, tile.left, tile.right, line)
    if axis.step > 1:
        _sum_row(Taps(NULL, line - 2 * margin, 2 * lanes), axis.spline, tile.samples + 2 * margin,
                 scratch + job.smoothed - 2 * margin, SPACED, Prefetch(NULL, 0, 0))
        line = scratch + job.smoothed
    _sum_row(Taps(NULL, line, 2 * lanes * axis.step), axis.taps, tile.samples, dst, SPACED,
             _source_rows(tile, y + radius + 1, job.vertical.step))


cdef inline Prefetch _source_rows(const Tile* tile, Py_ssize_t top, Py_ssize_t rows) noexcept nogil:
    if not 0 <= top < tile.src.height:
        return Prefetch(NULL, 0, 0)
    return Prefetch(source_row(tile, top) + tile.left * tile.src.lanes, tile.src.row_stride,
                    min(rows, tile.src.height - top))


cdef inline void _sum_row(Taps taps, Kernel kernel, Py_ssize_t count, char* dst, TapKind kind,
                          Prefetch upcoming) noexcept nogil:
    """`count` samples, rounded up to a multiple of EXACT_SAMPLES."""
    cdef Py_ssize_t step, x, y
    for step in range(ceil_div(count, EXACT_SAMPLES)):
        for y in range(upcoming.rows):
            for x in range(0, EXACT_SAMPLES, 64):
                prefetch_far(upcoming.first + y * upcoming.stride + step * EXACT_SAMPLES + x)
        exact_sum(taps, 2 * step * EXACT_SAMPLES, kernel, dst + 2 * step * EXACT_SAMPLES, kind)


cdef inline void _interpolate_rows(const Tile* tile, char** nearest, const int32_t* blends,
                                   Py_ssize_t top, Py_ssize_t bottom) noexcept nogil:
    """Write these rows, which lie between the second and the third of `nearest`."""
    cdef Py_ssize_t count = tile.samples, stride = tile.dst.row_stride, x, y, i
    cdef char* dst = output_at(tile, top)
    cdef vec[2][4] terms  # the first row with half a level, and the others less the first
    cdef vec[2] sums
    cdef vec result
    cdef int half, k
    for i in range(ceil_div(count, VEC_BYTES)):
        x = max(min(i * VEC_BYTES, count - VEC_BYTES), 0)
        for half in range(2):
            for k in range(4):
                terms[half][k] = load_once(nearest[k] + 2 * x + half * VEC_BYTES)
            for k in range(1, 4):
                terms[half][k] = sub_i16(terms[half][k], terms[half][0])
            terms[half][0] = add_i16(terms[half][0], splat_i32(0x00400040))
        for y in range(bottom - top):
            for half in range(2):
                sums[half] = terms[half][0]
                for k in range(1, 4):
                    sums[half] = add_i16(mul_q15(terms[half][k], splat_i32(blends[3 * y + k - 1])),
                                         sums[half])
            result = narrowed_in_order(narrow_i16_to_u8(shift_right_i16(sums[0], 7),
                                                        shift_right_i16(sums[1], 7)))
            if count >= VEC_BYTES:
                store(dst + y * stride + x, result)
            else:
                store_first(dst + y * stride, count, result)
