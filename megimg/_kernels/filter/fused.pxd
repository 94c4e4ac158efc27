"""Both passes of a short kernel in one loop, with the same bits as the ring's.

Chosen for uint8 and float32 arithmetic, when both kernels have one radius of up to
MAX_FUSED_RADIUS. A column of vectors is filtered from the top down, and the horizontal sums that
its window holds stay in registers. After a block of rows they are saved for the next block, and
the loop moves to the next column, so that memory is still read nearly in order.

The kernels must be converted to the arithmetic of `size`.
"""

from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

from ..common.tasks cimport Scratch, reserve, round_up, run_tasks, scratch_of
from ..simd cimport VEC_BYTES, load, prefetch, prefetch_far, store, vec
from .halo cimport (LineFormat, Steps, clear_line_ends, fill_for_steps, line_format, plan_steps,
                    reserve_lines)
from .tiles cimport (CACHED_BYTES, Images, Tile, Tiling, needs_no_conversion, output_at,
                     plan_tiling, source_row, tile_of, write_results)
from .weighted_sum cimport (add_weighted_pair, bytes_from_q7, horizontal_sum, splat_weight,
                            sum_vectors, weighted)
from .weights cimport Kernel


cdef enum:
    MAX_FUSED_RADIUS = 4
    _BLOCK_ROWS = 2 * MAX_FUSED_RADIUS  # at the most


cdef struct FusedJob:
    const Images* images
    Kernel vertical, horizontal
    Tiling tiling
    LineFormat format
    Py_ssize_t pitch  # of a row of results
    Py_ssize_t lines, windows, results  # offsets in scratch


cdef struct Block:
    const char* src
    char* dst
    Py_ssize_t src_stride, dst_stride, rows, lanes
    char* windows  # each column's last horizontal sums
    const void* vertical  # weights
    const void* horizontal


ctypedef void (*BlockFilter)(const Block*, Py_ssize_t, Py_ssize_t, int) noexcept nogil


cdef inline int filter_fused(const Images* images, Kernel vertical, Kernel horizontal, int size,
                             int threads) except -1:
    cdef FusedJob job
    cdef Py_ssize_t radius = vertical.radius, lanes = images.src.lanes
    cdef Py_ssize_t saved = 2 * radius * sum_vectors(size)
    job.images, job.vertical, job.horizontal = images, vertical, horizontal
    job.tiling = plan_tiling(&images.dst, CACHED_BYTES // (saved * size), radius, 2 * radius,
                             threads)
    job.format = line_format(job.tiling.width, lanes, radius, size)
    job.pitch = round_up(job.tiling.width * lanes * size, 64) | 64

    cdef Scratch used = scratch_of(0)
    job.lines = reserve_lines(&used, &job.format, lanes, _BLOCK_ROWS)
    job.windows = reserve(&used, saved * job.pitch)
    job.results = reserve(&used, _BLOCK_ROWS * job.pitch)
    return run_tasks(_fused_task, &job, job.tiling.tasks, used, threads)


cdef inline void _fused_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const FusedJob* job = <const FusedJob*>context
    cdef Tile tile = tile_of(job.images, &job.tiling, task)
    if job.format.size == 1:
        _filter_tile(job, &tile, scratch, 1)
    else:
        clear_line_ends(&tile, &job.format, scratch + job.lines, _BLOCK_ROWS)
        memset(scratch + job.windows, 0, 2 * job.vertical.radius * job.pitch)
        _filter_tile(job, &tile, scratch, 4)


cdef inline void _filter_tile(const FusedJob* job, const Tile* tile, char* scratch,
                              int size) noexcept nogil:
    cdef int radius = <int>job.vertical.radius
    cdef Py_ssize_t samples = VEC_BYTES // size, whole = tile.samples // samples, rows, i, direct
    cdef Py_ssize_t y = tile.top - 2 * radius  # the first block only fills the windows
    # Rows a multiple of 4096 bytes apart all compete for one of the cache's sets.
    cdef Py_ssize_t most = (_BLOCK_ROWS if tile.src.row_stride % 4096
                            else min(2 * radius + 1, _BLOCK_ROWS))
    cdef Steps inside = plan_steps(tile, &job.format, samples), steps
    cdef volatile BlockFilter filter_block = _filter_bytes if size == 1 else _filter_floats
    cdef char* lines = scratch + job.lines
    cdef char* results = scratch + job.results
    cdef const char* sources[_BLOCK_ROWS]
    cdef Block block = Block(NULL, NULL, 0, 0, 0, tile.src.lanes, scratch + job.windows,
                             job.vertical.weights, job.horizontal.weights)
    while y < tile.bottom:
        rows = block.rows = 2 * radius if y < tile.top else min(tile.bottom - y, most)
        steps = inside
        if y + radius < 0 or y + radius + rows > tile.src.height:
            steps.low = steps.high = whole
        for i in range(rows):
            sources[i] = source_row(tile, y + radius + i)
        fill_for_steps(tile, &job.format, steps, samples, sources, rows, lines)

        direct = 0
        block.dst, block.dst_stride = results, job.pitch
        if y >= tile.top and needs_no_conversion(tile.dst, size):
            direct = whole * samples
            block.dst, block.dst_stride = output_at(tile, y), tile.dst.row_stride
        block.src, block.src_stride = lines, job.format.pitch
        filter_block(&block, 0, steps.low, radius)
        if steps.low < steps.high:
            block.src = sources[0] + tile.left * tile.src.pixel_stride
            block.src_stride = tile.src.row_stride
            filter_block(&block, steps.low, steps.high, radius)
            block.src, block.src_stride = lines, job.format.pitch
        filter_block(&block, steps.high, whole, radius)
        block.dst, block.dst_stride = results, job.pitch
        filter_block(&block, whole, steps.count, radius)
        if y >= tile.top:
            write_results(tile, y, y + rows, direct, results, job.pitch, size)
        y += rows


cdef inline void _filter_bytes(const Block* block, Py_ssize_t first, Py_ssize_t end,
                               int radius) noexcept nogil:
    _filter_block(block[0], first, end, radius, 1)


cdef inline void _filter_floats(const Block* block, Py_ssize_t first, Py_ssize_t end,
                                int radius) noexcept nogil:
    _filter_block(block[0], first, end, radius, 4)


cdef inline void _filter_block(Block block, Py_ssize_t first, Py_ssize_t end, int radius,
                               int size) noexcept nogil:
    if radius == 1:
        _filter_columns(block, first, end, 1, size)
    elif radius == 2:
        _filter_columns(block, first, end, 2, size)
    elif radius == 3:
        _filter_columns(block, first, end, 3, size)
    else:
        _filter_columns(block, first, end, 4, size)


cdef inline void _filter_columns(Block block, Py_ssize_t first, Py_ssize_t end, int radius,
                                 int size) noexcept nogil:
    """The columns of vectors from `first` to `end`."""
    cdef int32_t[MAX_FUSED_RADIUS + 1] horizontal, vertical  # copies, which no store can change
    cdef vec[2 * MAX_FUSED_RADIUS + 1][2] window
    cdef vec[2] sums
    cdef Py_ssize_t stride = block.lanes * size, x
    cdef int k, half, halves = sum_vectors(size)
    cdef const char* src
    cdef char* dst
    cdef char* saved
    for k in range(radius + 1):
        memcpy(horizontal + k, <const char*>block.horizontal + 4 * k, 4)
        memcpy(vertical + k, <const char*>block.vertical + 4 * k, 4)
    for x in range(first, end):
        saved, dst = block.windows + x * 2 * radius * halves * VEC_BYTES, block.dst + x * VEC_BYTES
        for k in range(2 * radius):
            for half in range(halves):
                window[k][half] = load(saved + (k * halves + half) * VEC_BYTES)
        src = block.src + x * VEC_BYTES
        for _ in range(block.rows):
            if VEC_BYTES == 64 or x * VEC_BYTES % 64 == 0:  # the next columns, and the next block
                prefetch(src + 192)
                prefetch(dst + 192)
                prefetch_far(src + block.rows * block.src_stride)
                prefetch_far(dst + block.rows * block.dst_stride)
            horizontal_sum(src, stride, Kernel(radius, &horizontal[0]), 1, size, window[2 * radius])
            for half in range(halves):
                sums[half] = weighted(window[radius][half], splat_weight(vertical, 0, size), size)
                for k in range(1, radius + 1):
                    sums[half] = add_weighted_pair(
                        sums[half], window[radius - k][half], window[radius + k][half],
                        splat_weight(vertical, k, size), size)
                for k in range(2 * radius):
                    window[k][half] = window[k + 1][half]
            store(dst, bytes_from_q7(sums[0], sums[1]) if size == 1 else sums[0])
            src, dst = src + block.src_stride, dst + block.dst_stride
        for k in range(2 * radius):
            for half in range(halves):
                store(saved + (k * halves + half) * VEC_BYTES, window[k][half])
