"""Products, sums and the final rounding of whole vectors, in each precision.

Every route is made of these, and adds a window's taps in the same order, which is why routes that
share a precision and an order of passes give the same bits. Callers pass `precision` and `size` as
constants, so that the branches fold away.

A *step* is the few vectors of a row that a vertical pass sums at a time.
"""

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from ..simd cimport (VEC_BYTES, add_f32, add_f64, add_i16, bit_and, bit_or, bit_xor, i32_to_f32,
                     load, load_u16_as_i32, mul_add_f32, mul_f32, mul_f64, mul_q15,
                     narrow_i16_to_i8, narrow_i16_to_u8, narrow_i32_to_i16, narrow_i32_to_u16,
                     splat_f32, splat_f64, splat_i32, truncate_f32_to_i32, vec, zip_high, zip_low)
from .precision cimport (DOUBLE, FLOAT, FLOAT_U16, LONG_U8, SHORT_U8, Precision, sample_bytes,
                         sum_bytes)

cdef enum:
    PREFETCH_BYTES = 128  # how far ahead of its loads a row is fetched into the nearest cache


cdef inline int step_vectors(Precision precision) noexcept nogil:
    return 8 if precision == LONG_U8 else 4


cdef inline int step_samples(Precision precision) noexcept nogil:
    return step_vectors(precision) * VEC_BYTES // sum_bytes(precision)


cdef inline int step_bytes(Precision precision) noexcept nogil:
    """In a source row."""
    return step_samples(precision) * sample_bytes(precision)


cdef inline vec flip_sign_bits(vec v) noexcept nogil:
    """uint8 to int8 less 128, and back."""
    return bit_xor(v, splat_i32(<int32_t>0x80808080u))


cdef inline vec load_widened(const char* src, int part, int32_t signs,
                             Precision precision) noexcept nogil:
    """One of the vectors that make up a step, in any precision but LONG_U8.

    For SHORT_U8, even parts are the first eight of every sixteen samples, in Q8.
    """
    cdef vec v
    if precision == SHORT_U8:
        v = flip_sign_bits(load(src + part // 2 * VEC_BYTES))
        return zip_high(splat_i32(0), v, 1) if part % 2 else zip_low(splat_i32(0), v, 1)
    if precision == FLOAT_U16:
        v = load_u16_as_i32(src + part * (VEC_BYTES // 2))
        return i32_to_f32(bit_xor(v, splat_i32(signs & 0xffff)))
    return load(src + part * VEC_BYTES)


cdef inline int cell_bytes(Precision precision) noexcept nogil:
    """Of one weight in a table of taps."""
    return 8 if precision == DOUBLE else 4


cdef inline vec splat_weight(const void* cell, Precision precision) noexcept nogil:
    cdef int32_t narrow
    cdef double wide
    if precision == DOUBLE:
        memcpy(&wide, cell, 8)
        return splat_f64(wide)
    memcpy(&narrow, cell, 4)
    return splat_i32(narrow)


cdef inline bint must_skip(const void* cell, Precision precision) noexcept nogil:
    """A zero weight must not touch a NaN or an infinity."""
    if precision == DOUBLE:
        return (<const double*>cell)[0] == 0
    return precision == FLOAT and (<const float*>cell)[0] == 0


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


cdef inline vec add_product(vec total, vec v, vec weights, bint is_first,
                            Precision precision) noexcept nogil:
    """The same with a weight for each lane, in any but LONG_U8. The first tap ignores `total`."""
    if precision == SHORT_U8:
        return mul_q15(v, weights) if is_first else add_i16(total, mul_q15(v, weights))
    if precision == DOUBLE:
        return mul_f64(v, weights) if is_first else add_f64(total, mul_f64(v, weights))
    return mul_f32(v, weights) if is_first else mul_add_f32(v, weights, total)


cdef inline vec narrowed(const vec* sums, int32_t signs, Precision precision) noexcept nogil:
    """Round as many finished sums as fill one vector of the rows' type, block by block."""
    cdef vec one_64th = splat_i32(0x02000200)
    if precision == SHORT_U8:  # from Q6
        return flip_sign_bits(narrow_i16_to_i8(mul_q15(load(sums), one_64th),
                                               mul_q15(load(sums + 1), one_64th)))
    if precision == LONG_U8:
        return narrow_i16_to_u8(narrow_i32_to_i16(_rounded(sums), _rounded(sums + 1)),
                                narrow_i32_to_i16(_rounded(sums + 2), _rounded(sums + 3)))
    if precision == FLOAT_U16 and signs:
        return narrow_i32_to_i16(_rounded_signed(sums), _rounded_signed(sums + 1))
    if precision == FLOAT_U16:
        return narrow_i32_to_u16(_rounded(sums), _rounded(sums + 1))
    return load(sums)


cdef inline vec _rounded_signed(const vec* values) noexcept nogil:
    """Less int16's offset, with halves away from zero."""
    cdef vec v = add_f32(load(values), splat_f32(-32768))
    return truncate_f32_to_i32(add_f32(v, bit_or(splat_f32(0.5), bit_and(v, splat_f32(-0.0)))))


cdef inline vec _rounded(const vec* values) noexcept nogil:
    """float32 to int32, halves upwards. Negative values come out as 0 or below."""
    return truncate_f32_to_i32(add_f32(load(values), splat_f32(0.5)))
