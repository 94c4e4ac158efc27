"""Moves pixels of any type: dst[y, x] = src[rows[y], columns[x]].

Every row is rearranged alike, so the rearrangement is compiled once into a *program*: byte
shuffles wherever the bytes of an output block lie within one block of the source, and plain
copies for long runs. Source strides, even negative ones, are folded into its offsets.
"""

from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from .pixels cimport Pixels, data_of, describe, plane_at
from .simd cimport BLOCK_BYTES, shuffle_block
from .tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking

from .._machine import require_memory

cdef enum:
    LONG_RUN = 64  # bytes from which a copy beats shuffles
    TASK_BYTES = 1 << 16


# Offsets are in bytes from the start of a row.
cdef struct Shuffle:
    Py_ssize_t src, dst
    uint8_t[16] order


cdef struct Copy:
    Py_ssize_t src, dst, size


cdef struct Job:
    Pixels src, dst
    const Py_ssize_t* rows
    # A shuffle writes a whole block, spoiling bytes after its own. So shuffles run first, from
    # left to right, and then the copies.
    Shuffle* shuffles
    Copy* copies
    Py_ssize_t shuffle_count, copy_count
    Py_ssize_t band, bands  # a task is `band` rows of a plane


# The state of the compiler: the bytes that wait for the next shuffle.
cdef struct Pending:
    Py_ssize_t[16] offsets
    Py_ssize_t count, low, high
    Py_ssize_t written  # bytes of the output row before them
    Py_ssize_t row_low, row_high  # the bytes that a source row spans


def take(src, dst, rows, columns, int threads):
    """Fill the View `dst` from `src`. `rows` and `columns` are contiguous intp arrays."""
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.rows = <const Py_ssize_t*>data_of(rows)
    job.shuffles, job.copies, job.shuffle_count, job.copy_count = NULL, NULL, 0, 0

    cdef Py_ssize_t row_bytes = job.dst.width * job.dst.pixel_stride
    cdef Py_ssize_t planes = job.dst.batch * job.dst.groups
    job.band = max(TASK_BYTES // row_bytes, 8)
    job.bands = ceil_div(job.dst.height, job.band)
    try:
        _compile(&job, <const Py_ssize_t*>data_of(columns))
        threads = threads_worth_waking(
            threads, <double>planes * job.dst.height * (row_bytes / 32.0 + job.shuffle_count / 2.0))
        run_tasks(_take_band, &job, planes * job.bands, scratch_of(0), threads)
    finally:
        PyMem_RawFree(job.shuffles)
        PyMem_RawFree(job.copies)


cdef int _compile(Job* job, const Py_ssize_t* columns) except -1:
    cdef const Pixels* src = &job.src
    cdef Py_ssize_t across = (src.width - 1) * src.pixel_stride
    cdef Py_ssize_t through = (src.lanes - 1) * src.lane_stride
    cdef Pending pending
    pending.count = pending.written = 0
    pending.row_low = min(across, 0) + min(through, 0)
    pending.row_high = max(across, 0) + max(through, 0) + src.sample_bytes

    # Whole pixels if their samples lie together, else sample by sample; joined into runs.
    cdef Py_ssize_t parts = 1 if src.lane_stride == src.sample_bytes else src.lanes
    cdef Py_ssize_t size = job.dst.pixel_stride // parts, x, part, offset, start = 0, length = 0
    for x in range(job.dst.width):
        for part in range(parts):
            offset = columns[x] * src.pixel_stride + part * src.lane_stride
            if offset != start + length:
                _add_run(job, &pending, start, length)
                start, length = offset, 0
            length += size
    _add_run(job, &pending, start, length)
    return _flush(job, &pending)


cdef inline int _add_run(Job* job, Pending* pending, Py_ssize_t start,
                         Py_ssize_t length) except -1:
    cdef Py_ssize_t offset
    if length >= LONG_RUN:
        _flush(job, pending)
        return _add_copy(job, pending, start, length)
    for offset in range(start, start + length):
        if pending.count and (pending.count == BLOCK_BYTES or
                              max(pending.high, offset) - min(pending.low, offset) >= BLOCK_BYTES):
            _flush(job, pending)
        pending.low = min(pending.low, offset) if pending.count else offset
        pending.high = max(pending.high, offset) if pending.count else offset
        pending.offsets[pending.count] = offset
        pending.count += 1
    return 0


cdef int _flush(Job* job, Pending* pending) except -1:
    """Turn the pending bytes into a shuffle, or into copies where a block would not fit."""
    cdef Py_ssize_t i, count = pending.count
    pending.count = 0
    if not count:
        return 0
    if (pending.row_high - pending.row_low < BLOCK_BYTES
            or pending.written + BLOCK_BYTES > job.dst.width * job.dst.pixel_stride):
        for i in range(count):
            _add_copy(job, pending, pending.offsets[i], 1)
        return 0

    job.shuffles = <Shuffle*>_with_room(job.shuffles, job.shuffle_count, sizeof(Shuffle))
    cdef Shuffle* shuffle = job.shuffles + job.shuffle_count
    shuffle.src = min(pending.low, pending.row_high - BLOCK_BYTES)
    shuffle.dst = pending.written
    for i in range(BLOCK_BYTES):
        shuffle.order[i] = <uint8_t>(pending.offsets[i] - shuffle.src) if i < count else 0
    job.shuffle_count += 1
    pending.written += count
    return 0


cdef int _add_copy(Job* job, Pending* pending, Py_ssize_t start, Py_ssize_t length) except -1:
    job.copies = <Copy*>_with_room(job.copies, job.copy_count, sizeof(Copy))
    job.copies[job.copy_count] = Copy(start, pending.written, length)
    job.copy_count += 1
    pending.written += length
    return 0


cdef void* _with_room(void* items, Py_ssize_t count, Py_ssize_t size) except NULL:
    """The list, with room for one more. It holds 64 at first, and doubles."""
    if count == 0 or (count >= 64 and count & (count - 1) == 0):
        if count:
            require_memory(count * size, "the plan of a row")
        items = PyMem_RawRealloc(items, max(2 * count, 64) * size)
        if items == NULL:
            raise MemoryError("cannot allocate the plan of a row")
    return items


cdef void _take_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef const char* src = plane_at(&job.src, task // job.bands)
    cdef char* dst = plane_at(&job.dst, task // job.bands)
    cdef Py_ssize_t y, top = task % job.bands * job.band, count = 0
    cdef Py_ssize_t bottom = min(top + job.band, job.dst.height)
    cdef const char* sources[4]
    cdef char* targets[4]

    for y in range(top, bottom):
        if y == top or job.rows[y] != job.rows[y - 1]:
            sources[count] = src + job.rows[y] * job.src.row_stride
            targets[count] = dst + y * job.dst.row_stride
            count += 1
            if count == 4:
                _run_program(job, sources, targets, 4)
                count = 0
    for y in range(count):
        _run_program(job, sources + y, targets + y, 1)

    for y in range(top + 1, bottom):
        if job.rows[y] == job.rows[y - 1]:
            memcpy(dst + y * job.dst.row_stride, dst + (y - 1) * job.dst.row_stride,
                   job.dst.width * job.dst.pixel_stride)


cdef inline void _run_program(const Job* job, const char** sources, char** targets,
                              int rows) noexcept nogil:
    """A few rows together, which share the loads of the program."""
    cdef const Shuffle* shuffles = job.shuffles
    cdef Shuffle shuffle
    cdef Copy copy
    cdef Py_ssize_t i
    cdef int row
    for i in range(job.shuffle_count):
        shuffle = shuffles[i]
        for row in range(rows):
            shuffle_block(targets[row] + shuffle.dst, sources[row] + shuffle.src, shuffle.order)
    for row in range(rows):
        for i in range(job.copy_count):
            copy = job.copies[i]
            if copy.size == 1:
                targets[row][copy.dst] = sources[row][copy.src]
            else:
                memcpy(targets[row] + copy.dst, sources[row] + copy.src, copy.size)
