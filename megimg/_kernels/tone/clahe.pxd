"""Contrast-limited adaptive equalization of one packed plane, in OpenCV's arithmetic.

Each tile gets a table from its clipped histogram, and a pixel blends the entries of the four tiles
around it. For uint8, the four tables of a cell between tiles' centres are interleaved, so that one
load fetches all four entries.
"""

from libc.math cimport floorf, rintf
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from ..common.floats cimport write_floats
from ..common.pixels cimport Pixels
from ..common.tasks cimport Scratch, ceil_div, reserve, run_tasks, scratch_of
from ..simd cimport (VEC_BYTES, add_f32, field32, i32_to_f32, load, mul_f32, round_f32, splat_f32,
                     store, sub_f32, vec)
from .counting cimport count_bytes


cdef struct ClaheJob:
    Pixels src, dst
    Py_ssize_t top, left  # where those lie in the whole plane
    Py_ssize_t tile_height, tile_width, down, across, levels, bands
    int64_t limit  # of a count, or 0
    uint16_t* tables
    Py_ssize_t shares, ends, cells, upper, lower  # offsets in scratch


cdef inline int make_tables(const ClaheJob* job, int threads) except -1:
    """From a source of whole tiles."""
    return run_tasks(_table_task, job, job.down * job.across,
                     scratch_of(8 * job.levels + 4 * 65536), threads)


cdef inline int blend_tables(ClaheJob* job, int threads) except -1:
    cdef Py_ssize_t line = 4 * job.src.width + VEC_BYTES
    cdef Scratch used = scratch_of(0)
    job.shares, job.upper = reserve(&used, line), reserve(&used, line)
    job.lower, job.cells = reserve(&used, line), reserve(&used, (job.across + 1) * 1024)
    job.ends = reserve(&used, (job.across + 1) * sizeof(Py_ssize_t))
    job.bands = min(2 * threads - 1 + (threads > 1), job.src.height)
    return run_tasks(_blend_task, job, job.bands, used, threads)


cdef inline void _table_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const ClaheJob* job = <const ClaheJob*>context
    cdef Py_ssize_t height = job.tile_height, width = job.tile_width
    cdef Py_ssize_t stride = job.src.row_stride, levels = job.levels, y, i
    cdef const char* first = (job.src.data + task // job.across * height * stride
                              + task % job.across * width * job.src.sample_bytes)
    cdef int64_t* counts = <int64_t*>scratch
    memset(counts, 0, 8 * levels)
    if levels == 256:
        count_bytes(first, stride, height, width, counts, <uint32_t*>(counts + levels))
    for y in range(0 if levels == 256 else height):
        for i in range(width):
            counts[(<const uint16_t*>(first + y * stride))[i]] += 1
    table_of(counts, levels, height * width, job.limit, job.tables + task * levels)


cdef inline void table_of(int64_t* counts, Py_ssize_t levels, int64_t area, int64_t limit,
                          uint16_t* table) noexcept nogil:
    """The counts are spoilt."""
    cdef int64_t excess = 0, total = 0, each, rest
    cdef float scale = <float>(levels - 1) / <float>area
    cdef Py_ssize_t i, step
    for i in range(levels if limit else 0):
        excess += max(counts[i] - limit, 0)
        counts[i] = min(counts[i], limit)
    each, rest = excess // levels, excess % levels
    step = levels // rest if rest else 0
    for i in range(rest):
        counts[i * step] += 1
    for i in range(levels):
        total += counts[i] + each
        table[i] = <uint16_t>min(rintf(<float>total * scale), levels - 1)


cdef inline Py_ssize_t _cell(Py_ssize_t pixel, Py_ssize_t tile, float* share) noexcept nogil:
    """Cell i lies between the centres of tiles i - 1 and i, and `share` is that of the second."""
    cdef float place = <float>pixel * (<float>1 / <float>tile) - <float>0.5
    share[0] = place - floorf(place)
    return <Py_ssize_t>floorf(place) + 1


cdef inline void _blend_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const ClaheJob* job = <const ClaheJob*>context
    cdef Py_ssize_t width = job.src.width, across = job.across, levels = job.levels
    cdef Py_ssize_t y, x, cell, band, start, end, prepared = -1
    cdef float* shares = <float*>(scratch + job.shares)
    cdef Py_ssize_t* ends = <Py_ssize_t*>(scratch + job.ends)
    cdef uint32_t* upper = <uint32_t*>(scratch + job.upper)
    cdef uint32_t* lower = <uint32_t*>(scratch + job.lower)
    cdef uint32_t* entries
    cdef const uint16_t* t[4]
    cdef const char* row
    cdef float share = 0
    cdef int k, level
    t[0] = t[1] = t[2] = t[3] = job.tables
    memset(ends, 0, (across + 1) * sizeof(Py_ssize_t))
    memset(shares + width, 0, VEC_BYTES)
    for x in range(width):
        ends[min(_cell(job.left + x, job.tile_width, shares + x), across)] = x + 1

    for y in range(task * job.src.height // job.bands, (task + 1) * job.src.height // job.bands):
        row, start = job.src.data + y * job.src.row_stride, 0
        band = min(_cell(job.top + y, job.tile_height, &share), job.down)
        for cell in range(across + 1):
            entries = <uint32_t*>(scratch + job.cells) + 256 * cell
            for k in range(0 if levels == 256 and band == prepared else 4):
                t[k] = job.tables + levels * (min(max(band - 1 + k // 2, 0), job.down - 1) * across
                                              + min(max(cell - 1 + k % 2, 0), across - 1))
            if levels == 256:
                for level in range(0 if band == prepared else 256):
                    entries[level] = (t[0][level] | t[1][level] << 8 | t[2][level] << 16
                                      | <uint32_t>t[3][level] << 24)
                end = ends[cell]
                while start + 4 <= end:
                    for k in range(4):
                        upper[start + k] = entries[<uint8_t>row[start + k]]
                    start += 4
                for x in range(start, end):
                    upper[x] = entries[<uint8_t>row[x]]
            else:
                for x in range(start, ends[cell]):
                    level = (<const uint16_t*>row)[x]
                    upper[x] = t[0][level] | <uint32_t>t[1][level] << 16
                    lower[x] = t[2][level] | <uint32_t>t[3][level] << 16
            start = max(start, ends[cell])
        if levels == 256:
            _blend_entries(upper, upper, shares, share, width, 1)
        else:
            _blend_entries(upper, lower, shares, share, width, 2)
        write_floats(&job.dst, job.dst.data + y * job.dst.row_stride, 0, width, <float*>upper)
        prepared = band


cdef inline void _blend_entries(uint32_t* upper, const uint32_t* lower, const float* shares,
                                float share, Py_ssize_t count, int size) noexcept nogil:
    """`upper` becomes whole floats."""
    cdef vec right, left, above, below, down = splat_f32(share), up = splat_f32(1 - share)
    cdef Py_ssize_t i, x
    for i in range(ceil_div(count, VEC_BYTES // 4)):
        x = i * VEC_BYTES // 4
        right = load(shares + x)
        left = sub_f32(splat_f32(1), right)
        above = _between(load(upper + x), 0, size, left, right)
        below = _between(load(lower + x), 2 if size == 1 else 0, size, left, right)
        store(upper + x, round_f32(add_f32(mul_f32(above, up), mul_f32(below, down))))


cdef inline vec _between(vec entries, int place, int size, vec left, vec right) noexcept nogil:
    return add_f32(mul_f32(i32_to_f32(field32(entries, place, size)), left),
                   mul_f32(i32_to_f32(field32(entries, place + size, size)), right))
