# The filters' weights: from distances or fractions to float32 vectors, or one by one in float64.
#
# They are exactly zero at whole distances and beyond the radius, which keeps a whole-pixel shift
# exact. A tile's weights are stored as a row of PITCH floats for each tap. Row 1 first holds the
# fractions, and for linear it stays so.

from libc.math cimport M_PI, floor, sin

from ..common.taps cimport LANCZOS3, LINEAR, Filter, keys_a, polynomial_weight, radius_of
from ..common.tasks cimport ceil_div
from ..simd cimport (add_f32, at_least_f32, at_most_f32, div_f32, load, load_spread32, mul_add_f32,
                     mul_f32, splat_f32, store, sub_f32, vec)
from .tile cimport PITCH, VEC_PIXELS
from .vectors cimport abs_f32, clamp_f32


cdef extern from "<warp/lanczos.h>":
    const float LANCZOS_FIT[2][9]


cdef inline vec _keys_near(vec d, float a) noexcept nogil:
    """Keys' cubic for d up to 1: (d - 1)((a + 2)d^2 - d - 1)."""
    cdef vec minus_one = splat_f32(-1)
    return mul_f32(add_f32(d, minus_one),
                   mul_add_f32(mul_add_f32(d, splat_f32(a + 2), minus_one), d, minus_one))


cdef inline vec _keys_far(vec d, float a) noexcept nogil:
    """Keys' cubic at distance 1 + d, for d up to 1: a d (1 - d)^2."""
    cdef vec rest = sub_f32(splat_f32(1), d)
    return mul_f32(mul_f32(d, splat_f32(a)), mul_f32(rest, rest))


cdef inline vec _lanczos(vec d, int radius) noexcept nogil:
    cdef vec t = at_most_f32(mul_f32(d, d), splat_f32(radius * radius))
    cdef vec x = mul_add_f32(t, splat_f32(2.0 / (radius * radius)), splat_f32(-1))
    cdef vec fit = splat_f32(LANCZOS_FIT[radius - 3][0])
    cdef vec zeros = sub_f32(splat_f32(radius * radius), t)
    cdef int k
    for k in range(1, 9):
        fit = mul_add_f32(fit, x, splat_f32(LANCZOS_FIT[radius - 3][k]))
    for k in range(1, radius + 1):
        zeros = mul_f32(zeros, sub_f32(splat_f32(k * k), t))
    return mul_f32(fit, zeros)


cdef inline void expand_weights(Filter filter, float* weights, Py_ssize_t count) noexcept nogil:
    """Turn the fractions in row 1 of `weights` into a row for each tap. Linear needs no more."""
    cdef float a = keys_a(filter)
    cdef vec fraction, rest
    for _ in range(ceil_div(count, VEC_PIXELS)):
        fraction = load(weights + PITCH)
        if filter < LANCZOS3:
            rest = sub_f32(splat_f32(1), fraction)
            store(weights, _keys_far(fraction, a))
            store(weights + PITCH, _keys_near(fraction, a))
            store(weights + 2 * PITCH, _keys_near(rest, a))
            store(weights + 3 * PITCH, _keys_far(rest, a))
        elif filter == LANCZOS3:
            _lanczos_window(fraction, weights, 3)
        else:
            _lanczos_window(fraction, weights, 4)
        weights += VEC_PIXELS


cdef inline void _lanczos_window(vec fraction, float* weights, int radius) noexcept nogil:
    cdef vec total = splat_f32(0), weight
    cdef int k
    for k in range(2 * radius):
        weight = _lanczos(add_f32(fraction, splat_f32(radius - 1 - k)), radius)
        store(weights + k * PITCH, weight)
        total = add_f32(total, weight)
    for k in range(2 * radius):
        store(weights + k * PITCH, div_f32(load(weights + k * PITCH), total))


cdef inline vec weight_at(Filter filter, vec offset, vec rounding) noexcept nogil:
    """The weight at any signed distance.

    As `rounding` goes from 0 to 1, linear's tent turns into 3t^2 - 2t^3, where t is the tent.
    Widened, the tent's corners let 4% of the finest stripes through; that lets through 0.2%.
    """
    if filter >= LANCZOS3:
        return _lanczos(offset, 3) if filter == LANCZOS3 else _lanczos(offset, 4)
    cdef vec zero = splat_f32(0), one = splat_f32(1), t
    cdef vec d = abs_f32(offset)
    if filter == LINEAR:
        t = at_least_f32(sub_f32(one, d), zero)
        return mul_f32(t, mul_add_f32(
            t, mul_add_f32(t, mul_f32(rounding, splat_f32(-2)), mul_f32(rounding, splat_f32(3))),
            sub_f32(one, rounding)))
    return add_f32(_keys_near(at_most_f32(d, one), keys_a(filter)),
                   _keys_far(clamp_f32(sub_f32(d, one), 0, 1), keys_a(filter)))


cdef inline vec load_weight(const float* weights, int k, bint linear, int gap) noexcept nogil:
    """Tap k's, for a pixel in each lane; or with a `gap` between them, in each block."""
    weights += (1 if linear else k) * PITCH
    cdef vec v = load_spread32(weights, gap) if gap else load(weights)
    return sub_f32(splat_f32(1), v) if linear and k == 0 else v


cdef inline float stored_weight(const float* weights, Py_ssize_t k, int count) noexcept nogil:
    if count == 1:
        return 1
    return <float>1 - weights[PITCH] if count == 2 and k == 0 else weights[k * PITCH]


cdef inline double exact_weight(Filter filter, double d) noexcept nogil:
    cdef int radius = radius_of(filter)
    if filter < LANCZOS3:
        return polynomial_weight(filter, d)
    if d < 1e-9 or d == floor(d):
        return d < 1
    return radius * sin(M_PI * d) * sin(M_PI * d / radius) / (M_PI * d * M_PI * d)
