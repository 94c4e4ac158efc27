"""Medians of 3x3 and 5x5 windows, by comparisons that do not depend on the values.

A column of vectors is walked down a block of lines. Each line's three or five taps are sorted once,
and two rows of output share the work on the lines that they have in common. For 5x5, those four
lines are merged by Batcher's network, of which the compiler keeps only what the middle six of the
twenty values need.

Samples have `size` bytes. Floats are compared as integers that have their order, with NaN last.
"""

from ..common.tasks cimport Scratch, ceil_div, reserve, run_tasks, scratch_of
from ..simd cimport (VEC_BYTES, bit_and, bit_xor, load, load_once, max_i32, max_u8, max_u16,
                     min_i32, min_u8, min_u16, prefetch_far, select_bytes, shift_right_i32,
                     splat_i32, store, store_first, sub_i32, vec)
from .halo cimport LineFormat, clear_line_ends, fill_line, line_format, reserve_lines
from .tiles cimport Images, Tile, Tiling, output_at, plan_tiling, tile_of


cdef enum:
    _MOST_LINES = 20


cdef struct NetworkJob:
    const Images* images
    Tiling tiling
    LineFormat format
    Py_ssize_t ring  # the offset in scratch


# The part of a block's results that one column of vectors makes.
cdef struct Column:
    char* dst
    Py_ssize_t stride, rows, length
    const char* upcoming  # in the source, for the next block
    Py_ssize_t src_stride


cdef inline int median_by_network(const Images* images, int side, int threads) except -1:
    cdef NetworkJob job
    cdef Py_ssize_t lanes = images.src.lanes, size = images.src.sample_bytes
    job.images = images
    job.tiling = plan_tiling(&images.dst, 8192 // size, side // 2, side - 1, threads)
    job.format = line_format(job.tiling.width, lanes, side // 2, size)
    cdef Scratch used = scratch_of(0)
    job.ring = reserve_lines(&used, &job.format, lanes, _MOST_LINES)
    return run_tasks(_network_task, &job, job.tiling.tasks, used, threads)


cdef inline void _network_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const NetworkJob* job = <const NetworkJob*>context
    cdef Tile tile = tile_of(job.images, &job.tiling, task)
    clear_line_ends(&tile, &job.format, scratch + job.ring, _MOST_LINES)
    if job.format.size == 1:
        _median_tile(job, &tile, scratch + job.ring, 1)
    elif job.format.size == 2:
        _median_tile(job, &tile, scratch + job.ring, 2)
    else:
        _median_tile(job, &tile, scratch + job.ring, 4)


cdef inline void _median_tile(const NetworkJob* job, const Tile* tile, char* ring,
                              int size) noexcept nogil:
    cdef Py_ssize_t halo = job.format.halo, block = 4 if halo == 1 else 16, slots = block + 2 * halo
    cdef Py_ssize_t y = tile.top, loaded = 0, i, length = tile.samples * size
    cdef Py_ssize_t step = tile.src.lanes * size
    cdef const char* lines[_MOST_LINES]
    cdef char* line
    cdef Column column
    column.stride, column.src_stride = tile.dst.row_stride, tile.src.row_stride
    while y < tile.bottom:
        column.rows = min(block, tile.bottom - y)
        for i in range(column.rows + column.rows % 2 + 2 * halo):
            line = ring + (y - tile.top + i) % slots * job.format.pitch
            lines[i] = line - halo * step
            if i >= loaded:
                fill_line(tile, &job.format, y - halo + i, line)
                if size == 4:
                    _make_keys(line - halo * step, length + 2 * halo * step)
        for i in range(ceil_div(length, VEC_BYTES)):
            column.dst, column.length = output_at(tile, y) + i * VEC_BYTES, length - i * VEC_BYTES
            column.upcoming = (tile.src_plane + (y + block + halo) * column.src_stride
                               + tile.left * step + i * VEC_BYTES)
            if halo == 1:
                _medians_of_9(lines, i * VEC_BYTES, step, &column, size)
            else:
                _medians_of_25(lines, i * VEC_BYTES, step, &column, size)
        y, loaded = y + block, 2 * halo


cdef inline vec _in_order(vec floats) noexcept nogil:
    """Their bits as integers with the same order, or back."""
    return bit_xor(floats, bit_and(shift_right_i32(floats, 31), splat_i32(0x7fffffff)))


cdef inline void _make_keys(char* line, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t i
    cdef vec v, unsigned_v, is_nan
    for i in range(ceil_div(length, VEC_BYTES)):
        v = load(line + i * VEC_BYTES)
        unsigned_v = bit_and(v, splat_i32(0x7fffffff))
        is_nan = shift_right_i32(sub_i32(splat_i32(0x7f800000), unsigned_v), 31)
        store(line + i * VEC_BYTES, select_bytes(is_nan, unsigned_v, _in_order(v)))


cdef inline void _put(const Column* column, Py_ssize_t y, vec v, int size) noexcept nogil:
    prefetch_far(column.upcoming + y * column.src_stride)
    if y < column.rows and column.length >= VEC_BYTES:
        store(column.dst + y * column.stride, _in_order(v) if size == 4 else v)
    elif y < column.rows:
        store_first(column.dst + y * column.stride, column.length, _in_order(v) if size == 4 else v)


cdef inline vec _lesser(vec a, vec b, int size) noexcept nogil:
    return min_u8(a, b) if size == 1 else min_u16(a, b) if size == 2 else min_i32(a, b)


cdef inline vec _greater(vec a, vec b, int size) noexcept nogil:
    return max_u8(a, b) if size == 1 else max_u16(a, b) if size == 2 else max_i32(a, b)


cdef inline void _order(vec* v, int i, int j, int size) noexcept nogil:
    v[i], v[j] = _lesser(v[i], v[j], size), _greater(v[i], v[j], size)


cdef inline void _sort_taps(const char* first, Py_ssize_t step, int count, int size,
                            vec* v) noexcept nogil:
    cdef int i
    for i in range(count):
        v[i] = load_once(first + i * step)
    _order(v, 0, 1, size)
    if count == 3:
        _order(v, 1, 2, size)
        _order(v, 0, 1, size)
        return
    _order(v, 3, 4, size)
    _order(v, 2, 4, size)
    _order(v, 2, 3, size)
    _order(v, 1, 4, size)
    _order(v, 0, 3, size)
    _order(v, 0, 2, size)
    _order(v, 1, 3, size)
    _order(v, 1, 2, size)


cdef inline void _copy(vec* dst, const vec* src, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        dst[i] = src[i]


cdef inline void _medians_of_9(const char** lines, Py_ssize_t at, Py_ssize_t step,
                               const Column* column, int size) noexcept nogil:
    """The median of the greatest low, the median middle and the least high."""
    cdef vec[4][3] rows
    cdef vec[4] shared
    cdef vec low, middle, high
    cdef Py_ssize_t pair
    cdef int k
    for k in range(2):
        _sort_taps(lines[k] + at, step, 3, size, rows[k])
    for pair in range((column.rows + 1) // 2):
        for k in range(2, 4):
            _sort_taps(lines[2 * pair + k] + at, step, 3, size, rows[k])
        shared[0] = _greater(rows[1][0], rows[2][0], size)
        shared[1] = _lesser(rows[1][1], rows[2][1], size)
        shared[2] = _greater(rows[1][1], rows[2][1], size)
        shared[3] = _lesser(rows[1][2], rows[2][2], size)
        for k in range(2):
            low = _greater(shared[0], rows[3 * k][0], size)
            middle = _lesser(_greater(shared[1], rows[3 * k][1], size), shared[2], size)
            high = _lesser(shared[3], rows[3 * k][2], size)
            _put(column, 2 * pair + k, _greater(
                _lesser(low, high, size), _lesser(_greater(low, high, size), middle, size), size),
                size)
        _copy(rows[0], rows[2], 3)
        _copy(rows[1], rows[3], 3)


cdef inline void _merge(vec* v, int count, int size) noexcept nogil:
    """Two sorted runs of 5 or 10, as the middle of runs of 8 or 16 whose ends are infinite."""
    cdef int half = 8 if count == 5 else 16, i
    for i in range(2 * count - half):
        _order(v, i, i + half, size)
    if count == 10:
        _merge_stage(v, count, half, 8, size)
    _merge_stage(v, count, half, 4, size)
    _merge_stage(v, count, half, 2, size)
    _merge_stage(v, count, half, 1, size)


cdef inline void _merge_stage(vec* v, int count, int half, int gap, int size) noexcept nogil:
    cdef int i
    for i in range(count):  # in two loops, each short enough to be unrolled
        if (i + half - count) & gap:
            _order(v, i, i + gap, size)
    for i in range(count, 2 * count - gap):
        if (i + half - count) & gap:
            _order(v, i, i + gap, size)


cdef inline vec _median_of_11(const vec* six, const vec* five, int size) noexcept nogil:
    cdef vec median = six[5]
    cdef int i
    for i in range(5):
        median = _lesser(median, _greater(six[i], five[4 - i], size), size)
    return median


cdef inline void _medians_of_25(const char** lines, Py_ssize_t at, Py_ssize_t step,
                                const Column* column, int size) noexcept nogil:
    cdef vec[5] above, second, third, below  # lines 0, 2, 3 and 5 of the six
    cdef vec[10] upper  # lines 1 and 2, merged
    cdef vec[20] shared
    cdef vec[5] fourth
    cdef Py_ssize_t pair
    _sort_taps(lines[0] + at, step, 5, size, above)
    _sort_taps(lines[1] + at, step, 5, size, upper)
    _sort_taps(lines[2] + at, step, 5, size, second)
    _sort_taps(lines[3] + at, step, 5, size, third)
    _copy(upper + 5, second, 5)
    _merge(upper, 5, size)
    for pair in range((column.rows + 1) // 2):
        _sort_taps(lines[2 * pair + 4] + at, step, 5, size, fourth)
        _copy(shared, upper, 10)
        _copy(upper, third, 5)
        _copy(upper + 5, fourth, 5)
        _merge(upper, 5, size)
        _copy(shared + 10, upper, 10)
        _merge(shared, 10, size)
        _put(column, 2 * pair, _median_of_11(shared + 7, above, size), size)
        _sort_taps(lines[2 * pair + 5] + at, step, 5, size, below)
        _put(column, 2 * pair + 1, _median_of_11(shared + 7, below, size), size)
        _copy(above, second, 5)
        _copy(second, fourth, 5)
        _copy(third, below, 5)
