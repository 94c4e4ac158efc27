# Transposes inside the blocks of a few vectors.

from ..simd cimport vec, zip_high, zip_low


cdef inline void riffle(vec* v, int count, int size, int rounds) noexcept nogil:
    """Interleave the first half of `count` vectors with the second, `rounds` times over.

    Number the lanes of `size` bytes by (vector, place in block): each round rotates the bits of
    that number left by one. So log2(n) rounds transpose n vectors of n lanes a block:

        a0 a1 a2 a3      a0 c0 a1 c1      a0 b0 c0 d0
        b0 b1 b2 b3  ->  a2 c2 a3 c3  ->  a1 b1 c1 d1
        c0 c1 c2 c3      b0 d0 b1 d1      a2 b2 c2 d2
        d0 d1 d2 d3      b2 d2 b3 d3      a3 b3 c3 d3
    """
    cdef vec[16] mixed
    cdef int i
    for _ in range(rounds):
        for i in range(count // 2):
            mixed[2 * i] = zip_low(v[i], v[i + count // 2], size)
            mixed[2 * i + 1] = zip_high(v[i], v[i + count // 2], size)
        for i in range(count):
            v[i] = mixed[i]


cdef inline void transpose(vec* v, int size) noexcept nogil:
    """Transpose each block across 16 / size vectors, whose lanes have `size` bytes."""
    riffle(v, 16 // size, size, 4 if size == 1 else 3 if size == 2 else 2 if size == 4 else 1)
