"""The median of any window of uint8, in a time that does not depend on its size.

As in Perreault and Hébert's method, each column has a histogram that moves down a row at a time,
and the window's moves along by adding one column and taking one away. Here the histograms are
cumulative. A pixel adds a ramp to one, and the median is the number of levels whose count is not
above half, so nothing is searched and nothing branches.

In a window of up to 15x15, counts are bytes and have two tiers. A word counts eight groups of
levels, and only the median's group is summed over the window, which is quicker.

Counts have `size` bytes, and start from a bias that sets their top bit once they are above half.
None overflows, so they are added as 32-bit words whatever their size.
"""

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from ..common.tasks cimport Scratch, reserve, run_tasks, scratch_of
from ..simd cimport (VEC_BYTES, add_i32, bit_and, load, shift_right_i32, splat_i32, store, sub_i32,
                     vec)
from .addresses cimport opaque
from .halo cimport LineFormat, fill_line, line_format, reserve_lines
from .tiles cimport Images, Tile, Tiling, output_at, plan_tiling, tile_of


cdef enum:
    _PARTS = 1 + (VEC_BYTES == 16)  # vectors in a group of levels
    _GROUP = _PARTS * VEC_BYTES


cdef struct CountsJob:
    const Images* images
    Py_ssize_t height, width
    int size
    Tiling tiling
    LineFormat format
    Py_ssize_t lines, ramp, columns, window, groups  # offsets in scratch


cdef inline int median_by_counts(const Images* images, Py_ssize_t height, Py_ssize_t width,
                                 int threads) except -1:
    cdef CountsJob job
    cdef Py_ssize_t lanes = images.src.lanes, most = height * width + height
    job.images, job.height, job.width = images, height, width
    job.size = 1 if most <= 240 and width <= 31 else 2 if most <= 60000 else 4
    job.tiling = plan_tiling(&images.dst, max(256, 4 * width * lanes), 0, height - 1, threads)
    job.format = line_format(job.tiling.width, lanes, width // 2, 1)
    cdef Scratch used = scratch_of(0)
    job.lines = reserve_lines(&used, &job.format, lanes, 2)
    job.ramp = reserve(&used, 512 * job.size)
    job.columns = reserve(&used, (job.tiling.width + width) * lanes * 256 * job.size)
    job.window = reserve(&used, 256 * job.size)
    job.groups = reserve(&used, (job.tiling.width + width) * lanes * 8)
    return run_tasks(_counts_task, &job, job.tiling.tasks, used, threads)


cdef inline void _counts_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const CountsJob* job = <const CountsJob*>context
    cdef Tile tile = tile_of(job.images, &job.tiling, task)
    if job.size == 1:
        _count_in_tiers(job, &tile, scratch)
    else:
        _count_tile(job, &tile, scratch, <vec*>(scratch + job.window), job.size)


cdef inline void _count_in_tiers(const CountsJob* job, const Tile* tile,
                                 char* scratch) noexcept nogil:
    cdef Py_ssize_t lanes = tile.src.lanes, width = job.width, y, x, lane
    cdef Py_ssize_t span = tile.right - tile.left + width - 1, first = tile.top - job.height // 2
    cdef char* line = scratch + job.lines
    cdef const uint8_t* entering = <const uint8_t*>line - width // 2 * lanes
    cdef const uint8_t* leaving = entering + job.format.pitch
    cdef char* ramp = scratch + job.ramp + _GROUP
    cdef char* columns
    cdef uint64_t* groups
    cdef bint has_left
    memset(ramp - _GROUP, 0, _GROUP)
    memset(ramp, 1, _GROUP)
    memset(scratch + job.columns, 0, span * lanes * 256)
    memset(scratch + job.groups, 0, span * lanes * 8)
    for y in range(first, tile.bottom + job.height // 2):
        fill_line(tile, &job.format, y, line)
        has_left = y - job.height >= first
        if has_left:
            fill_line(tile, &job.format, y - job.height, line + job.format.pitch)
        for lane in range(lanes):
            columns = scratch + job.columns + lane * span * 256
            groups = <uint64_t*>(scratch + job.groups) + lane * span
            for x in range(span if has_left else 0):
                _tally(columns + x * _GROUP, span, groups + x, ramp, leaving[x * lanes + lane],
                       False)
            for x in range(span):
                _tally(columns + x * _GROUP, span, groups + x, ramp, entering[x * lanes + lane],
                       True)
            if y - first + 1 >= job.height:
                _medians_from_tiers(columns, groups, span, width, job.height * width // 2, lanes,
                                    <uint8_t*>output_at(tile, y - job.height // 2) + lane)


cdef inline void _tally(char* column, Py_ssize_t span, uint64_t* groups, const char* ramp,
                        unsigned level, bint adds) noexcept nogil:
    """A group's counts for all `span` columns lie together."""
    cdef uint64_t ones = 0x0101010101010101ULL << 8 * (level // _GROUP)
    cdef vec counts, change
    cdef int part
    groups[0] += ones if adds else -ones
    column += level // _GROUP * span * _GROUP
    for part in range(<int>_PARTS):
        counts = load(column + part * VEC_BYTES)
        change = load(ramp - level % _GROUP + part * VEC_BYTES)
        store(column + part * VEC_BYTES,
              add_i32(counts, change) if adds else sub_i32(counts, change))


cdef inline void _medians_from_tiers(const char* columns, const uint64_t* groups, Py_ssize_t span,
                                     Py_ssize_t width, Py_ssize_t half, Py_ssize_t lanes,
                                     uint8_t* dst) noexcept nogil:
    cdef uint64_t ones = 0x0101010101010101ULL, bias = 127 - half, window = bias * ones, below
    cdef Py_ssize_t x, i, group, summed = -1
    cdef const char* column
    cdef vec[2] counts
    cdef vec above, v
    cdef int part
    counts[0] = counts[1] = splat_i32(0)
    for x in range(width - 1):
        window += groups[x]
    for x in range(span - width + 1):
        window += groups[x + width - 1]
        group = <Py_ssize_t>((~window >> 7 & ones) * ones >> 56)
        below = (window << 8 | bias) >> 8 * group & 255
        window -= groups[x]
        column, above = columns + (group * span + x) * _GROUP, splat_i32(0)
        for part in range(<int>_PARTS):
            if group != summed:
                counts[part] = splat_i32(0)
                for i in range(width - 1):
                    counts[part] = add_i32(counts[part], load(column + i * _GROUP))
            v = add_i32(counts[part], load(column + (width - 1) * _GROUP))
            counts[part] = sub_i32(v, load(column))
            v = add_i32(v, splat_i32(_in_each_count(<unsigned>below, 1)))
            above = add_i32(above, bit_and(shift_right_i32(v, 7), splat_i32(0x01010101)))
            column += VEC_BYTES
        dst[x * lanes], summed = <uint8_t>((group + 1) * _GROUP + _levels_not_among(above,
                                                                                    1)), group


cdef inline int32_t _in_each_count(unsigned value, int size) noexcept nogil:
    return <int32_t>(value * (0x01010101u if size == 1 else 0x00010001u if size == 2 else 1u))


cdef inline void _count_tile(const CountsJob* job, const Tile* tile, char* scratch, vec* window,
                             int size) noexcept nogil:
    cdef Py_ssize_t lanes = tile.src.lanes, width = job.width, pixels = tile.right - tile.left
    cdef Py_ssize_t pitch = 256 * size, span = pixels + width - 1, y, x, lane
    cdef Py_ssize_t first = tile.top - job.height // 2
    cdef char* line = scratch + job.lines
    cdef const uint8_t* entering = <const uint8_t*>line - width // 2 * lanes
    cdef const uint8_t* leaving = entering + job.format.pitch
    cdef const char* ramp = scratch + job.ramp + pitch  # from ramp - v, the levels from v on are 1
    cdef char* column
    cdef const char* added
    cdef const char* taken
    cdef const char* oldest
    cdef uint8_t* dst
    cdef int i, vectors = pitch // VEC_BYTES
    cdef vec ones = splat_i32(_in_each_count(1, size)), v, above
    cdef vec bias = splat_i32(
        _in_each_count((1u << (8 * size - 1)) - <unsigned>(job.height * width // 2) - 1, size))
    memset(scratch + job.ramp, 0, pitch)
    for i in range(vectors):
        store(scratch + job.ramp + pitch + i * VEC_BYTES, ones)

    # The first window lacks its last row, and has a row of zeros in place of the one to leave.
    memset(line + job.format.pitch - width // 2 * lanes, 0, span * lanes)
    for x in range(span * lanes):
        memcpy(scratch + job.columns + x * pitch, ramp, pitch)
    for y in range(first, first + job.height - 1):
        fill_line(tile, &job.format, y, line)
        for lane in range(lanes):
            for x in range(span):
                column = scratch + job.columns + (lane * span + x) * pitch
                added = opaque(ramp - entering[x * lanes + lane] * size)
                for i in range(vectors):
                    store(column + i * VEC_BYTES,
                          add_i32(load(column + i * VEC_BYTES), load(added + i * VEC_BYTES)))

    for y in range(tile.top, tile.bottom):
        fill_line(tile, &job.format, y + job.height // 2, line)
        if y > tile.top:
            fill_line(tile, &job.format, y - job.height // 2 - 1, line + job.format.pitch)
        dst = <uint8_t*>output_at(tile, y)
        for lane in range(lanes):
            column = scratch + job.columns + lane * span * pitch
            for i in range(vectors):
                window[i] = bias
            oldest = column
            for x in range(span):
                added = opaque(ramp - entering[x * lanes + lane] * size)
                taken = opaque(ramp - leaving[x * lanes + lane] * size)
                if x < width - 1:
                    for i in range(vectors):
                        window[i] = add_i32(window[i], _moved_down(column, added, taken, i))
                else:
                    above = splat_i32(0)
                    for i in range(vectors):
                        v = add_i32(window[i], _moved_down(column, added, taken, i))
                        above = add_i32(above, bit_and(shift_right_i32(v, 8 * size - 1), ones))
                        window[i] = sub_i32(v, load(oldest + i * VEC_BYTES))
                    dst[(x - width + 1) * lanes + lane] = _levels_not_among(above, size)
                    oldest += pitch
                column += pitch


cdef inline vec _moved_down(char* column, const char* entering, const char* leaving,
                            int i) noexcept nogil:
    cdef vec v = add_i32(load(column + i * VEC_BYTES), load(entering + i * VEC_BYTES))
    v = sub_i32(v, load(leaving + i * VEC_BYTES))
    store(column + i * VEC_BYTES, v)
    return v


cdef inline uint8_t _levels_not_among(vec above, int size) noexcept nogil:
    """256 less the sum of its counts. A multiplication sums those within a word."""
    cdef uint64_t[8] words
    cdef uint64_t total = 0, ones = <unsigned>_in_each_count(1, size)
    cdef int i
    store(words, above)
    for i in range(VEC_BYTES // 8):
        total += words[i]
    return <uint8_t>(256 - (total * (ones << 32 | ones) >> (64 - 8 * size)))
