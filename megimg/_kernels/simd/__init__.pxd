# The vector primitives: all that differs between instruction sets.
#
# A `vec` is VEC_BYTES of untyped bits, made of 16-byte blocks; a name's suffix says how an
# operation reads them. Whatever moves lanes about does so inside each block, which every
# instruction set does cheaply. No pointer needs alignment. portable.h is the definition that
# the other headers are tested against.

from libc.stdint cimport int16_t, int32_t, uint8_t


cdef extern from "simd/simd.h" nogil:
    ctypedef struct vec:
        pass

    enum:
        VEC_BYTES
        VEC_BLOCKS
        BLOCK_BYTES

    void prefetch(const void* address)

    vec load(const void* src)
    void store(void* dst, vec v)
    # Block b is at b * stride bytes.
    vec load_blocks(const void* src, Py_ssize_t stride)
    void store_blocks(void* dst, Py_ssize_t stride, vec v)
    # As many uint16 as a vector has 32-bit lanes, in order.
    vec load_u16_as_i32(const void* src)
    # 64-bit lane i is at base + offsets[i].
    vec gather64(const void* base, const int32_t* offsets)
    # One block alone: dst[i] = src[order[i]], with every index under 16.
    void shuffle_block(void* dst, const void* src, const uint8_t* order)

    vec splat_i32(int32_t value)
    vec splat_f32(float value)
    vec splat_f64(double value)

    vec bit_xor(vec a, vec b)

    # Byte i of a block is byte order[i] of that block of v, or zero where order[i] is 255.
    vec shuffle_bytes(vec v, vec order)
    # a0 b0 a1 b1 ... from the low or high half of each block, in lanes of `size` bytes.
    vec zip_low(vec a, vec b, int size)
    vec zip_high(vec a, vec b, int size)
    # Each block holds a's values and then b's, clamped to the narrower type.
    vec narrow_i16_to_i8(vec a, vec b)
    vec narrow_i16_to_u8(vec a, vec b)
    vec narrow_i32_to_i16(vec a, vec b)
    vec narrow_i32_to_u16(vec a, vec b)

    vec add_i16(vec a, vec b)
    # (a * b + 2**14) >> 15. The two must not both be -32768.
    vec mul_q15(vec a, vec b)
    # Adds a * weights[0] + b * weights[1] to int32 sums, for the uint8 in a and b.
    # Byte i of a block goes to lane i % 4 of that block in sums[i // 4].
    void accumulate_u8_pair(vec* sums, vec a, vec b, const int16_t* weights)

    vec add_f32(vec a, vec b)
    vec mul_f32(vec a, vec b)
    # a * b + c, rounded once.
    vec mul_add_f32(vec a, vec b, vec c)
    vec add_f64(vec a, vec b)
    vec mul_f64(vec a, vec b)

    vec i32_to_f32(vec v)
    # Towards zero. The values must fit.
    vec truncate_f32_to_i32(vec v)
