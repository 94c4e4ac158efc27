"""The median of any window of any dtype, in a time that grows with its side and not its area.

The samples of a small tile and its halo are sorted once, and each is replaced by its rank. No two
have the same, so a window's histogram is a set of bits. The window snakes through the tile,
flipping the bits of the samples that enter and leave, and the median is looked for from where it
was last.

NaN is sorted last. If it is skipped, the result is the lower median of the other samples.
"""

from libc.math cimport isnan
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memset

from ..common.pixels cimport F64, write_samples
from ..common.tasks cimport Scratch, ceil_div, reserve, run_tasks, scratch_of
from .halo cimport LineFormat, fill_line, line_format, reserve_lines
from .tiles cimport Images, Tile, Tiling, output_at, tile_of


cdef struct Keyed:
    uint64_t key
    Py_ssize_t place


cdef struct RanksJob:
    const Images* images
    Py_ssize_t height, width
    bint skips_nan
    Tiling tiling
    LineFormat format
    Py_ssize_t lines, keyed, spare, ranks, bits, results  # offsets in scratch


cdef struct Window:
    uint64_t* bits
    Py_ssize_t word, below  # where the median was last, and the samples in the words before
    Py_ssize_t numbers, valid  # the ranks that count, and the window's samples that have one


cdef inline int median_by_ranks(const Images* images, Py_ssize_t height, Py_ssize_t width,
                                bint skips_nan, int threads) except -1:
    cdef RanksJob job
    cdef Py_ssize_t lanes = images.src.lanes
    cdef Py_ssize_t rows = min(max(2 * height, 48), images.dst.height)
    cdef Py_ssize_t columns = min(max(2 * width, 48), images.dst.width)
    cdef Py_ssize_t down = ceil_div(images.dst.height, rows)
    cdef Py_ssize_t across = ceil_div(images.dst.width, columns)
    cdef Py_ssize_t count = (rows + height - 1) * (columns + width - 1)
    job.images, job.height, job.width, job.skips_nan = images, height, width, skips_nan
    job.tiling = Tiling(rows, columns, down, across,
                        images.dst.batch * images.dst.groups * down * across)
    job.format = line_format(columns, lanes, width // 2, 8)
    cdef Scratch used = scratch_of(0)
    job.lines = reserve_lines(&used, &job.format, lanes, rows + height - 1)
    job.keyed = reserve(&used, count * sizeof(Keyed))
    job.spare = reserve(&used, count * sizeof(Keyed))
    job.ranks, job.bits = reserve(&used, 4 * count), reserve(&used, count // 8 + 8)
    job.results = reserve(&used, 8 * rows * columns * lanes)
    return run_tasks(_ranks_task, &job, job.tiling.tasks, used, threads)


cdef inline void _ranks_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const RanksJob* job = <const RanksJob*>context
    cdef Tile tile = tile_of(job.images, &job.tiling, task)
    cdef Py_ssize_t rows = tile.bottom - tile.top, y, lane
    cdef double* results = <double*>(scratch + job.results)
    for y in range(rows + job.height - 1):
        fill_line(&tile, &job.format, tile.top - job.height // 2 + y,
                  scratch + job.lines + y * job.format.pitch)
    for lane in range(tile.src.lanes):
        _medians_of_lane(job, &tile, lane, scratch)
    for y in range(rows):
        write_samples(tile.dst, output_at(&tile, tile.top + y), 0, tile.samples, F64,
                      results + y * tile.samples)


cdef inline void _medians_of_lane(const RanksJob* job, const Tile* tile, Py_ssize_t lane,
                                  char* scratch) noexcept nogil:
    cdef Py_ssize_t lanes = tile.src.lanes, height = job.height, width = job.width
    cdef Py_ssize_t rows = tile.bottom - tile.top, columns = tile.right - tile.left
    cdef Py_ssize_t span = columns + width - 1, count = (rows + height - 1) * span, y, x, i, step
    cdef Keyed* keyed = <Keyed*>(scratch + job.keyed)
    cdef int32_t* ranks = <int32_t*>(scratch + job.ranks)
    cdef double* results = <double*>(scratch + job.results) + lane
    cdef Window window = Window(<uint64_t*>(scratch + job.bits), 0, 0, count, 0)
    cdef const double* line
    cdef const int32_t* corner
    for y in range(rows + height - 1):
        line = <const double*>(scratch + job.lines + y * job.format.pitch) + lane
        for x in range(span):
            keyed[y * span + x] = Keyed(_key(line[(x - width // 2) * lanes]), y * span + x)
            window.numbers -= job.skips_nan and isnan(line[(x - width // 2) * lanes])
    keyed = _sorted(keyed, <Keyed*>(scratch + job.spare), count)
    for i in range(count):
        ranks[keyed[i].place] = <int32_t>i

    memset(window.bits, 0, count // 8 + 8)
    for y in range(height):
        _flip(&window, ranks + y * span, 1, width, 1)
    x = 0
    for y in range(rows):
        step = -1 if y % 2 else 1
        for i in range(columns):
            corner = ranks + y * span + x
            results[y * tile.samples + x * lanes] = _value(
                keyed[_median_rank(&window) if window.valid else count - 1].key)
            if i + 1 < columns:
                _flip(&window, corner + (0 if step > 0 else width - 1), span, height, -1)
                _flip(&window, corner + (width if step > 0 else -1), span, height, 1)
                x += step
            elif y + 1 < rows:
                _flip(&window, corner, 1, width, -1)
                _flip(&window, corner + height * span, 1, width, 1)


cdef inline uint64_t _key(double value) noexcept nogil:
    cdef uint64_t bits, sign = <uint64_t>1 << 63
    memcpy(&bits, &value, 8)
    return ~bits if bits & sign and not isnan(value) else bits | sign


cdef inline double _value(uint64_t key) noexcept nogil:
    cdef uint64_t sign = <uint64_t>1 << 63, bits = key ^ sign if key & sign else ~key
    cdef double value
    memcpy(&value, &bits, 8)
    return value


cdef inline Keyed* _sorted(Keyed* items, Keyed* spare, Py_ssize_t count) noexcept nogil:
    """A radix sort, on just the bytes in which the keys differ."""
    cdef Py_ssize_t[257] starts
    cdef uint64_t differing = 0
    cdef Py_ssize_t i, digit
    cdef int shift = 0
    for i in range(count):
        differing |= items[i].key ^ items[0].key
    while shift < 64 and differing >> shift:
        while not (differing >> shift) & 1:
            shift += 1
        memset(starts, 0, sizeof(starts))
        for i in range(count):
            starts[((items[i].key >> shift) & 255) + 1] += 1
        for i in range(256):
            starts[i + 1] += starts[i]
        for i in range(count):
            digit = (items[i].key >> shift) & 255
            spare[starts[digit]] = items[i]
            starts[digit] += 1
        items, spare, shift = spare, items, shift + 8
    return items


cdef inline void _flip(Window* window, const int32_t* ranks, Py_ssize_t stride, Py_ssize_t count,
                       int change) noexcept nogil:
    cdef Py_ssize_t i, rank, below = 0, valid = 0
    cdef Py_ssize_t edge = window.word * 64, numbers = window.numbers
    for i in range(count):
        rank = ranks[i * stride]
        window.bits[rank >> 6] ^= <uint64_t>1 << (rank & 63)
        below, valid = below + (rank < edge), valid + (rank < numbers)
    window.below += change * below
    window.valid += change * valid


cdef inline int _ones(uint64_t bits) noexcept nogil:
    bits -= (bits >> 1) & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + ((bits >> 2) & 0x3333333333333333ULL)
    return <int>((((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fULL) * 0x0101010101010101ULL) >> 56)


cdef inline Py_ssize_t _median_rank(Window* window) noexcept nogil:
    cdef Py_ssize_t wanted = (window.valid - 1) // 2
    while window.below > wanted:
        window.word -= 1
        window.below -= _ones(window.bits[window.word])
    while window.below + _ones(window.bits[window.word]) <= wanted:
        window.below += _ones(window.bits[window.word])
        window.word += 1
    cdef uint64_t bits = window.bits[window.word]
    for _ in range(wanted - window.below):
        bits &= bits - 1
    return window.word * 64 + _ones((bits - 1) & ~bits)
