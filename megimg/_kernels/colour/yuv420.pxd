"""8-bit RGB to and from 4:2:0: two rows of pixels, two of luma and one of chroma.

A vector of chroma serves two vectors in each of the two rows: its left and its right `side`. Going
to 4:2:0, chroma comes from the sum of four pixels. `length` counts chroma samples, and is at least
a vector.
"""

from ..simd cimport (VEC_BYTES, add_i16, add_saturating_i16, bit_and, mul_high_u16,
                     narrow_i16_to_u8, narrowed_in_order, ready_to_zip, shift_right_i16, splat_i32,
                     store, vec, zip_high, zip_low)
from .channels cimport Run, load_channels, next_step, store_channels
from .conversion cimport Integers
from .fixed_point cimport splat_i16, weighted_bytes, weighted_half, weighted_sum, zip_half


cdef inline void from_420(Integers plan, const Run* luma, Run chroma, const Run* dst,
                          Py_ssize_t length) noexcept nogil:
    cdef vec[2] uv, halves
    cdef vec[2][3] terms
    cdef vec[3] rgb
    cdef vec y, level
    cdef Py_ssize_t at = 0, x
    cdef int side, part, channel, half
    while at >= 0:
        load_channels(&chroma, at, 2, uv)
        uv[0], uv[1] = ready_to_zip(uv[0]), ready_to_zip(uv[1])
        for side in range(2):
            for channel in range(3):
                terms[side][channel] = weighted_half(&plan.rows[channel], uv, 2, side)
        for part in range(4):
            side = part & 1
            x = 2 * at + side * VEC_BYTES
            load_channels(&luma[part >> 1], x, 1, &y)
            for channel in range(3):
                for half in range(2):
                    level = add_saturating_i16(
                        mul_high_u16(zip_half(y, y, 1, half), splat_i16(plan.gains[0])),
                        zip_half(terms[side][channel], terms[side][channel], 2, half))
                    halves[half] = shift_right_i16(level, plan.gains[1])
                rgb[channel] = narrow_i16_to_u8(halves[0], halves[1])
            store_channels(&dst[part >> 1], x, 3, dst.channels == 4, rgb)
        at = next_step(at, VEC_BYTES, length)


cdef inline void to_420(Integers plan, const Run* src, const Run* luma, Run chroma,
                        Py_ssize_t length) noexcept nogil:
    cdef vec[3] rgb, sums
    cdef vec[2][2] sides
    cdef vec[2] uv
    cdef vec y, low_bytes = splat_i16(255)
    cdef Py_ssize_t at = 0, x
    cdef int side, row, channel
    while at >= 0:
        for side in range(2):
            x = 2 * at + side * VEC_BYTES
            sums[0] = sums[1] = sums[2] = splat_i32(0)
            for row in range(2):
                load_channels(&src[row], x, 3, rgb)
                y = weighted_bytes(&plan.rows[0], rgb)
                store(luma[row].planes[0] + x, y)
                for channel in range(3):
                    sums[channel] = add_i16(sums[channel], add_i16(
                        bit_and(rgb[channel], low_bytes),
                        bit_and(shift_right_i16(rgb[channel], 8), low_bytes)))
            for channel in range(2):
                sides[channel][side] = weighted_sum(
                    &plan.rows[1 + channel], zip_low(sums[0], sums[1], 2),
                    zip_high(sums[0], sums[1], 2), sums[2], True)
        for channel in range(2):
            uv[channel] = narrowed_in_order(narrow_i16_to_u8(sides[channel][0], sides[channel][1]))
        store_channels(&chroma, at, 2, False, uv)
        at = next_step(at, VEC_BYTES, length)
