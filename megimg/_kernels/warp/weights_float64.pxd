# From the fractions of positions to the weights of their taps, as vectors of float64.
#
# A whole position gives one tap a weight of exactly 1, and the others exactly 0.

from libc.math cimport M_PI, sqrt

from ..common.taps cimport LANCZOS3, LINEAR, Filter, keys_a
from ..simd cimport add_f64, div_f64, mul_f64, splat_f64, sub_f64, vec


cdef inline void weigh_float64(Filter filter, vec* weights) noexcept nogil:
    """`weights[1]` holds the fractions at first."""
    cdef vec fraction = weights[1], rest = sub_f64(splat_f64(1), fraction), a
    if filter == LINEAR:
        weights[0] = rest
    elif filter < LANCZOS3:
        a = splat_f64(keys_a(filter))
        weights[0] = mul_f64(mul_f64(fraction, a), mul_f64(rest, rest))
        weights[1], weights[2] = _keys_near(fraction, rest, a), _keys_near(rest, fraction, a)
        weights[3] = mul_f64(mul_f64(rest, a), mul_f64(fraction, fraction))
    else:
        _lanczos(3 if filter == LANCZOS3 else 4, fraction, rest, weights)


cdef inline vec _keys_near(vec d, vec rest, vec a) noexcept nogil:
    """(1 - d)(1 + d - (a + 2)d^2)."""
    return mul_f64(rest, sub_f64(add_f64(splat_f64(1), d),
                                 mul_f64(add_f64(a, splat_f64(2)), mul_f64(d, d))))


cdef inline void _lanczos(int radius, vec fraction, vec rest, vec* weights) noexcept nogil:
    """sin(pi d) differs between the taps only in sign, so fraction * rest can stand in for it.

    The window's sines follow from the two nearest, as sin(x + s) = 2 cos(s) sin(x) - sin(x - s).
    """
    cdef vec step = splat_f64(M_PI / 3 if radius == 3 else M_PI / 4), both = mul_f64(fraction, rest)
    cdef vec twice_cosine = splat_f64(1 if radius == 3 else sqrt(2))
    cdef vec left = _sinc(mul_f64(fraction, step)), right = _sinc(mul_f64(rest, step))
    cdef vec[2] sines
    cdef vec total, sine, before, d
    cdef int side, k, tap
    weights[radius - 1], weights[radius] = mul_f64(left, rest), mul_f64(right, fraction)
    sines[0], sines[1] = mul_f64(left, fraction), mul_f64(right, rest)
    total = add_f64(weights[radius - 1], weights[radius])
    for side in range(2):
        sine, before = sines[side], sub_f64(splat_f64(0), sines[1 - side])
        for k in range(1, radius):
            sine, before = sub_f64(mul_f64(twice_cosine, sine), before), sine
            d = add_f64(rest if side else fraction, splat_f64(k))
            tap = radius + k if side else radius - 1 - k
            weights[tap] = div_f64(mul_f64(mul_f64(both, splat_f64(-1 if k % 2 else 1)), sine),
                                   mul_f64(d, d))
            total = add_f64(total, weights[tap])
    total = div_f64(splat_f64(1), total)
    for k in range(2 * radius):
        weights[k] = mul_f64(weights[k], total)


cdef inline vec _sinc(vec angle) noexcept nogil:
    """Its Taylor series, which up to pi / 3 is as exact as float64."""
    cdef vec square = mul_f64(angle, angle), total = splat_f64(1), power = square
    cdef double factor = 1
    cdef int n
    for n in range(1, 9):
        factor /= -2 * n * (2 * n + 1)
        total, power = add_f64(total, mul_f64(power, splat_f64(factor))), mul_f64(power, square)
    return total
