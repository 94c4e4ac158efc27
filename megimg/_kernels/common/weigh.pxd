# Weighted sums of rows: the pass down of the separable engine.
#
# Rows are `stride` bytes apart. A *step* sums a few vectors' worth of samples from each.

from libc.stdint cimport int16_t, int32_t

from .pixels cimport F32, F64, U8, U16, Sample
from ..simd cimport (VEC_BYTES, accumulate_u8_pair, add_f32, add_f64, add_i16, bit_xor, i32_to_f32,
                     load, load_u16_as_i32, mul_add_f32, mul_f32, mul_f64, mul_q15,
                     narrow_i16_to_i8, splat_f32, splat_f64, splat_i32, truncate_f32_to_i32, vec,
                     zip_high, zip_low)


# The arithmetic of a job. It follows from the dtype and the taps, never from the CPU.
cdef enum Route:
    SHORT_U8  # uint8 less 128, times Q14 weights, into Q7 int16
    LONG_U8  # uint8 times int16 weights, summed exactly, into float32
    FLOAT_U16  # uint16 into float32
    FLOAT  # float32
    DOUBLE  # float64


cdef inline Sample row_sample(Route route) noexcept nogil:
    """What a route reads and writes."""
    return U8 if route <= LONG_U8 else U16 if route == FLOAT_U16 else F32 if route == FLOAT else F64


cdef inline int sum_bytes(Route route) noexcept nogil:
    return 2 if route == SHORT_U8 else 8 if route == DOUBLE else 4


cdef inline int step_vectors(Route route) noexcept nogil:
    return 8 if route == LONG_U8 else 4


cdef inline int step_samples(Route route) noexcept nogil:
    return step_vectors(route) * VEC_BYTES // sum_bytes(route)


cdef inline vec flip_sign_bits(vec v) noexcept nogil:
    """uint8 to int8 less 128, and back."""
    return bit_xor(v, splat_i32(<int32_t>0x80808080u))


cdef inline vec times(vec v, const void* weights, Py_ssize_t k, int size) noexcept nogil:
    """`v` times weight k, in lanes of `size` bytes: int16 (TapTable.twice), float32 or float64."""
    if size == 2:
        return mul_q15(v, splat_i32((<const int32_t*>weights)[k]))
    if size == 4:
        return mul_f32(v, splat_f32((<const float*>weights)[k]))
    return mul_f64(v, splat_f64((<const double*>weights)[k]))


cdef inline vec plus_times(vec total, vec v, const void* weights, Py_ssize_t k,
                           int size) noexcept nogil:
    if size == 2:
        return add_i16(total, times(v, weights, k, 2))
    if size == 4:
        return mul_add_f32(v, splat_f32((<const float*>weights)[k]), total)
    return add_f64(total, times(v, weights, k, 8))


cdef inline vec load_part(const char* src, int part, Route route) noexcept nogil:
    """One of the vectors that make up a step.

    For SHORT_U8, even parts are the first eight of every sixteen samples, in Q8.
    """
    cdef vec v
    if route == SHORT_U8:
        v = flip_sign_bits(load(src + part // 2 * VEC_BYTES))
        return zip_high(splat_i32(0), v, 1) if part % 2 else zip_low(splat_i32(0), v, 1)
    if route == FLOAT_U16:
        return i32_to_f32(load_u16_as_i32(src + part * (VEC_BYTES // 2)))
    return load(src + part * VEC_BYTES)


cdef inline void weigh_step(const char* src, Py_ssize_t stride, const void* weights,
                            Py_ssize_t count, Route route, vec* sums) noexcept nogil:
    """A step of any route but LONG_U8."""
    cdef int part, size = sum_bytes(route)
    cdef Py_ssize_t k
    for part in range(4):
        sums[part] = times(load_part(src, part, route), weights, 0, size)
    for k in range(1, count):
        src += stride
        for part in range(4):
            sums[part] = plus_times(sums[part], load_part(src, part, route), weights, k, size)


cdef inline void weigh_step_exactly(const char* src, Py_ssize_t stride, const int16_t* weights,
                                    Py_ssize_t count, float unit, vec* sums) noexcept nogil:
    """LONG_U8's step. Part p holds samples 4 * (p % 4) to 4 * (p % 4) + 3 of every sixteen.

    An odd `count` needs one more weight, which is zero.
    """
    cdef int part
    cdef Py_ssize_t pair
    for part in range(8):
        sums[part] = splat_i32(0)
    for pair in range(count // 2):
        _add_pair(src, src + stride, weights + 2 * pair, sums)
        src += 2 * stride
    if count % 2:
        _add_pair(src, src, weights + count - 1, sums)
    for part in range(8):
        sums[part] = mul_f32(i32_to_f32(sums[part]), splat_f32(unit))


cdef inline void _add_pair(const char* a, const char* b, const int16_t* weights,
                           vec* sums) noexcept nogil:
    accumulate_u8_pair(sums, load(a), load(b), weights)
    accumulate_u8_pair(sums + 4, load(a + VEC_BYTES), load(b + VEC_BYTES), weights)


cdef inline vec bytes_from_q6(vec a, vec b) noexcept nogil:
    """SHORT_U8's results after both passes, rounded. Each block holds a's and then b's."""
    cdef vec one_64th = splat_i32(0x02000200)
    return flip_sign_bits(narrow_i16_to_i8(mul_q15(a, one_64th), mul_q15(b, one_64th)))


cdef inline vec round_unsigned(vec values) noexcept nogil:
    """float32 to int32, halves upwards. Negative values come out as 0 or below."""
    return truncate_f32_to_i32(add_f32(values, splat_f32(0.5)))
