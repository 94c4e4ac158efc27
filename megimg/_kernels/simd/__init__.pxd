# The vector primitives: all that differs between instruction sets.
#
# A `vec` is VEC_BYTES of untyped bits, made of 16-byte blocks; a name's suffix says how an
# operation reads them. Unless it says otherwise, whatever moves lanes about does so inside each
# block, which every instruction set does cheaply. `lookup` reaches across a *table*, which is a
# block too, except on AVX-512, where it is the whole vector. No pointer needs alignment. portable.h
# is the definition that the other headers are tested against.

from libc.stdint cimport int16_t, int32_t, uint8_t


cdef extern from "<simd/simd.h>" nogil:
    ctypedef struct vec:
        pass

    enum:
        VEC_BYTES
        VEC_BLOCKS
        BLOCK_BYTES
        VEC_TABLES
        TABLE_BYTES

    void prefetch(const void* address)
    int lowest_bit(unsigned bits)  # its number; there must be one
    void prefetch_far(const void* address)  # no nearer than the second cache

    vec load(const void* src)
    # For a vector that is used several times, which gcc would otherwise load as often.
    vec load_once(const void* src)
    void store(void* dst, vec v)
    # A store to an aligned place that may pass the caches by. A task that uses it ends with
    # `finish_streaming`, after which other threads see what it wrote.
    void stream(void* dst, vec v)
    void finish_streaming()
    # Block b is at b * stride bytes.
    vec load_blocks(const void* src, Py_ssize_t stride)
    void store_blocks(void* dst, Py_ssize_t stride, vec v)
    vec load_halves(const void* low, const void* high)
    vec splat_block(const void* src)
    vec load_tables(const void* src, Py_ssize_t stride)
    void store_tables(void* dst, Py_ssize_t stride, vec v)
    # Only the first `count` bytes, up to VEC_BYTES; the rest load as zero. For the ends of rows.
    vec load_first(const void* src, Py_ssize_t count)
    void store_first(void* dst, Py_ssize_t count, vec v)
    # The first `size` bytes (4, 8 or 12) of each block, side by side.
    void store_block_starts(void* dst, int size, vec v)
    # Every 32-bit lane of block b is word gap * b of `src`. Reads up to half a vector.
    vec load_spread32(const void* src, int gap)
    # Only the bytes from `first` to `end`, either of which may lie outside the vector.
    ctypedef struct Span:
        pass
    Span span_of(Py_ssize_t first, Py_ssize_t end)
    vec load_span(const void* src, Span span, vec rest)
    # As many small integers as a vector has 32-bit lanes, in order.
    vec load_u8_as_i32(const void* src)
    vec load_u16_as_i32(const void* src)
    # For a vector's offsets that several gathers use. gcc would keep sixteen in vector registers,
    # which is slower than loading them again.
    const int32_t* afresh(const int32_t* offsets)
    # Block b is at base + offsets[gap * b].
    vec gather_blocks(const void* base, const int32_t* offsets, int gap)
    # The two 64-bit lanes of block b are at base + offsets[gap * b] and offsets[gap * b + 1].
    vec gather64(const void* base, const int32_t* offsets, int gap)
    # 32-bit lane i is at base + offsets[i]. gather32x2 also reads the four bytes after each.
    vec gather32(const void* base, const int32_t* offsets)
    void gather32x2(const void* base, const int32_t* offsets, vec* first, vec* second)
    # As many float32 as a vector has 64-bit lanes, in order.
    vec load_f32_as_f64(const void* src)
    # As many uint8 as a vector has 16-bit lanes, in order.
    vec load_u8_as_i16(const void* src)
    # One block alone: dst[i] = src[order[i]], with every index under 16.
    void shuffle_block(void* dst, const void* src, const uint8_t* order)

    vec splat_i32(int32_t value)
    vec splat_f32(float value)
    vec splat_f64(double value)

    vec bit_and(vec a, vec b)
    vec bit_or(vec a, vec b)
    vec bit_xor(vec a, vec b)
    # Each byte of `mask` is all ones, for that byte of `yes`, or zero, for that of `no`.
    vec select_bytes(vec mask, vec yes, vec no)
    # The `size` bytes (1 or 2) at byte `place` of each 32-bit lane, as an unsigned number.
    vec field32(vec v, int place, int size)

    # Byte i of a block is byte order[i] of that block of v, or zero where order[i] is 255.
    vec shuffle_bytes(vec v, vec order)
    # Byte i of a table is byte order[i] of that table of v; or of a's followed by b's.
    vec lookup(vec v, vec order)
    vec lookup_pair(vec a, vec b, vec order)
    vec lookup_quad(const vec* four, vec order)
    # As lookup and lookup_pair, but zero where order[i] is 255.
    vec lookup_or_zero(vec v, vec order)
    vec lookup_pair_or_zero(vec a, vec b, vec order)
    vec reversed_tables(vec v)
    # The 32-bit lanes a[i], a[j], b[k], b[l], for literal numbers. It is quick only on AVX2.
    vec pick32(vec a, vec b, int i, int j, int k, int l)
    # a0 b0 a1 b1 ... from the low or high half of each block, in lanes of `size` bytes.
    vec zip_low(vec a, vec b, int size)
    vec zip_high(vec a, vec b, int size)
    # Each block holds a's values and then b's, clamped to the narrower type.
    vec narrow_i16_to_i8(vec a, vec b)
    vec narrow_i16_to_u8(vec a, vec b)
    vec narrow_i32_to_i16(vec a, vec b)
    vec narrow_i32_to_u16(vec a, vec b)
    # Rearranges what those give to all of a's values and then all of b's.
    vec narrowed_in_order(vec v)
    # Its inverse: after it, zip_low takes the first half of the whole vector, in order.
    vec ready_to_zip(vec v)

    vec add_u8(vec a, vec b)
    vec sub_u8(vec a, vec b)
    vec equal_u8(vec a, vec b)  # all ones or zero

    vec add_i16(vec a, vec b)
    vec average_u16(vec a, vec b)  # halves upwards
    # 64 * (a + b) as int16, for the uint8 in the low or the high half of each block.
    vec average_u8_as_q7(vec a, vec b, bint high)
    vec sub_i16(vec a, vec b)
    # (a * b + 2**14) >> 15. The two must not both be -32768.
    vec mul_q15(vec a, vec b)
    vec add_saturating_i16(vec a, vec b)
    vec mul_high_u16(vec a, vec b)  # a * b >> 16
    # The sum of the two int16 products in each 32-bit lane.
    vec dot_i16(vec a, vec b)
    vec add_dot_i16(vec sums, vec a, vec b)
    # These round down.
    vec shift_right_i16(vec v, int bits)
    vec shift_right_i32(vec v, int bits)
    # Adds a * weights[0] + b * weights[1] to int32 sums, for the uint8 in a and b.
    # Byte i of a block goes to lane i % 4 of that block in sums[i // 4].
    void accumulate_u8_pair(vec* sums, vec a, vec b, const int16_t* weights)

    # These wrap round.
    vec add_i32(vec a, vec b)
    vec sub_i32(vec a, vec b)
    vec mul_i32(vec a, vec b)
    vec max_i32(vec a, vec b)
    vec min_i32(vec a, vec b)
    # v, or zero in the lanes where `signs` is not negative.
    vec where_negative_i32(vec v, vec signs)
    bint any_negative_i32(vec v)
    # Bit i is set if lane i is negative.
    unsigned negative_lanes_i32(vec v)

    vec add_f32(vec a, vec b)
    vec sub_f32(vec a, vec b)
    vec mul_f32(vec a, vec b)
    vec div_f32(vec a, vec b)
    vec sqrt_f32(vec v)
    # a * b + c, rounded once.
    vec mul_add_f32(vec a, vec b, vec c)
    # v * weights + sums, rounded once; but just the sums in the lanes where `weights` is zero.
    vec add_weighed_f32(vec sums, vec v, vec weights)
    # v, or zero in the lanes where `weights` is zero.
    vec where_nonzero_f32(vec v, vec weights)
    vec add_f64(vec a, vec b)
    vec sub_f64(vec a, vec b)
    vec mul_f64(vec a, vec b)
    vec div_f64(vec a, vec b)

    # v, or zero in the lanes where the floats of `size` bytes in a and b differ.
    vec where_equal(vec v, vec a, vec b, int size)

    vec max_u8(vec a, vec b)
    vec max_i8(vec a, vec b)
    vec max_u16(vec a, vec b)
    vec max_i16(vec a, vec b)
    vec min_u8(vec a, vec b)
    vec min_i8(vec a, vec b)
    vec min_u16(vec a, vec b)
    vec min_i16(vec a, vec b)
    # a if a > b, else b; but a NaN of all ones if either is NaN.
    vec max_f32(vec a, vec b)
    vec max_f64(vec a, vec b)

    # A NaN in `v` gives the bound, which must not be NaN itself.
    vec at_least_f32(vec v, vec bound)
    vec at_most_f32(vec v, vec bound)
    vec at_least_f64(vec v, vec bound)
    vec at_most_f64(vec v, vec bound)
    # All ones in the lanes where a < b, and zero in the rest.
    vec less_f32(vec a, vec b)
    vec less_f64(vec a, vec b)

    vec floor_f32(vec v)
    vec floor_f64(vec v)
    vec round_f32(vec v)  # halves to even
    vec round_f64(vec v)

    vec i32_to_f32(vec v)
    # Towards zero. A lane whose value does not fit is left with rubbish.
    vec truncate_f32_to_i32(vec v)
    # All of a's values and then all of b's. For int32 they must be whole, and fit.
    vec narrow_f64_to_f32(vec a, vec b)
    vec narrow_f64_to_i32(vec a, vec b)
    # The even or the odd lanes of `size` bytes (4 or 8): all of a's and then all of b's.
    vec unzip(vec a, vec b, int size, bint odd)
