# The filters' weights in float32 vectors. They are exactly zero at whole distances and beyond the
# radius, which keeps a whole-pixel shift exact.

cdef extern from "<warp/lanczos.h>":
    const float LANCZOS_FIT[2][9]


cdef inline vec _clamped_f32(vec v, float low, float high) noexcept nogil:
    return at_most_f32(at_least_f32(v, splat_f32(low)), splat_f32(high))


cdef inline vec _clamped_f64(vec v, double most) noexcept nogil:
    return at_most_f64(at_least_f64(v, splat_f64(-most)), splat_f64(most))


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


cdef void _expand_weights(Filter filter, float* weights, Py_ssize_t count) noexcept nogil:
    """Turn the fractions in row 1 of `weights` into a row for each tap. Linear needs no more."""
    cdef Py_ssize_t i
    cdef float a = keys_a(filter)
    cdef vec fraction, rest
    for i in range(ceil_div(count, LANES)):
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
        weights += LANES


cdef inline void _lanczos_window(vec fraction, float* weights, int radius) noexcept nogil:
    cdef vec total = splat_f32(0), weight
    cdef int k
    for k in range(2 * radius):
        weight = _lanczos(add_f32(fraction, splat_f32(radius - 1 - k)), radius)
        store(weights + k * PITCH, weight)
        total = add_f32(total, weight)
    for k in range(2 * radius):
        store(weights + k * PITCH, div_f32(load(weights + k * PITCH), total))


cdef inline vec _weight_at(Filter filter, vec offset, vec rounding) noexcept nogil:
    """The weight at any signed distance.

    As `rounding` goes from 0 to 1, linear's tent turns into 3t^2 - 2t^3, where t is the tent.
    Widened, the tent's corners let 4% of the finest stripes through; that lets through 0.2%.
    """
    if filter >= LANCZOS3:
        return _lanczos(offset, 3) if filter == LANCZOS3 else _lanczos(offset, 4)
    cdef vec zero = splat_f32(0), one = splat_f32(1), t
    cdef vec d = at_least_f32(offset, sub_f32(zero, offset))
    if filter == LINEAR:
        t = at_least_f32(sub_f32(one, d), zero)
        return mul_f32(t, mul_add_f32(
            t, mul_add_f32(t, mul_f32(rounding, splat_f32(-2)), mul_f32(rounding, splat_f32(3))),
            sub_f32(one, rounding)))
    return add_f32(_keys_near(at_most_f32(d, one), keys_a(filter)),
                   _keys_far(_clamped_f32(sub_f32(d, one), 0, 1), keys_a(filter)))
