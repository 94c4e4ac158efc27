"""Medians of 3x3 and 5x5 windows, by comparisons that do not depend on the values.

A column of vectors is walked down a block of lines. Each line's three or five taps are sorted once,
and two rows of output share the work on the lines that they have in common. For 5x5, those four
lines are merged by Batcher's network, of which the compiler keeps only what the middle six of the
twenty values need.

Samples have `size` bytes. Floats are compared as integers that have their order, with NaN last.
"""

from libc.string cimport memcpy

from ..common.tasks cimport Scratch, ceil_div, reserve, run_tasks, scratch_of
from ..simd cimport (VEC_BYTES, bit_and, bit_xor, load, load_once, max_i32, max_u8, max_u16,
                     min_i32, min_u8, min_u16, prefetch_far, select_bytes, shift_right_i32,
                     splat_i32, store, sub_i32, vec)
from .halo cimport (LineFormat, Steps, clear_line_ends, fill_for_steps, fill_line, line_format,
                    plan_steps, reserve_lines)
from .tiles cimport Images, Tile, Tiling, output_at, plan_tiling, source_row, tile_of


cdef enum:
    _MOST_LINES = 20


cdef struct NetworkJob:
    const Images* images
    Tiling tiling
    LineFormat format
    Py_ssize_t ring, short_rows  # offsets in scratch


# The part of a block's results that one column of vectors makes.
cdef struct Column:
    char* dst
    Py_ssize_t stride, rows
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
    job.short_rows = reserve(&used, _MOST_LINES * VEC_BYTES)
    return run_tasks(_network_task, &job, job.tiling.tasks, used, threads)


cdef inline void _network_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const NetworkJob* job = <const NetworkJob*>context
    cdef Tile tile = tile_of(job.images, &job.tiling, task)
    clear_line_ends(&tile, &job.format, scratch + job.ring, _MOST_LINES)
    if job.format.size == 1:
        _median_tile(job, &tile, scratch, 1)
    elif job.format.size == 2:
        _median_tile(job, &tile, scratch, 2)
    else:
        _median_tile(job, &tile, scratch, 4)


cdef inline void _median_tile(const NetworkJob* job, const Tile* tile, char* scratch,
                              int size) noexcept nogil:
    cdef Py_ssize_t halo = job.format.halo, block = 2 if halo == 1 else 16, slots = block + 2 * halo
    cdef Py_ssize_t y = tile.top, loaded = 0, i, length = tile.samples * size
    cdef Py_ssize_t step = tile.src.lanes * size
    cdef const char* lines[_MOST_LINES]
    cdef char* line
    cdef Column column
    cdef bint is_short = length < VEC_BYTES
    cdef char* dst
    cdef const char* upcoming
    cdef Py_ssize_t x
    # Away from the image's sides, 3x3 windows of bytes are read where they lie.
    cdef const char* rows[4]
    rows[0] = rows[1] = rows[2] = rows[3] = NULL
    cdef Steps steps = plan_steps(tile, &job.format, VEC_BYTES // size)
    cdef bint is_direct = size == halo == 1 and source_row(tile, -1) and steps.low + 1 < steps.high
    steps.low, steps.high = steps.low * is_direct, (steps.high - 1) * is_direct
    column.stride = VEC_BYTES if is_short else tile.dst.row_stride
    column.src_stride = tile.src.row_stride
    while y < tile.bottom:
        column.rows = min(block, tile.bottom - y)
        for i in range(column.rows + column.rows % 2 + 2 * halo):
            line = scratch + job.ring + (y - tile.top + i) % slots * job.format.pitch
            lines[i] = line - halo * step
            if is_direct:
                rows[i] = source_row(tile, y - 1 + i)
                if i >= loaded:
                    fill_for_steps(tile, &job.format, steps, VEC_BYTES, rows + i, 1, line)
                rows[i] += (tile.left - 1) * step
            elif i >= loaded:
                fill_line(tile, &job.format, y - halo + i, line)
                if size == 4:
                    _make_keys(line - halo * step, length + 2 * halo * step)
        dst = scratch + job.short_rows if is_short else output_at(tile, y)
        upcoming = tile.src_plane + (y + block + halo) * column.src_stride + tile.left * step
        for i in range(steps.low, steps.high):
            column.dst, column.upcoming = dst + i * VEC_BYTES, upcoming + i * VEC_BYTES
            _medians_of_9(rows, i * VEC_BYTES, step, &column, size)
        for i in range(steps.count - steps.high + steps.low if halo == 1 else 0):
            x = i if i < steps.low else i + steps.high - steps.low
            x = max(min(x * VEC_BYTES, length - VEC_BYTES), 0)
            column.dst, column.upcoming = dst + x, upcoming + x
            _medians_of_9(lines, x, step, &column, size)
        for i in range(ceil_div(length, VEC_BYTES) if halo == 2 else 0):
            x = max(min(i * VEC_BYTES, length - VEC_BYTES), 0)
            column.dst, column.upcoming = dst + x, upcoming + x
            _medians_of_25(lines, x, step, &column, size)
        for i in range(column.rows if is_short else 0):
            memcpy(output_at(tile, y + i), dst + i * VEC_BYTES, length)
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


cdef inline void _put(const Column* column, Py_ssize_t y, vec upper, vec lower,
                      int size) noexcept nogil:
    """Two rows. If there is no second, the first overwrites it."""
    prefetch_far(column.upcoming + y * column.src_stride)
    prefetch_far(column.upcoming + (y + 1) * column.src_stride)
    store(column.dst + min(y + 1, column.rows - 1) * column.stride,
          _in_order(lower) if size == 4 else lower)
    store(column.dst + y * column.stride, _in_order(upper) if size == 4 else upper)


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
    cdef vec[3] above, first, second, below
    cdef vec[4] shared
    _sort_taps(lines[1] + at, step, 3, size, first)
    _sort_taps(lines[2] + at, step, 3, size, second)
    shared[0], shared[3] = _greater(first[0], second[0], size), _lesser(first[2], second[2], size)
    shared[1], shared[2] = _lesser(first[1], second[1], size), _greater(first[1], second[1], size)
    _sort_taps(lines[0] + at, step, 3, size, above)
    _sort_taps(lines[3] + at, step, 3, size, below)
    _put(column, 0, _median_of_9(shared, above, size), _median_of_9(shared, below, size), size)


cdef inline vec _median_of_9(const vec* shared, const vec* three, int size) noexcept nogil:
    cdef vec low = _greater(shared[0], three[0], size), high = _lesser(shared[3], three[2], size)
    cdef vec middle = _lesser(_greater(shared[1], three[1], size), shared[2], size)
    return _greater(_lesser(low, high, size), _lesser(_greater(low, high, size), middle, size),
                    size)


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
        above[0] = _median_of_11(shared + 7, above, size)
        _sort_taps(lines[2 * pair + 5] + at, step, 5, size, below)
        _put(column, 2 * pair, above[0], _median_of_11(shared + 7, below, size), size)
        _copy(above, second, 5)
        _copy(second, fourth, 5)
        _copy(third, below, 5)
