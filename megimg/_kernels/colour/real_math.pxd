"""Arithmetic on vectors of float32, or of float64 if `wide`, so that a formula is written once.

Callers pass `wide` as a constant. Every operation is exactly defined, and `inverse_roots` is built
from them and not from a maths library, so results have the same bits on every CPU.
"""

from libc.stdint cimport int32_t

from ..simd cimport (add_f32, add_f64, at_least_f32, at_least_f64, at_most_f32, at_most_f64,
                     bit_and, bit_xor, div_f32, div_f64, floor_f32, floor_f64, i32_to_f32, less_f32,
                     less_f64, mul_add_f32, mul_f32, mul_f64, splat_f32, splat_f64, splat_i32,
                     sub_f32, sub_f64, sub_i32, truncate_f32_to_i32, vec)


# A number that is not known until the call, in both widths.
cdef struct Real:
    float narrow
    double wide


cdef inline vec splat_real(const Real* number, bint wide) noexcept nogil:
    return splat_f64(number.wide) if wide else splat_f32(number.narrow)


cdef inline vec number(double value, bint wide) noexcept nogil:
    return splat_f64(value) if wide else splat_f32(<float>value)


cdef inline vec add(vec a, vec b, bint wide) noexcept nogil:
    return add_f64(a, b) if wide else add_f32(a, b)


cdef inline vec sub(vec a, vec b, bint wide) noexcept nogil:
    return sub_f64(a, b) if wide else sub_f32(a, b)


cdef inline vec mul(vec a, vec b, bint wide) noexcept nogil:
    return mul_f64(a, b) if wide else mul_f32(a, b)


cdef inline vec _div(vec a, vec b, bint wide) noexcept nogil:
    return div_f64(a, b) if wide else div_f32(a, b)


cdef inline vec mul_add(vec a, vec b, vec c, bint wide) noexcept nogil:
    return add_f64(mul_f64(a, b), c) if wide else mul_add_f32(a, b, c)


cdef inline vec line(vec x, double slope, double offset, bint wide) noexcept nogil:
    return mul_add(x, number(slope, wide), number(offset, wide), wide)


cdef inline vec max_real(vec a, vec b, bint wide) noexcept nogil:
    return at_least_f64(a, b) if wide else at_least_f32(a, b)


cdef inline vec min_real(vec a, vec b, bint wide) noexcept nogil:
    return at_most_f64(a, b) if wide else at_most_f32(a, b)


cdef inline vec floor_real(vec v, bint wide) noexcept nogil:
    return floor_f64(v) if wide else floor_f32(v)


cdef inline vec abs_real(vec v, bint wide) noexcept nogil:
    return bit_xor(v, bit_and(v, number(-0.0, wide)))


cdef inline vec less(vec a, vec b, bint wide) noexcept nogil:
    return less_f64(a, b) if wide else less_f32(a, b)


cdef inline vec power(vec x, int n, bint wide) noexcept nogil:
    """x to a whole power from 1 to 15."""
    cdef vec result = x
    cdef int bit
    for bit in range(2, -1, -1):
        if n >> bit > 1:
            result = mul(result, result, wide)
            if n >> bit & 1:
                result = mul(result, x, wide)
    return result


cdef inline void inverse_roots(const vec* x, vec* y, int count, int n, bint wide) noexcept nogil:
    """y = x ** (-1 / n) to the type's precision, for positive x."""
    # A float's upper 32 bits are nearly linear in its logarithm, which gives a guess within 5%.
    cdef double one = (1023 - 0.045) * 2.0 ** 20 if wide else (127 - 0.045) * 2.0 ** 23
    cdef vec r
    cdef int _round, i
    for i in range(count):
        y[i] = sub_i32(splat_i32(<int32_t>(one + one / n)),
                       truncate_f32_to_i32(mul_f32(i32_to_f32(x[i]), splat_f32(1.0 / n))))
    # With r = 1 - x * y**n the root is y * (1 - r) ** (-1 / n). Each round takes that series to
    # its third term, and so triples the digits. Rounds are the outer loop to hide their latency.
    for _round in range(2 + wide + (n > 5)):
        for i in range(count):
            r = sub(number(1, wide), mul(x[i], power(y[i], n, wide), wide), wide)
            y[i] = mul_add(mul(y[i], r, wide), line(r, (n + 1) / (2.0 * n * n), 1.0 / n, wide),
                           y[i], wide)
