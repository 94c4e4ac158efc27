"""Transposes pixels where one side is too short for `turn`: weaves a few planes, or parts them.

With k strands, k blocks of the woven side hold the same items as one block of each strand:

    r0 g0 b0 r1    g1 b1 r2 g2    b2 r3 g3 b3   <->   r0 r1 r2 r3    g0 g1 g2 g3    b0 b1 b2 b3

Two, four or eight strands are riffled. For any other count, each result is the union of a byte
shuffle of every input.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memset

from ..common.pixels cimport Pixels, describe, plane_at
from ..simd cimport (BLOCK_BYTES, VEC_BYTES, bit_or, load, load_blocks, shuffle_bytes, store,
                     store_blocks, vec)
from ..common.tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking
from ..common.transpose cimport riffle

cdef enum:
    MAX_STRANDS = 15
    TASK_BYTES = 1 << 15  # of each strand


cdef struct Job:
    Pixels woven, strands
    bint weaving
    Py_ssize_t length, pieces  # the bytes of a strand, and the tasks that they make
    uint8_t[MAX_STRANDS][MAX_STRANDS][BLOCK_BYTES] orders  # [result][input]


def weave(woven, strands, bint weaving, int threads):
    """woven[i, k] = strands[k, i] if `weaving`, and else the reverse.

    Both are Views with packed rows, and pixels of 1, 2, 4 or 8 bytes. `woven` is 2 to 15 pixels
    wide and has no gaps between its rows. A row of `strands` has at least 64 bytes.
    """
    cdef Job job
    describe(woven, &job.woven)
    describe(strands, &job.strands)
    job.weaving = weaving
    job.length = job.strands.width * job.strands.pixel_stride
    job.pieces = ceil_div(job.length, TASK_BYTES)
    _plan_shuffles(&job, job.woven.width, job.woven.pixel_stride)
    cdef Py_ssize_t planes = job.woven.batch * job.woven.groups
    threads = threads_worth_waking(threads, <double>planes * job.length * job.woven.width / 20)
    run_tasks(_weave_piece, &job, planes * job.pieces, scratch_of(0), threads)


cdef void _plan_shuffles(Job* job, int count, int size) noexcept:
    cdef int strand, byte, place
    memset(job.orders, 255, sizeof(job.orders))
    for strand in range(count):
        for byte in range(BLOCK_BYTES):
            place = (byte // size * count + strand) * size + byte % size
            if job.weaving:
                job.orders[place // BLOCK_BYTES][strand][place % BLOCK_BYTES] = byte
            else:
                job.orders[strand][place // BLOCK_BYTES][byte] = place % BLOCK_BYTES


cdef void _weave_piece(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    if job.weaving:
        _by_count(job, task, True)
    else:
        _by_count(job, task, False)


cdef inline void _by_count(const Job* job, Py_ssize_t task, bint weaving) noexcept nogil:
    cdef int count = job.woven.width
    if count == 2:
        _by_size(job, task, weaving, 2)
    elif count == 4:
        _by_size(job, task, weaving, 4)
    elif count == 8:
        _by_size(job, task, weaving, 8)
    elif count == 3:
        _run(job, task, weaving, 3, 0)
    else:
        _run(job, task, weaving, count, 0)


cdef inline void _by_size(const Job* job, Py_ssize_t task, bint weaving, int count) noexcept nogil:
    cdef Py_ssize_t size = job.woven.pixel_stride
    if size == 1:
        _run(job, task, weaving, count, 1)
    elif size == 2:
        _run(job, task, weaving, count, 2)
    elif size == 4:
        _run(job, task, weaving, count, 4)
    else:
        _run(job, task, weaving, count, 8)


cdef inline void _run(const Job* job, Py_ssize_t task, bint weaving, int count,
                      int riffled_size) noexcept nogil:
    """One piece: by riffles of lanes of `riffled_size` bytes, or by shuffles if that is zero."""
    cdef char* woven = plane_at(&job.woven, task // job.pieces)
    cdef char* strands = plane_at(&job.strands, task // job.pieces)
    cdef Py_ssize_t at = _piece_start(job, task % job.pieces)
    cdef Py_ssize_t end = _piece_start(job, task % job.pieces + 1)
    cdef Py_ssize_t stride = job.strands.row_stride
    cdef vec[16] given, made
    cdef vec[MAX_STRANDS][MAX_STRANDS] orders  # a copy that no store can alias stays in registers
    cdef int i, j
    for i in range(0 if riffled_size else count):
        for j in range(count):
            orders[i][j] = load_blocks(job.orders[i][j], 0)
    while at < end:
        at = min(at, end - VEC_BYTES)
        for i in range(count):
            if weaving:
                given[i] = load(strands + i * stride + at)
            else:
                given[i] = load_blocks(woven + at * count + i * BLOCK_BYTES, count * BLOCK_BYTES)
        if riffled_size:
            riffle(given, count, riffled_size,
                   _log2(count if weaving else BLOCK_BYTES // riffled_size))
        for i in range(count):
            made[i] = given[i]
            if not riffled_size:
                made[i] = shuffle_bytes(given[0], orders[i][0])
                for j in range(1, count):
                    made[i] = bit_or(made[i], shuffle_bytes(given[j], orders[i][j]))
        for i in range(count):
            if weaving:
                store_blocks(woven + at * count + i * BLOCK_BYTES, count * BLOCK_BYTES, made[i])
            else:
                store(strands + i * stride + at, made[i])
        at += VEC_BYTES


cdef inline Py_ssize_t _piece_start(const Job* job, Py_ssize_t piece) noexcept nogil:
    """The last piece starts earlier rather than be shorter than a vector."""
    if piece == job.pieces:
        return job.length
    return min(piece * TASK_BYTES, job.length - VEC_BYTES)


cdef inline int _log2(int n) noexcept nogil:
    return 1 if n == 2 else 2 if n == 4 else 3 if n == 8 else 4
