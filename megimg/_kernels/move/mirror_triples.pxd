"""Mirrors a row of pixels of 3, 6 or 12 bytes, where a look-up reaches only across a block.

Each byte lies within half a block of where reversing the row's bytes would find it. So two loads
and one look-up fill a whole vector, where a row's program would store every block apart. The twelve
bytes at each end would load from outside the row, and have a shuffle of their own.
"""

from libc.stdint cimport uint8_t

from ..simd cimport (BLOCK_BYTES, TABLE_BYTES, VEC_BYTES, load, lookup_pair, prefetch,
                     reversed_tables, shuffle_block, store, vec)

cdef enum:
    _END = 12
    _STEP = 3 * VEC_BYTES


cdef struct Triples:
    vec[3] orders
    uint8_t[2][BLOCK_BYTES] ends


cdef inline bint suits_triples(Py_ssize_t size, Py_ssize_t length) noexcept nogil:
    return TABLE_BYTES == BLOCK_BYTES and size in (3, 6, 12) and length >= _STEP + 2 * _END


cdef inline void plan_triples(Triples* plan, int size) noexcept nogil:
    cdef uint8_t[_STEP] places
    cdef int i, within = 0
    for i in range(<int>_STEP):
        places[i] = 24 - i % BLOCK_BYTES - size + 2 * within
        if i < BLOCK_BYTES:
            plan.ends[0][i] = BLOCK_BYTES - size - i + 2 * within if i < _END else 0
            plan.ends[1][(i + 4) % BLOCK_BYTES] = _END - size - i + 2 * within if i < _END else 0
        within = within + 1 if within + 1 < size else 0
    for i in range(3):
        plan.orders[i] = reversed_tables(load(places + i * VEC_BYTES))


cdef inline void mirror_triples(const Triples* plan, char* dst, const char* src, Py_ssize_t length,
                                const char* following) noexcept nogil:
    cdef Py_ssize_t at = _END, last = length - _END - _STEP
    cdef const char* window
    cdef int i
    shuffle_block(dst, src + length - BLOCK_BYTES, plan.ends[0])
    shuffle_block(dst + length - BLOCK_BYTES, src, plan.ends[1])
    while True:
        prefetch(following + at)
        prefetch(following + at + _STEP // 2)
        for i in range(3):
            window = src + length - at - (i + 1) * VEC_BYTES
            store(dst + at + i * VEC_BYTES,
                  reversed_tables(lookup_pair(load(window - 8), load(window + 8), plan.orders[i])))
        if at == last:
            break
        at = min(at + _STEP, last)
