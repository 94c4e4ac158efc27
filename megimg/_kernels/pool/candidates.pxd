"""Samples with their positions, ordered so that the best is the one that PyTorch's argmax picks.

That is a window's last NaN, or else its first maximum in reading order. A *candidate* is a sample's
value, with infinity for NaN, and a 31-bit rank that holds its offset. Ranks fall with the offset
for numbers, and rise above all those for NaNs. The better of two candidates has the greater value,
and then the greater rank. That is a total order, so a window may be reduced in any order, and its
parts may overlap.

Offsets must be under NAN_RANK. In memory a rank lies `gap` bytes after its value, in a lane of the
same `size`, which is 4 or 8.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from ..common.tasks cimport ceil_div
from ..simd cimport (VEC_BYTES, at_least_f32, at_least_f64, at_most_f32, at_most_f64, bit_xor, load,
                     load_first, load_once, max_i32, splat_f32, splat_f64, splat_i32, store, vec,
                     where_equal)


cdef enum:
    NAN_RANK = 1 << 30  # of a NaN at offset 0; a number there has one less
    RANK_BITS = 0x7fffffff


cdef struct Candidates:
    vec values, ranks


cdef inline Candidates candidates_from(const char* src, Py_ssize_t count, vec nan_ranks,
                                       int size) noexcept nogil:
    """From `count` bytes of samples, given the ranks that they would have as NaNs."""
    cdef vec v = load_once(src) if count == VEC_BYTES else load_first(src, count)
    cdef Candidates result
    result.values = (at_most_f32(v, splat_f32(INFINITY)) if size == 4
                     else at_most_f64(v, splat_f64(INFINITY)))
    result.ranks = bit_xor(nan_ranks, where_equal(splat_i32(RANK_BITS), v, v, size))
    return result


cdef inline Candidates better(Candidates a, Candidates b, int size) noexcept nogil:
    cdef Candidates best
    best.values = (at_least_f32(a.values, b.values) if size == 4
                   else at_least_f64(a.values, b.values))
    best.ranks = max_i32(where_equal(a.ranks, a.values, best.values, size),
                         where_equal(b.ranks, b.values, best.values, size))
    return best


cdef inline Candidates candidates_at(const char* values, Py_ssize_t gap) noexcept nogil:
    cdef Candidates result
    result.values, result.ranks = load_once(values), load(values + gap)
    return result


cdef inline void store_candidates(char* values, Py_ssize_t gap, Candidates best) noexcept nogil:
    store(values, best.values)
    store(values + gap, best.ranks)


cdef inline void fill_losers(char* dst, Py_ssize_t gap, Py_ssize_t count, int size) noexcept nogil:
    """Candidates that any sample beats. `count` bytes are rounded up to vectors."""
    cdef Candidates losers
    cdef Py_ssize_t part
    losers.values = splat_f32(-INFINITY) if size == 4 else splat_f64(-INFINITY)
    losers.ranks = splat_i32(0)
    for part in range(ceil_div(count, VEC_BYTES)):
        store_candidates(dst + part * VEC_BYTES, gap, losers)


cdef inline void merge_candidates(char* dst, const char* a, const char* b, Py_ssize_t gap,
                                  Py_ssize_t count, int size) noexcept nogil:
    """`dst` may be `a`, with `b` further on. `count` bytes are rounded up to vectors."""
    cdef Py_ssize_t part, x
    for part in range(ceil_div(count, VEC_BYTES)):
        x = part * VEC_BYTES
        store_candidates(dst + x, gap,
                         better(candidates_at(a + x, gap), candidates_at(b + x, gap), size))


cdef inline int32_t offset_of(int32_t rank) noexcept nogil:
    cdef int32_t above = rank - NAN_RANK
    return above ^ above >> 31
