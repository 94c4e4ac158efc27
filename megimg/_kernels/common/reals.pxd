"""Arithmetic on vectors of float32 or float64, by a `size` of 4 or 8 that is best a constant."""

from ..simd cimport (add_f32, add_f64, at_least_f32, at_least_f64, at_most_f32, at_most_f64,
                     bit_and, div_f32, div_f64, floor_f32, floor_f64, less_f32, less_f64,
                     mul_add_f32, mul_f32, mul_f64, narrow_i16_to_u8, narrow_i32_to_i16,
                     narrowed_in_order, splat_f32, splat_f64, splat_i32, sub_f32, sub_f64, vec,
                     zip_low)


cdef inline vec splat(double value, int size) noexcept nogil:
    return splat_f32(<float>value) if size == 4 else splat_f64(value)


cdef inline vec add(vec a, vec b, int size) noexcept nogil:
    return add_f32(a, b) if size == 4 else add_f64(a, b)


cdef inline vec sub(vec a, vec b, int size) noexcept nogil:
    return sub_f32(a, b) if size == 4 else sub_f64(a, b)


cdef inline vec mul(vec a, vec b, int size) noexcept nogil:
    return mul_f32(a, b) if size == 4 else mul_f64(a, b)


cdef inline vec divide(vec a, vec b, int size) noexcept nogil:
    return div_f32(a, b) if size == 4 else div_f64(a, b)


cdef inline vec mul_add(vec a, vec b, vec c, int size) noexcept nogil:
    return mul_add_f32(a, b, c) if size == 4 else add_f64(mul_f64(a, b), c)


cdef inline vec at_least(vec v, vec bound, int size) noexcept nogil:
    return at_least_f32(v, bound) if size == 4 else at_least_f64(v, bound)


cdef inline vec at_most(vec v, vec bound, int size) noexcept nogil:
    return at_most_f32(v, bound) if size == 4 else at_most_f64(v, bound)


cdef inline vec less(vec a, vec b, int size) noexcept nogil:
    return less_f32(a, b) if size == 4 else less_f64(a, b)


cdef inline vec rounded_down(vec v, int size) noexcept nogil:
    return floor_f32(v) if size == 4 else floor_f64(v)


cdef inline vec magnitude(vec v, int size) noexcept nogil:
    cdef vec high = splat_i32(0x7fffffff)
    return bit_and(v, high if size == 4 else zip_low(splat_i32(-1), high, 4))


cdef inline vec bytes_of_words(const vec* words) noexcept nogil:
    """Four vectors of int32 as one of uint8, clamped and in order."""
    return narrowed_in_order(narrow_i16_to_u8(
        narrowed_in_order(narrow_i32_to_i16(words[0], words[1])),
        narrowed_in_order(narrow_i32_to_i16(words[2], words[3]))))
