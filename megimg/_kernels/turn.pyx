"""Transposes pixels: dst[y, x] = src[x, y]. With either's rows reversed, that is a quarter turn.

Blocks of pixels are transposed in registers, and taken in an order that fills whole cache lines of
both images before leaving them.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from .pixels cimport Pixels, describe, plane_at
from .simd cimport (BLOCK_BYTES, VEC_BLOCKS, load_blocks, shuffle_bytes, store,
                    store_blocks, vec)
from .tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking
from .transpose cimport transpose

cdef enum:
    TILE = 64  # pixels on a side

# Four pixels of three bytes, to lanes of four and back.
cdef uint8_t[16] SPREAD = [0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0]
cdef uint8_t[16] CLOSE_UP = [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0]


cdef struct Job:
    Pixels src, dst
    Py_ssize_t bands  # a task is a band of the destination's rows


def transpose_pixels(src, dst, int threads):
    """Fill the View `dst` from `src`. Both have packed rows."""
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.bands = ceil_div(job.dst.height, TILE)
    cdef Py_ssize_t planes = job.dst.batch * job.dst.groups
    threads = threads_worth_waking(
        threads, <double>planes * job.dst.height * job.dst.width * job.dst.pixel_stride / 10)
    run_tasks(_transpose_band, &job, planes * job.bands, scratch_of(0), threads)


cdef struct Band:
    const char* src
    char* dst
    Py_ssize_t src_stride, dst_stride, top, bottom, height, width


cdef void _transpose_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Py_ssize_t size = job.dst.pixel_stride, top = task % job.bands * TILE
    cdef Py_ssize_t plane = task // job.bands
    cdef Band band = Band(plane_at(&job.src, plane), plane_at(&job.dst, plane),
                          job.src.row_stride, job.dst.row_stride, top,
                          min(top + TILE, job.dst.height), job.dst.height, job.dst.width)
    if size == 1:
        _in_blocks(band, 1)
    elif size == 2:
        _in_blocks(band, 2)
    elif size == 3:
        _in_blocks(band, 3)
    elif size == 4:
        _in_blocks(band, 4)
    elif size == 8:
        _in_blocks(band, 8)
    elif size == 6:
        _one_by_one(band, band.top, 0, 6)
    elif size == 12:
        _one_by_one(band, band.top, 0, 12)
    elif size == 16:
        _one_by_one(band, band.top, 0, 16)
    else:
        _one_by_one(band, band.top, 0, size)


cdef inline void _in_blocks(Band band, int size) noexcept nogil:
    cdef int lane = 4 if size == 3 else size, side = BLOCK_BYTES // lane, i
    cdef int across = side * VEC_BLOCKS
    cdef int spare = 2 if size == 3 else 0  # pixels that 16 bytes reach into, after four of three
    cdef Py_ssize_t right = band.width - spare if band.width - spare >= across else 0
    cdef Py_ssize_t blocks = max(min(band.bottom, band.height - spare) - band.top, 0) // side
    cdef Py_ssize_t tile, block, step, x, y
    cdef vec[16] v
    cdef vec spread = load_blocks(SPREAD, 0), close_up = load_blocks(CLOSE_UP, 0)
    cdef const char* src
    cdef char* dst
    for tile in range(ceil_div(right, TILE)):
        for block in range(blocks):
            y = band.top + block * side
            for step in range(tile * TILE // across,
                              ceil_div(min((tile + 1) * TILE, right), across)):
                x = min(step * across, right - across)
                src = band.src + x * band.src_stride + y * size
                dst = band.dst + y * band.dst_stride + x * size
                for i in range(side):
                    v[i] = load_blocks(src, side * band.src_stride)
                    src += band.src_stride
                    if size == 3:
                        v[i] = shuffle_bytes(v[i], spread)
                transpose(v, lane)
                for i in range(side):
                    if size == 3:
                        store_blocks(dst, 12, shuffle_bytes(v[i], close_up))
                    else:
                        store(dst, v[i])
                    dst += band.dst_stride
    _one_by_one(band, band.top + blocks * side, 0, size)
    band.bottom = band.top + blocks * side
    _one_by_one(band, band.top, right, size)


cdef inline void _one_by_one(Band band, Py_ssize_t top, Py_ssize_t left,
                             Py_ssize_t size) noexcept nogil:
    """The part of a band from row `top` and column `left` on."""
    cdef Py_ssize_t tile, x, y
    for tile in range(left, band.width, 16):
        for y in range(top, band.bottom):
            for x in range(tile, min(tile + 16, band.width)):
                memcpy(band.dst + y * band.dst_stride + x * size,
                       band.src + x * band.src_stride + y * size, size)
