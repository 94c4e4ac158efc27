"""Interleaves a few planes into pixels, or deinterleaves them: a transpose with one short side.

It is chosen when that side is too short for the blocks of transpose.pyx. With k planes, k blocks of
the interleaved side hold the same items as one block of each plane:

    r0 g0 b0 r1    g1 b1 r2 g2    b2 r3 g3 b3   <->   r0 r1 r2 r3    g0 g1 g2 g3    b0 b1 b2 b3

Two, four or eight planes take a few rounds of zips (`riffle`). For any other count, each result is
the union of a byte shuffle of every input.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memset

from ..common.pixels cimport Pixels, describe, plane_at
from ..simd cimport (BLOCK_BYTES, VEC_BYTES, bit_or, load, load_blocks, shuffle_bytes, store,
                     store_blocks, vec)
from ..common.tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking
from ..common.transpose cimport riffle

cdef enum:
    MAX_PLANES = 15
    TASK_BYTES = 1 << 15  # of each plane


cdef struct Job:
    Pixels packed, planar
    bint packs
    Py_ssize_t length, pieces  # the bytes of a plane, and the tasks that they make
    uint8_t[MAX_PLANES][MAX_PLANES][BLOCK_BYTES] orders  # [result][input]


def interleave(packed, planar, bint packs, int threads):
    """packed[i, k] = planar[k, i] if `packs`, and else the reverse.

    Both are Views with packed rows, and pixels of 1, 2, 4 or 8 bytes. `packed` is 2 to 15 pixels
    wide and has no gaps between its rows. A row of `planar` has at least 64 bytes.
    """
    cdef Job job
    describe(packed, &job.packed)
    describe(planar, &job.planar)
    job.packs = packs
    job.length = job.planar.width * job.planar.pixel_stride
    job.pieces = ceil_div(job.length, TASK_BYTES)
    _plan_shuffles(&job, job.packed.width, job.packed.pixel_stride)
    cdef Py_ssize_t images = job.packed.batch * job.packed.groups
    threads = threads_worth_waking(threads, <double>images * job.length * job.packed.width / 20)
    run_tasks(_interleave_piece, &job, images * job.pieces, scratch_of(0), threads)


cdef void _plan_shuffles(Job* job, int count, int size) noexcept:
    cdef int plane, byte, place
    memset(job.orders, 255, sizeof(job.orders))
    for plane in range(count):
        for byte in range(BLOCK_BYTES):
            place = (byte // size * count + plane) * size + byte % size
            if job.packs:
                job.orders[place // BLOCK_BYTES][plane][place % BLOCK_BYTES] = byte
            else:
                job.orders[plane][place // BLOCK_BYTES][byte] = place % BLOCK_BYTES


cdef void _interleave_piece(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    if job.packs:
        _by_count(job, task, True)
    else:
        _by_count(job, task, False)


cdef inline void _by_count(const Job* job, Py_ssize_t task, bint packs) noexcept nogil:
    cdef int count = job.packed.width
    if count == 2:
        _by_size(job, task, packs, 2)
    elif count == 4:
        _by_size(job, task, packs, 4)
    elif count == 8:
        _by_size(job, task, packs, 8)
    elif count == 3:
        _run(job, task, packs, 3, 0)
    else:
        _run(job, task, packs, count, 0)


cdef inline void _by_size(const Job* job, Py_ssize_t task, bint packs, int count) noexcept nogil:
    cdef Py_ssize_t size = job.packed.pixel_stride
    if size == 1:
        _run(job, task, packs, count, 1)
    elif size == 2:
        _run(job, task, packs, count, 2)
    elif size == 4:
        _run(job, task, packs, count, 4)
    else:
        _run(job, task, packs, count, 8)


cdef inline void _run(const Job* job, Py_ssize_t task, bint packs, int count,
                      int riffled_size) noexcept nogil:
    """One piece: by riffles of lanes of `riffled_size` bytes, or by shuffles if that is zero."""
    cdef char* packed = plane_at(&job.packed, task // job.pieces)
    cdef char* planar = plane_at(&job.planar, task // job.pieces)
    cdef Py_ssize_t at = _piece_start(job, task % job.pieces)
    cdef Py_ssize_t end = _piece_start(job, task % job.pieces + 1)
    cdef Py_ssize_t stride = job.planar.row_stride
    cdef vec[16] given, made
    cdef vec[MAX_PLANES][MAX_PLANES] orders  # a copy that no store can alias stays in registers
    cdef int i, j
    for i in range(0 if riffled_size else count):
        for j in range(count):
            orders[i][j] = load_blocks(job.orders[i][j], 0)
    while at < end:
        at = min(at, end - VEC_BYTES)
        for i in range(count):
            if packs:
                given[i] = load(planar + i * stride + at)
            else:
                given[i] = load_blocks(packed + at * count + i * BLOCK_BYTES, count * BLOCK_BYTES)
        if riffled_size:
            riffle(given, count, riffled_size,
                   _log2(count if packs else BLOCK_BYTES // riffled_size))
        for i in range(count):
            made[i] = given[i]
            if not riffled_size:
                made[i] = shuffle_bytes(given[0], orders[i][0])
                for j in range(1, count):
                    made[i] = bit_or(made[i], shuffle_bytes(given[j], orders[i][j]))
        for i in range(count):
            if packs:
                store_blocks(packed + at * count + i * BLOCK_BYTES, count * BLOCK_BYTES, made[i])
            else:
                store(planar + i * stride + at, made[i])
        at += VEC_BYTES


cdef inline Py_ssize_t _piece_start(const Job* job, Py_ssize_t piece) noexcept nogil:
    """The last piece starts earlier rather than be shorter than a vector."""
    if piece == job.pieces:
        return job.length
    return min(piece * TASK_BYTES, job.length - VEC_BYTES)


cdef inline int _log2(int n) noexcept nogil:
    return 1 if n == 2 else 2 if n == 4 else 3 if n == 8 else 4
