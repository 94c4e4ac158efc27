"""Tiles and repeats arrays of any rank, as bytes.

Both copy a broadcast source: each axis becomes two, one of which has a stride of zero. With
neighbours merged wherever their strides allow, the last three axes are a *row*: `count` items, each
written `times` over, of `size` bytes. Small items are multiplied by byte shuffles. Along any
earlier axis of stride zero, the first block is made once and copied while it is in the cache.
"""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from ..common.pixels cimport data_of
from ..simd cimport BLOCK_BYTES, VEC_BYTES, load, load_blocks, shuffle_bytes, store, vec
from ..common.tasks cimport ceil_div, round_up, run_tasks, scratch_of, threads_worth_waking

cdef enum:
    MAX_AXES = 132  # two for each of NumPy's 64, and a row's
    LONG_RUN = 64  # bytes of one item's copies, past which a single shuffle serves them all
    ORDER_BYTES = BLOCK_BYTES * LONG_RUN
    CACHED_BYTES = 1 << 14
    TASK_BYTES = 1 << 18


cdef struct Axis:
    Py_ssize_t extent, src_stride, dst_stride


cdef struct Job:
    const char* src
    const char* src_end  # past the highest byte of the source
    char* dst
    Axis[MAX_AXES] axes
    int rank
    int split  # a task is `piece` indices of this axis, at one index of each earlier axis
    Py_ssize_t piece, pieces
    Py_ssize_t group  # items of a row that one block of the source holds
    uint8_t[ORDER_BYTES] order  # for each byte of their copies, its place in that block


def expand(src, dst, tuple times, bint tiled, int threads):
    """Fill the contiguous array `dst` with `src`, tiled or repeated `times` along each axis."""
    cdef Job job
    cdef Py_buffer buffer
    cdef int i
    job.dst, job.rank = <char*>data_of(dst), 0
    PyObject_GetBuffer(src, &buffer, PyBUF_STRIDES)
    try:
        job.src = <const char*>buffer.buf
        job.src_end = job.src + buffer.itemsize
        for i in range(buffer.ndim):
            job.src_end += max((buffer.shape[i] - 1) * buffer.strides[i], 0)
            _append(&job, times[i] if tiled else 1, 0)
            _append(&job, buffer.shape[i], buffer.strides[i])
            _append(&job, 1 if tiled else times[i], 0)
        _append(&job, buffer.itemsize, 1)
    finally:
        PyBuffer_Release(&buffer)
    _end_in_a_row(&job)
    _plan_shuffles(&job)

    cdef Py_ssize_t total = 1
    job.split = 0
    for i in reversed(range(job.rank)):
        job.axes[i].dst_stride = total
        total *= job.axes[i].extent
        if total > TASK_BYTES >= job.axes[i].dst_stride:
            job.split = i
    cdef Axis split = job.axes[job.split]
    job.piece = TASK_BYTES // split.dst_stride
    job.pieces = ceil_div(split.extent, job.piece)
    run_tasks(_expand_piece, &job, total // (split.extent * split.dst_stride) * job.pieces,
              scratch_of(0), threads_worth_waking(threads, total / 32.0))


cdef void _append(Job* job, Py_ssize_t extent, Py_ssize_t stride) noexcept:
    if extent == 1:
        return
    if job.rank and job.axes[job.rank - 1].src_stride == extent * stride:
        job.rank -= 1
        extent *= job.axes[job.rank].extent
    job.axes[job.rank] = Axis(extent, stride, 0)
    job.rank += 1


cdef void _end_in_a_row(Job* job) noexcept:
    """Put in an axis of length 1 for each of count, times and size that is missing."""
    cdef Axis size = Axis(1, 1, 0), times = Axis(1, 0, 0), count = Axis(1, 0, 0)
    if job.rank and job.axes[job.rank - 1].src_stride == 1:
        job.rank -= 1
        size = job.axes[job.rank]
    if job.rank and job.axes[job.rank - 1].src_stride == 0:
        job.rank -= 1
        times = job.axes[job.rank]
    if job.rank:
        job.rank -= 1
        count = job.axes[job.rank]
    job.axes[job.rank], job.axes[job.rank + 1], job.axes[job.rank + 2] = count, times, size
    job.rank += 3


cdef void _plan_shuffles(Job* job) noexcept:
    cdef const Axis* row = job.axes + job.rank - 3
    cdef Py_ssize_t i, stride = row[0].src_stride, size = row[2].extent
    cdef Py_ssize_t run = row[1].extent * size
    job.group = 1
    if size > BLOCK_BYTES:
        return
    if run <= LONG_RUN and stride > 0:
        job.group = min((BLOCK_BYTES - size) // stride + 1, row[0].extent)
    for i in range(round_up(job.group * min(run, LONG_RUN), VEC_BYTES)):
        job.order[i] = <uint8_t>(min(i // run, job.group - 1) * stride + i % size)


cdef void _expand_piece(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef const Axis* split = job.axes + job.split
    cdef Py_ssize_t first = task % job.pieces * job.piece, outer = task // job.pieces
    cdef Py_ssize_t count = min(job.piece, split.extent - first)
    cdef const char* src = job.src + first * split.src_stride
    cdef char* dst = job.dst + (outer * split.extent + first) * split.dst_stride
    cdef int axis
    for axis in reversed(range(job.split)):
        src += outer % job.axes[axis].extent * job.axes[axis].src_stride
        outer //= job.axes[axis].extent
    if job.split == job.rank - 1:
        memcpy(dst, src, count)
    elif job.split == job.rank - 2:
        _copies(src, dst, split.dst_stride, count)
    else:
        _fill(job, job.split, count, src, dst, dst + count * split.dst_stride)


cdef void _fill(const Job* job, int axis, Py_ssize_t count, const char* src, char* dst,
                const char* dst_end) noexcept nogil:
    """`count` indices of an axis, from left to right. Bytes after them may be spoilt."""
    cdef const Axis* here = job.axes + axis
    cdef Py_ssize_t i
    if axis == job.rank - 3:
        _fill_row(job, here, count, src, dst, dst_end)
    elif here.src_stride == 0:
        _fill(job, axis + 1, here[1].extent, src, dst, dst_end)
        _multiply(dst, here.dst_stride, count)
    else:
        for i in range(count):
            _fill(job, axis + 1, here[1].extent, src + i * here.src_stride,
                  dst + i * here.dst_stride, dst_end)


cdef inline void _fill_row(const Job* job, const Axis* row, Py_ssize_t count, const char* src,
                           char* dst, const char* dst_end) noexcept nogil:
    cdef Py_ssize_t stride = row[0].src_stride, run = row[0].dst_stride, size = row[2].extent
    cdef Py_ssize_t offset, period, group = job.group, span = group * run
    cdef const char* src_end = job.src_end
    cdef vec items
    while count > 0:
        if size > BLOCK_BYTES or src_end - src < BLOCK_BYTES or dst_end - dst < span + VEC_BYTES:
            _copies(src, dst, size, row[1].extent)
            src, dst, count = src + stride, dst + run, count - 1
            continue
        items, offset = load_blocks(src, 0), 0
        if run <= LONG_RUN:
            while offset < span:
                store(dst + offset, shuffle_bytes(items, load(job.order + offset)))
                offset += VEC_BYTES
        else:
            items, period = shuffle_bytes(items, load(job.order)), VEC_BYTES // <int>size * size
            while offset < span:
                store(dst + offset, items)
                offset += period
        src, dst, count = src + group * stride, dst + span, count - group


cdef inline void _copies(const char* src, char* dst, Py_ssize_t size,
                         Py_ssize_t times) noexcept nogil:
    cdef Py_ssize_t i
    if times <= 8:  # reading back what was just written would stall
        for i in range(times):
            memcpy(dst + i * size, src, size)
    else:
        memcpy(dst, src, size)
        _multiply(dst, size, times)


cdef inline void _multiply(char* dst, Py_ssize_t size, Py_ssize_t times) noexcept nogil:
    """Follow the first `size` bytes by their copies, doubling while that stays in the cache."""
    cdef Py_ssize_t done = size, total = size * times
    while done < total:
        memcpy(dst + done, dst, min(size, total - done))
        done += size
        if done <= CACHED_BYTES:
            size = done
