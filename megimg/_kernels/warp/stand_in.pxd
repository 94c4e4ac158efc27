# From a box of any image to a copy that the sampler can read: packed, native and of its own types.
#
# Chosen for sources that are strided, byte-swapped, of another dtype or seen as light. Pixels that
# lie close together, as in a BGR view or one channel of several, are packed by a shuffle of 16
# bytes at a time, which stays between the first and the last byte of the box's row.

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from ..common.floats cimport read_floats
from ..common.pixels cimport F32, Pixels, as_light, plane_at, read_samples
from ..common.tasks cimport ceil_div
from ..simd cimport BLOCK_BYTES, shuffle_block


cdef struct StandIn:
    Pixels src, copy  # of the box alone
    Py_ssize_t band, bands  # a task is `band` rows of a plane
    Py_ssize_t together, blocks  # the pixels of one shuffle, or 0; and the shuffles of a row
    Py_ssize_t lead  # bytes from a pixel to the block that holds it and those after it
    uint8_t order[BLOCK_BYTES]


cdef inline void plan_shuffle(StandIn* job) noexcept nogil:
    cdef const Pixels* src = &job.src
    cdef Py_ssize_t size = src.sample_bytes, pixel = src.lanes * size, step = src.pixel_stride
    cdef Py_ssize_t gap = max(step, -step), across = (src.lanes - 1) * src.lane_stride, i
    cdef Py_ssize_t low = min(across, 0), high = max(across, 0) + size
    job.together = 0
    if (src.sample != job.copy.sample or as_light(src) or src.packed and not src.swapped
            or not gap or max(high - low, pixel) > BLOCK_BYTES):
        return
    job.together = min((BLOCK_BYTES - (high - low)) // gap + 1, BLOCK_BYTES // pixel)
    job.lead = low if step > 0 else high - BLOCK_BYTES
    cdef Py_ssize_t touched = max(ceil_div(BLOCK_BYTES - (high - low), gap) + 1,
                                  ceil_div(BLOCK_BYTES, pixel))
    job.blocks = (src.width - touched) // job.together + 1 if src.width >= touched else 0
    for i in range(BLOCK_BYTES):
        job.order[i] = 0 if i >= job.together * pixel else <uint8_t>(
            i // pixel * step + i % pixel // size * src.lane_stride - job.lead
            + (size - 1 - i % size if src.swapped else i % size))


cdef inline void copy_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const StandIn* job = <const StandIn*>context
    cdef Py_ssize_t top = task % job.bands * job.band, count = job.src.width * job.src.lanes, y
    cdef const char* src = plane_at(&job.src, task // job.bands)
    cdef char* copy = plane_at(&job.copy, task // job.bands)
    cdef const char* row
    cdef char* line
    for y in range(top, min(top + job.band, job.src.height)):
        row, line = src + y * job.src.row_stride, copy + y * job.copy.row_stride
        if job.together:
            _shuffle_row(job, row, line)
        elif job.copy.sample == F32:
            read_floats(&job.src, row, 0, count, <float*>line)
        else:
            read_samples(&job.src, row, 0, count, job.copy.sample, line)


cdef inline void _shuffle_row(const StandIn* job, const char* row, char* line) noexcept nogil:
    cdef Py_ssize_t size = job.copy.pixel_stride, step = job.src.pixel_stride, i
    cdef Py_ssize_t together = job.together
    cdef uint8_t[BLOCK_BYTES] order
    memcpy(order, job.order, BLOCK_BYTES)
    row += job.lead
    for _ in range(job.blocks):
        shuffle_block(line, row, order)
        row, line = row + together * step, line + together * size
    for _ in range(job.src.width - job.blocks * together):
        for i in range(size):
            line[i] = row[order[i]]
        row, line = row + step, line + size
