"""Brightness, contrast, saturation and hue of 8-bit RGB in int16, which is far quicker than floats.

Levels have five bits after the point, and four while the hue turns. With a gain under 4 and a
saturation under 2, the roundings add up to less than half a level.
"""

from libc.math cimport floor

from ..colour.channels cimport Run, known_as, load_channels, next_step, store_channels
from ..colour.fixed_point cimport splat_i16
from ..simd cimport (VEC_BYTES, add_i16, average_u8_as_q7, max_i16, min_i16, mul_q15,
                     narrow_i16_to_u8, select_bytes, shift_right_i16, splat_i32, sub_i16, vec)


cdef struct Jitter:
    bint scales, saturates, turns
    vec gain, offset, low, high
    vec excess  # of saturation, over 1
    vec[3] greys, shifts


cdef inline vec _fixed(double value, double unit) noexcept nogil:
    return splat_i16(<int>max(min(floor(value * unit + 0.5), 32767), -32768))


cdef inline double hue_shift(double turns, int channel) noexcept nogil:
    """In sixths of a turn from the channel's own hue, and so that no angle passes a whole turn."""
    cdef double shift = 6 * turns - 2 * channel
    return shift + (6 if shift < -5 else -6 if shift > 1 else 0)


cdef inline void plan_jitter(Jitter* plan, double brightness, double contrast, double mean,
                             double saturation, double turns) noexcept nogil:
    """Clamping between brightness and contrast only lowers the ceiling of one line."""
    cdef double[3] luma = [0.299, 0.587, 0.114]
    cdef double offset = mean * (1 - contrast)
    cdef int k
    plan.gain, plan.offset = _fixed(brightness * contrast, 8192), _fixed(offset, 32)
    plan.low, plan.high = splat_i32(0), _fixed(min(255 * contrast + offset, 255), 32)
    plan.scales = brightness != 1 or contrast != 1
    plan.saturates, plan.turns = saturation != 1, turns != 0
    plan.excess = _fixed(saturation - 1, 32768)
    for k in range(3):
        plan.greys[k] = _fixed(luma[k] * (1 - saturation), 32768)
        plan.shifts[k] = _fixed(hue_shift(turns, k), 4096)


cdef inline void jitter_run(const Jitter* plan, const Run* src, const Run* dst,
                            Py_ssize_t length) noexcept nogil:
    """Three channels, of at least a vector. In place, the length must be whole vectors."""
    if src.planar or dst.planar or plan.scales or plan.turns:
        _jitter(plan, src, dst, length, False)
    else:
        _saturate_triples(plan[0], known_as(src[0], 3, False), known_as(dst[0], 3, False), length)


cdef inline void _saturate_triples(Jitter plan, Run src, Run dst, Py_ssize_t length) noexcept nogil:
    """From copies, which can stay in registers."""
    _jitter(&plan, &src, &dst, length, True)


cdef inline void _jitter(const Jitter* plan, const Run* src, const Run* dst, Py_ssize_t length,
                         bint only_saturates) noexcept nogil:
    cdef bint saturates = only_saturates or plan.saturates
    cdef bint turns = plan.turns and not only_saturates
    cdef Run source = known_as(src[0], 3, src.planar), target = known_as(dst[0], 3, dst.planar)
    cdef vec[3] v, low, high
    cdef vec unit = splat_i16(2048 if turns else 1024)
    cdef Py_ssize_t at = 0
    cdef int k
    while at >= 0:
        load_channels(&source, at, 3, v)
        for k in range(3):
            low[k] = _on_line(plan, average_u8_as_q7(v[k], v[k], False), only_saturates)
            high[k] = _on_line(plan, average_u8_as_q7(v[k], v[k], True), only_saturates)
        if saturates:
            _saturate(plan, low, not only_saturates)
            _saturate(plan, high, not only_saturates)
        if turns:
            _turn_hue(plan, low)
            _turn_hue(plan, high)
        for k in range(3):
            v[k] = narrow_i16_to_u8(mul_q15(low[k], unit), mul_q15(high[k], unit))
        store_channels(&target, at, 3, False, v)
        at = next_step(at, VEC_BYTES, length)


cdef inline vec _on_line(const Jitter* plan, vec v, bint is_level) noexcept nogil:
    if is_level:
        return shift_right_i16(v, 2)
    return min_i16(max_i16(add_i16(mul_q15(v, plan.gain), plan.offset), plan.low), plan.high)


cdef inline void _saturate(const Jitter* plan, vec* v, bint clamps) noexcept nogil:
    cdef vec grey = mul_q15(v[0], plan.greys[0])
    cdef int k
    for k in range(1, 3):
        grey = add_i16(grey, mul_q15(v[k], plan.greys[k]))
    for k in range(3):
        v[k] = add_i16(add_i16(mul_q15(v[k], plan.excess), v[k]), grey)
        if clamps:
            v[k] = min_i16(max_i16(v[k], plan.low), splat_i16(255 * 32))


cdef inline void _turn_hue(const Jitter* plan, vec* v) noexcept nogil:
    """As in stages.pxd."""
    cdef vec zero = splat_i32(0), upper, top, bottom, chroma, twice, fourfold, hue, t
    cdef int k
    for k in range(3):
        v[k] = mul_q15(v[k], splat_i16(16384))
    upper = max_i16(v[1], v[2])
    top, bottom = max_i16(v[0], upper), min_i16(v[0], min_i16(v[1], v[2]))
    chroma = sub_i16(top, bottom)
    twice = add_i16(chroma, chroma)
    fourfold, t = add_i16(twice, twice), sub_i16(v[1], v[2])
    hue = select_bytes(shift_right_i16(t, 15), add_i16(sub_i16(v[0], v[1]), fourfold),
                       add_i16(sub_i16(v[2], v[0]), twice))
    hue = select_bytes(shift_right_i16(sub_i16(v[0], upper), 15), hue, t)
    # Twice the chroma past the bottom, and four times it before.
    cdef vec eightfold = add_i16(fourfold, fourfold), near = add_i16(top, chroma)
    cdef vec far = sub_i16(bottom, fourfold)
    for k in range(3):
        t = add_i16(mul_q15(eightfold, plan.shifts[k]), hue)
        t = max_i16(t, sub_i16(zero, t))
        v[k] = min_i16(max_i16(max_i16(sub_i16(near, t), add_i16(t, far)), bottom), top)
