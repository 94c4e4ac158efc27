"""table[image] for uint8 and uint16.

One table of bytes is held in registers, and read by shuffles. If it is a step, as a threshold's is,
a comparison does the same. Any other is read a sample at a time.
"""

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy

from ..common.pixels cimport Pixels
from ..common.tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking
from ..simd cimport (TABLE_BYTES, VEC_BYTES, bit_and, equal_u8, load, load_tables, lookup_pair,
                     max_u8, select_bytes, splat_i32, store, vec)
from .planes cimport Piece, Pieces, Place, channels_of, piece_of, pieces_of, row_at


cdef enum LookupRoute:
    BY_ENTRIES
    BY_SHUFFLES
    BY_COMPARING


cdef struct LookupJob:
    Pixels src, dst
    const char* tables
    Py_ssize_t pitch  # from one channel's table to the next, or 0
    LookupRoute route
    int step  # the first level that has the last one's entry
    Pieces pieces


cdef inline int look_up(LookupJob* job, int threads) except -1:
    cdef double samples = <double>job.src.batch * job.src.height * job.src.width
    cdef int level, changes = 0
    job.route, job.step, job.pieces = BY_ENTRIES, 0, pieces_of(&job.src)
    if job.src.sample_bytes == job.dst.sample_bytes == 1 and not job.pitch:
        for level in range(1, 256):
            if job.tables[level] != job.tables[level - 1]:
                job.step, changes = level, changes + 1
        job.route = BY_COMPARING if changes <= 1 else BY_SHUFFLES if VEC_BYTES > 16 else BY_ENTRIES
    samples *= channels_of(&job.src) / (3.0 if job.route == BY_ENTRIES else 15.0)
    return run_tasks(_lookup_task, job, job.pieces.tasks, scratch_of(0),
                     threads_worth_waking(threads, samples))


cdef inline void _lookup_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const LookupJob* job = <const LookupJob*>context
    cdef Piece piece = piece_of(&job.pieces, task)
    cdef Py_ssize_t lanes = job.src.lanes, count = piece.right - piece.left, y, group, lane
    cdef Py_ssize_t size = job.dst.sample_bytes, index_size = job.src.sample_bytes
    cdef const char* src
    cdef const char* table
    cdef char* dst
    for group in range(job.src.groups):
        for y in range(piece.top, piece.bottom):
            src = row_at(&job.src, Place(piece.image, y, 0, 0), group)
            dst = row_at(&job.dst, Place(piece.image, y, 0, 0), group)
            src, dst = src + piece.left * lanes * index_size, dst + piece.left * lanes * size
            if job.route == BY_COMPARING and count * lanes >= VEC_BYTES:
                _compare(job, src, count * lanes, dst)
                continue
            if job.route == BY_SHUFFLES and count * lanes >= VEC_BYTES:
                _shuffle(job.tables, src, count * lanes, dst)
                continue
            for lane in range(lanes):
                table = job.tables + (group * lanes + lane) * job.pitch
                if index_size == 1:
                    _by_size(table, src + lane, count, lanes, dst + lane * size, 1, size)
                else:
                    _by_size(table, src + 2 * lane, count, lanes, dst + lane * size, 2, size)


cdef inline void _by_size(const char* table, const char* src, Py_ssize_t count, Py_ssize_t stride,
                          char* dst, int index_size, Py_ssize_t size) noexcept nogil:
    if size == 1:
        _entries(table, src, count, stride, dst, index_size, 1)
    elif size == 2:
        _entries(table, src, count, stride, dst, index_size, 2)
    elif size == 4:
        _entries(table, src, count, stride, dst, index_size, 4)
    else:
        _entries(table, src, count, stride, dst, index_size, 8)


cdef inline void _entries(const char* table, const char* src, Py_ssize_t count, Py_ssize_t stride,
                          char* dst, int index_size, int size) noexcept nogil:
    cdef Py_ssize_t i, level
    for i in range(count):
        level = ((<const uint8_t*>src)[i * stride] if index_size == 1 else
                 (<const uint16_t*>src)[i * stride])
        memcpy(dst + i * stride * size, table + level * size, size)


cdef inline vec splat_u8(int value) noexcept nogil:
    return splat_i32(<int>(<uint8_t>value * 0x01010101u))


cdef inline void _compare(const LookupJob* job, const char* src, Py_ssize_t count,
                          char* dst) noexcept nogil:
    cdef vec step = splat_u8(job.step), low = splat_u8(job.tables[0])
    cdef vec high = splat_u8(job.tables[255]), v
    cdef Py_ssize_t i, x
    for i in range(ceil_div(count, VEC_BYTES)):
        x = min(i * VEC_BYTES, count - VEC_BYTES)
        v = load(src + x)
        store(dst + x, select_bytes(equal_u8(max_u8(v, step), v), high, low))


cdef inline void _shuffle(const char* table, const char* src, Py_ssize_t count,
                          char* dst) noexcept nogil:
    """The low bits of a level choose within each pair of tables, and the high bits among pairs."""
    cdef vec[16] tables
    cdef vec[8] found
    cdef vec v, place, bit, is_set
    cdef Py_ssize_t i, x
    cdef int k, level, pairs = 128 // TABLE_BYTES
    for k in range(2 * pairs):
        tables[k] = load_tables(table + k * TABLE_BYTES, 0)
    for i in range(ceil_div(count, VEC_BYTES)):
        x = min(i * VEC_BYTES, count - VEC_BYTES)
        v = load(src + x)
        place = bit_and(v, splat_u8(2 * TABLE_BYTES - 1))
        for k in range(pairs):
            found[k] = lookup_pair(tables[2 * k], tables[2 * k + 1], place)
        for level in range(3):
            bit = splat_u8(2 * TABLE_BYTES << level)
            is_set = equal_u8(bit_and(v, bit), bit)
            for k in range(pairs >> (level + 1)):
                found[k] = select_bytes(is_set, found[2 * k + 1], found[2 * k])
        store(dst + x, found[0])
