"""Transposes pixels: dst[y, x] = src[x, y]. With either's rows reversed, that is a quarter turn.

Blocks of pixels are transposed in registers; pixels of 3, 6 and 12 bytes are spread out to lanes of
4, 8 and 16 on the way. The destination is written from left to right in *strips* of rows, each of
which takes one cache line, or a few, from every source row.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from ..common.pixels cimport Pixels, describe, plane_at
from ..simd cimport (BLOCK_BYTES, TABLE_BYTES, VEC_BLOCKS, VEC_BYTES, load_blocks, load_tables,
                     lookup, prefetch, prefetch_far, shuffle_bytes, store, store_first,
                     store_tables, vec)
from ..common.tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking
from ..common.transpose cimport transpose

cdef enum:
    BAND = 64  # rows
    CACHED_BYTES = 3 << 20  # prefetching only slows an image that is smaller


cdef struct Job:
    Pixels src, dst
    Py_ssize_t bands  # a task is a band of the destination's rows
    bint prefetches
    int strip_bytes  # of lanes, from each source row
    # For pixels that fill three quarters of a lane: a block of them to lanes, and a table back.
    uint8_t[16] spread
    uint8_t[64] close_up


def transpose_pixels(src, dst, int quarters, int threads):
    """Fill the View `dst` from `src`, which both have packed rows.

    With `quarters` of 1 or 3 rather than 0, the result is turned so far counter-clockwise.
    """
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    if quarters:
        _reverse_rows(&job.dst if quarters == 1 else &job.src)
    cdef Py_ssize_t i, size = job.dst.pixel_stride, planes = job.dst.batch * job.dst.groups
    if size in (3, 6, 12):
        for i in range(BLOCK_BYTES):
            job.spread[i] = i - i // (size // 3 * 4) * (size // 3)
        for i in range(TABLE_BYTES):
            job.close_up[i] = (i + i // size * (size // 3)) % TABLE_BYTES
    cdef double work = <double>planes * job.dst.height * job.dst.width * size
    job.bands, job.prefetches = ceil_div(job.dst.height, BAND), work > CACHED_BYTES
    # Rows a multiple of 512 bytes apart compete for a few of the cache's sets.
    job.strip_bytes = 64 if job.prefetches or job.dst.row_stride % 512 == 0 else 256
    run_tasks(_transpose_band, &job, planes * job.bands, scratch_of(0),
              threads_worth_waking(threads, work / 20))


cdef void _reverse_rows(Pixels* pixels) noexcept:
    pixels.data += (pixels.height - 1) * pixels.row_stride
    pixels.row_stride = -pixels.row_stride


cdef struct Band:
    const char* src
    char* dst
    Py_ssize_t src_stride, dst_stride, top, bottom, height, width


cdef void _transpose_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t size = job.dst.pixel_stride, top = task % job.bands * BAND
    cdef Py_ssize_t plane = task // job.bands
    cdef Band band = Band(plane_at(&job.src, plane), plane_at(&job.dst, plane),
                          job.src.row_stride, job.dst.row_stride, top,
                          min(top + BAND, job.dst.height), job.dst.height, job.dst.width)
    if size == 1:
        _in_blocks(job, band, 1)
    elif size == 2:
        _in_blocks(job, band, 2)
    elif size == 3:
        _in_blocks(job, band, 3)
    elif size == 4:
        _in_blocks(job, band, 4)
    elif size == 6:
        _in_blocks(job, band, 6)
    elif size == 8:
        _in_blocks(job, band, 8)
    elif size == 12:
        _in_blocks(job, band, 12)
    elif size == 16:
        _in_blocks(job, band, 16)
    elif size == 24:
        _one_by_one(band, band.top, 0, 24)
    elif size == 32:
        _one_by_one(band, band.top, 0, 32)
    else:
        _one_by_one(band, band.top, 0, size)


cdef inline void _in_blocks(const Job* job, Band band, int size) noexcept nogil:
    cdef int lane = size if size % 3 else size // 3 * 4, side = BLOCK_BYTES // lane, i
    cdef int step_width = side * VEC_BLOCKS, strip = job.strip_bytes // lane
    cdef int spare = 0 if lane == size else ceil_div(4, size)  # pixels that a block reaches into
    cdef Py_ssize_t right = band.width - (spare if TABLE_BYTES == BLOCK_BYTES else 0)
    cdef Py_ssize_t bottom = min(band.bottom, band.height - spare), top = band.top, step, x, y, end
    cdef bint prefetches = job.prefetches
    cdef vec spread, close_up
    if right < step_width or bottom - top < side:
        _one_by_one(band, top, 0, size)
        return
    if spare:
        spread, close_up = load_blocks(job.spread, 0), load_tables(job.close_up, 0)
    while top < bottom:
        end = min(top + strip, bottom)
        for step in range(ceil_div(right, step_width)):
            x, y = min(step * step_width, right - step_width), top
            for i in range(step_width if prefetches else 0):
                prefetch_far(band.src + (x + i) * band.src_stride + top * size + 160)
            while y < end:
                y = min(y, end - side)
                for i in range(side if prefetches else 0):
                    prefetch(band.dst + (y + i) * band.dst_stride + x * size + 192)
                _move_block(band.src + x * band.src_stride + y * size, band.src_stride,
                            band.dst + y * band.dst_stride + x * size, band.dst_stride,
                            size, lane, &spread, &close_up)
                y += side
        top = end
    _one_by_one(band, bottom, 0, size)
    band.bottom = bottom
    _one_by_one(band, band.top, right, size)


cdef inline void _move_block(const char* src, Py_ssize_t src_stride, char* dst,
                             Py_ssize_t dst_stride, int size, int lane, const vec* spread,
                             const vec* close_up) noexcept nogil:
    cdef int side = BLOCK_BYTES // lane, i
    cdef vec[16] v
    for i in range(side):
        v[i] = load_blocks(src, side * src_stride)
        src += src_stride
        if size < lane < BLOCK_BYTES:
            v[i] = shuffle_bytes(v[i], spread[0])
    if side > 1:
        transpose(v, lane)
    for i in range(side):
        if size == lane:
            store(dst, v[i])
        elif TABLE_BYTES > BLOCK_BYTES:
            store_first(dst, VEC_BYTES // 4 * 3, lookup(v[i], close_up[0]))
        else:
            store_tables(dst, 12, lookup(v[i], close_up[0]) if side > 1 else v[i])
        dst += dst_stride


cdef inline void _one_by_one(Band band, Py_ssize_t top, Py_ssize_t left,
                             Py_ssize_t size) noexcept nogil:
    """The part of a band from row `top` and column `left` on."""
    cdef Py_ssize_t tile, x, y
    for tile in range(left, band.width, 16):
        for y in range(top, band.bottom):
            for x in range(tile, min(tile + 16, band.width)):
                memcpy(band.dst + y * band.dst_stride + x * size,
                       band.src + x * band.src_stride + y * size, size)
