# Small operations on vectors that several routes share. A mask has one bit for each 32-bit lane.

from libc.stdint cimport INT32_MAX, int32_t

from ..simd cimport (at_least_f32, at_least_f64, at_most_f32, at_most_f64, bit_and, bit_or,
                     less_f32, load, max_i32, min_i32, mul_add_f32, mul_f32, narrow_f64_to_f32,
                     negative_lanes_i32, splat_f32, splat_f64, splat_i32, sub_i32, vec,
                     where_negative_i32)


cdef inline vec clamp_f32(vec v, float low, float high) noexcept nogil:
    return at_most_f32(at_least_f32(v, splat_f32(low)), splat_f32(high))


cdef inline vec clamp_f64(vec v, double most) noexcept nogil:
    return at_most_f64(at_least_f64(v, splat_f64(-most)), splat_f64(most))


cdef inline vec clamp_i32(vec v, int32_t low, int32_t high) noexcept nogil:
    return min_i32(max_i32(v, splat_i32(low)), splat_i32(high))


cdef inline vec outside_range(vec cells, int32_t first, int32_t last) noexcept nogil:
    """Negative where a cell is not from `first` to `last`."""
    return bit_or(sub_i32(cells, splat_i32(first)), sub_i32(splat_i32(last), cells))


cdef inline vec unless_negative(vec signs, vec v) noexcept nogil:
    return sub_i32(v, where_negative_i32(v, signs))


cdef inline vec dot_f32(vec a, vec b, vec c, vec d) noexcept nogil:
    return mul_add_f32(a, b, mul_f32(c, d))


cdef inline vec abs_f32(vec v) noexcept nogil:
    return bit_and(v, splat_i32(INT32_MAX))


cdef inline unsigned mask_less(vec a, vec b) noexcept nogil:
    return negative_lanes_i32(less_f32(a, b))


cdef inline vec narrow_halves(const vec* halves) noexcept nogil:
    return narrow_f64_to_f32(halves[0], halves[1])


cdef inline vec counting_f64() noexcept nogil:
    """0, 1, 2 ..."""
    cdef double[8] numbers = [0, 1, 2, 3, 4, 5, 6, 7]
    return load(numbers)


cdef inline vec counting_f32() noexcept nogil:
    cdef float[16] numbers = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
    return load(numbers)
