"""What a colour conversion computes: one of a few methods, and its tables of numbers.

Python fills the tables in the order of these structs. 8-bit images use `Integers` where the
conversion is defined on levels, and everything else uses `Reals`.
"""

from libc.stdint cimport int32_t

from .real_math cimport Real


# In the order of the Python enum `Method`.
cdef enum Method:
    MOVE
    GREY
    MATRIX
    RGB_TO_YUV
    FROM_420
    TO_420
    TO_HSV
    TO_HLS
    FROM_HSV
    FROM_HLS
    TO_LAB
    FROM_LAB


# (k0 * a + k1 * b + k2 * c + bias) >> shift, with k0 and k1 as two int16.
cdef struct Weights:
    int32_t k0_k1, k2, bias, shift


cdef struct Integers:
    Weights[3] rows
    # RGB_TO_YUV scales B - Y and R - Y by these, in 14 bits. FROM_420 multiplies Y by the first,
    # as 257 * Y * gain >> 16, and the second is how many fractional bits that and the rows leave.
    int32_t[2] gains


cdef struct Reals:
    # Rows of three weights and an offset. Lab has a curve between its two.
    Real[2][3][4] matrices
    Real full, per_full  # RGB's full scale, and its inverse
    Real turn, sixth, per_turn  # of hue
