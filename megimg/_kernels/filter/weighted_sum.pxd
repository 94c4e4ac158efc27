"""Vectors of samples in, their sums under a symmetric kernel out.

The ring and the register routes both sum with these, in one order, and so give the same bits. A tap
is added to its mirror image before it is multiplied, which halves the multiplications.

`size` names the arithmetic, as in weights.pxd, and must be a constant. The sums of uint8 are int16
in Q7. Their mirrored taps are averaged instead of added, so that nothing overflows, and a vector of
uint8 makes two of sums: from the low and from the high half of each block.
"""

from libc.stdint cimport int32_t

from ..simd cimport (VEC_BYTES, add_f32, add_f64, add_i16, average_u16, average_u8_as_q7, load,
                     load_once, mul_add_f32, mul_f32, mul_f64, mul_q15, narrow_i16_to_u8, splat_f32,
                     splat_f64, splat_i32, vec)
from .weights cimport Kernel


cdef inline int sum_vectors(int size) noexcept nogil:
    """The vectors of sums that one vector of samples makes."""
    return 2 if size == 1 else 1


cdef inline vec splat_weight(const void* weights, Py_ssize_t k, int size) noexcept nogil:
    if size == 1:
        return splat_i32((<const int32_t*>weights)[k])
    if size == 4:
        return splat_f32((<const float*>weights)[k])
    return splat_f64((<const double*>weights)[k])


cdef inline vec weighted(vec v, vec weight, int size) noexcept nogil:
    if size == 1:
        return mul_q15(v, weight)
    return mul_f32(v, weight) if size == 4 else mul_f64(v, weight)


cdef inline vec add_weighted_pair(vec total, vec a, vec b, vec weight, int size) noexcept nogil:
    """For `a` and `b` that are sums themselves, or floats."""
    if size == 1:
        return add_i16(total, mul_q15(average_u16(a, b), weight))
    if size == 4:
        return mul_add_f32(add_f32(a, b), weight, total)
    return add_f64(total, mul_f64(add_f64(a, b), weight))


cdef inline void horizontal_sum(const char* centre, Py_ssize_t stride, Kernel kernel, int parts,
                                int size, vec* sums) noexcept nogil:
    """Filter `parts` vectors of samples, whose taps are `stride` bytes apart."""
    cdef vec a, b, weight = splat_weight(kernel.weights, 0, size)
    cdef Py_ssize_t k
    cdef int part, half
    cdef const char* before = centre
    cdef const char* after = centre
    for part in range(parts):
        if size == 1:
            a = load_once(centre + part * VEC_BYTES)
            for half in range(2):
                sums[2 * part + half] = mul_q15(average_u8_as_q7(a, a, half), weight)
        else:
            sums[part] = weighted(load(centre + part * VEC_BYTES), weight, size)
    for k in range(1, kernel.radius + 1):
        before, after = before - stride, after + stride
        weight = splat_weight(kernel.weights, k, size)
        for part in range(parts):
            if size == 1:
                a, b = load_once(before + part * VEC_BYTES), load_once(after + part * VEC_BYTES)
                for half in range(2):
                    sums[2 * part + half] = add_i16(
                        sums[2 * part + half], mul_q15(average_u8_as_q7(a, b, half), weight))
            else:
                sums[part] = add_weighted_pair(sums[part], load(before + part * VEC_BYTES),
                                               load(after + part * VEC_BYTES), weight, size)


cdef inline vec bytes_from_q7(vec low, vec high) noexcept nogil:
    cdef vec one_128th = splat_i32(0x01000100)
    return narrow_i16_to_u8(mul_q15(low, one_128th), mul_q15(high, one_128th))
