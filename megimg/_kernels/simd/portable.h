/* The primitives in plain C. The other instruction sets must give exactly these bits. */

#include <math.h>

#define VEC_BYTES 16

typedef union {
    uint8_t u8[16];
    int8_t i8[16];
    uint16_t u16[8];
    int16_t i16[8];
    uint32_t u32[4];
    int32_t i32[4];
    uint64_t u64[2];
    float f32[4];
    double f64[2];
} vec;

/* Returns the vector whose lane i, read as `type`, is `value`. */
#define LANES(type, value)                                                    \
    vec result;                                                               \
    for (int i = 0; i < (int)(VEC_BYTES / sizeof result.type[0]); i++)        \
        result.type[i] = (value);                                             \
    return result

PRIMITIVE int32_t clamp_lane(int32_t v, int32_t low, int32_t high) {
    return v < low ? low : v > high ? high : v;
}

PRIMITIVE vec load(const void* src) {
    vec v;
    memcpy(&v, src, sizeof v);
    return v;
}
PRIMITIVE void store(void* dst, vec v) { memcpy(dst, &v, sizeof v); }
PRIMITIVE vec load_blocks(const void* src, ptrdiff_t stride) { return load(src); }
PRIMITIVE vec splat_block(const void* src) { return load(src); }
PRIMITIVE void store_blocks(void* dst, ptrdiff_t stride, vec v) { store(dst, v); }
PRIMITIVE void store_block_starts(void* dst, int size, vec v) { memcpy(dst, &v, size); }

PRIMITIVE vec load_u8_as_i32(const void* src) { LANES(i32, ((const uint8_t*)src)[i]); }
PRIMITIVE vec load_u8_as_i16(const void* src) { LANES(i16, ((const uint8_t*)src)[i]); }
PRIMITIVE vec load_u16_as_i32(const void* src) {
    uint16_t values[4];
    memcpy(values, src, sizeof values);
    LANES(i32, values[i]);
}
PRIMITIVE vec load_spread32(const void* src, int gap) {
    uint32_t word;
    memcpy(&word, src, sizeof word);
    LANES(u32, word);
}
PRIMITIVE vec gather_blocks(const void* base, const int32_t* offsets, int gap) {
    return load((const char*)base + offsets[0]);
}
PRIMITIVE vec gather64(const void* base, const int32_t* offsets, int gap) {
    vec v;
    for (int i = 0; i < 2; i++) memcpy(&v.u64[i], (const char*)base + offsets[i], 8);
    return v;
}
PRIMITIVE vec gather32(const void* base, const int32_t* offsets) {
    vec v;
    for (int i = 0; i < 4; i++) memcpy(&v.u32[i], (const char*)base + offsets[i], 4);
    return v;
}
PRIMITIVE void gather32x2(const void* base, const int32_t* offsets, vec* first, vec* second) {
    *first = gather32(base, offsets);
    *second = gather32((const char*)base + 4, offsets);
}
PRIMITIVE vec load_f32_as_f64(const void* src) {
    float values[2];
    memcpy(values, src, sizeof values);
    LANES(f64, values[i]);
}
PRIMITIVE void shuffle_block(void* dst, const void* src, const uint8_t* order) {
    for (int i = 0; i < 16; i++) ((uint8_t*)dst)[i] = ((const uint8_t*)src)[order[i]];
}

PRIMITIVE vec splat_i32(int32_t value) { LANES(i32, value); }
PRIMITIVE vec splat_f32(float value) { LANES(f32, value); }
PRIMITIVE vec splat_f64(double value) { LANES(f64, value); }

PRIMITIVE vec bit_and(vec a, vec b) { LANES(u32, a.u32[i] & b.u32[i]); }
PRIMITIVE vec bit_or(vec a, vec b) { LANES(u32, a.u32[i] | b.u32[i]); }
PRIMITIVE vec bit_xor(vec a, vec b) { LANES(u32, a.u32[i] ^ b.u32[i]); }
PRIMITIVE vec select_bytes(vec mask, vec yes, vec no) {
    LANES(u32, (mask.u32[i] & yes.u32[i]) | (~mask.u32[i] & no.u32[i]));
}
PRIMITIVE vec field32(vec v, int place, int size) {
    LANES(u32, v.u32[i] >> 8 * place & (size == 1 ? 0xff : 0xffff));
}

/* Inlining is left to the compiler: kernels have hundreds of these, at 16 look-ups each. */
static inline vec shuffle_bytes(vec v, vec order) {
    LANES(u8, order.u8[i] < 16 ? v.u8[order.u8[i]] : 0);
}

static inline vec lookup_pair(vec a, vec b, vec order) {
    LANES(u8, (order.u8[i] & 16 ? b : a).u8[order.u8[i] & 15]);
}

/* Both halves at once, the form in which compilers recognise an interleave. */
#define ZIP(type, count)                                                      \
    for (int i = 0; i < (count); i++) {                                       \
        both.type[2 * i] = a.type[i];                                         \
        both.type[2 * i + 1] = b.type[i];                                     \
    }
PRIMITIVE vec zip_half(vec a, vec b, int size, int half) {
    union {
        uint8_t u8[32];
        uint16_t u16[16];
        uint32_t u32[8];
        uint64_t u64[4];
    } both;
    if (size == 1) ZIP(u8, 16)
    else if (size == 2) ZIP(u16, 8)
    else if (size == 4) ZIP(u32, 4)
    else ZIP(u64, 2)
    return load(both.u8 + half * VEC_BYTES);
}
PRIMITIVE vec zip_low(vec a, vec b, int size) { return zip_half(a, b, size, 0); }
PRIMITIVE vec zip_high(vec a, vec b, int size) { return zip_half(a, b, size, 1); }

#define NARROW(from, to, low, high)                                           \
    from both[2 * VEC_BYTES / sizeof(from)];                                  \
    store(both, a);                                                           \
    store((char*)both + VEC_BYTES, b);                                        \
    LANES(to, clamp_lane(both[i], low, high))
PRIMITIVE vec narrow_i16_to_i8(vec a, vec b) { NARROW(int16_t, i8, -128, 127); }
PRIMITIVE vec narrow_i16_to_u8(vec a, vec b) { NARROW(int16_t, u8, 0, 255); }
PRIMITIVE vec narrow_i32_to_i16(vec a, vec b) { NARROW(int32_t, i16, -32768, 32767); }
PRIMITIVE vec narrow_i32_to_u16(vec a, vec b) { NARROW(int32_t, u16, 0, 65535); }
PRIMITIVE vec ready_to_zip(vec v) { return v; }
PRIMITIVE vec narrowed_in_order(vec v) { return v; }

PRIMITIVE vec add_i16(vec a, vec b) { LANES(u16, (uint16_t)(a.u16[i] + b.u16[i])); }
PRIMITIVE vec average_u16(vec a, vec b) { LANES(u16, (uint16_t)((a.u16[i] + b.u16[i] + 1) >> 1)); }
PRIMITIVE vec average_u8_as_q7(vec a, vec b, int high) {
    vec zero = splat_i32(0), sum = add_i16(zip_half(a, zero, 1, high), zip_half(b, zero, 1, high));
    LANES(u16, (uint16_t)(sum.u16[i] << 6));
}
PRIMITIVE vec sub_i16(vec a, vec b) { LANES(u16, (uint16_t)(a.u16[i] - b.u16[i])); }
PRIMITIVE vec mul_q15(vec a, vec b) { LANES(i16, (int16_t)((a.i16[i] * b.i16[i] + 0x4000) >> 15)); }
PRIMITIVE vec add_saturating_i16(vec a, vec b) {
    LANES(i16, (int16_t)clamp_lane(a.i16[i] + b.i16[i], -32768, 32767));
}
PRIMITIVE vec mul_high_u16(vec a, vec b) { LANES(u16, (uint32_t)a.u16[i] * b.u16[i] >> 16); }
PRIMITIVE vec dot_i16(vec a, vec b) {
    LANES(u32, (uint32_t)(a.i16[2 * i] * b.i16[2 * i]) + a.i16[2 * i + 1] * b.i16[2 * i + 1]);
}
PRIMITIVE vec shift_right_i16(vec v, int bits) { LANES(i16, (int16_t)(v.i16[i] >> bits)); }
PRIMITIVE vec shift_right_i32(vec v, int bits) { LANES(i32, v.i32[i] >> bits); }

PRIMITIVE void accumulate_u8_pair(vec* sums, vec a, vec b, const int16_t* weights) {
    for (int i = 0; i < 16; i++)
        sums[i / 4].u32[i % 4] += (uint32_t)(a.u8[i] * weights[0] + b.u8[i] * weights[1]);
}

PRIMITIVE vec add_i32(vec a, vec b) { LANES(u32, a.u32[i] + b.u32[i]); }
PRIMITIVE vec add_dot_i16(vec sums, vec a, vec b) { return add_i32(sums, dot_i16(a, b)); }
PRIMITIVE vec sub_i32(vec a, vec b) { LANES(u32, a.u32[i] - b.u32[i]); }
PRIMITIVE vec mul_i32(vec a, vec b) { LANES(u32, a.u32[i] * b.u32[i]); }
PRIMITIVE vec max_i32(vec a, vec b) { LANES(i32, a.i32[i] > b.i32[i] ? a.i32[i] : b.i32[i]); }
PRIMITIVE vec min_i32(vec a, vec b) { LANES(i32, a.i32[i] < b.i32[i] ? a.i32[i] : b.i32[i]); }
PRIMITIVE vec where_negative_i32(vec v, vec signs) { LANES(i32, signs.i32[i] < 0 ? v.i32[i] : 0); }
PRIMITIVE int any_negative_i32(vec v) { return (v.i32[0] | v.i32[1] | v.i32[2] | v.i32[3]) < 0; }
PRIMITIVE unsigned negative_lanes_i32(vec v) {
    return v.u32[0] >> 31 | v.u32[1] >> 31 << 1 | v.u32[2] >> 31 << 2 | v.u32[3] >> 31 << 3;
}

PRIMITIVE vec add_f32(vec a, vec b) { LANES(f32, a.f32[i] + b.f32[i]); }
PRIMITIVE vec sub_f32(vec a, vec b) { LANES(f32, a.f32[i] - b.f32[i]); }
PRIMITIVE vec div_f32(vec a, vec b) { LANES(f32, a.f32[i] / b.f32[i]); }
PRIMITIVE vec sqrt_f32(vec v) { LANES(f32, sqrtf(v.f32[i])); }
PRIMITIVE vec mul_f32(vec a, vec b) { LANES(f32, a.f32[i] * b.f32[i]); }
#ifdef FP_FAST_FMAF
PRIMITIVE vec mul_add_f32(vec a, vec b, vec c) { LANES(f32, fmaf(a.f32[i], b.f32[i], c.f32[i])); }
#else
/* Without the instruction fmaf is very slow. In float64 the product is exact, and a sum rounded
 * to odd can be rounded again without harm (Boldo and Melquiond). */
static inline vec mul_add_f32(vec a, vec b, vec c) {
    vec result;
    for (int i = 0; i < 4; i++) {
        double product = (double)a.f32[i] * b.f32[i], sum = product + c.f32[i];
        uint64_t bits;
        memcpy(&bits, &sum, sizeof bits);
        if (!(bits & 0x0fffffff)) { /* only then can it sit on a tie of float32 */
            double part = sum - product, lost = (product - (sum - part)) + (c.f32[i] - part);
            if (lost > 0 || lost < 0) bits += (lost > 0) == (sum > 0) ? 1 : -1;
            memcpy(&sum, &bits, sizeof sum);
        }
        result.f32[i] = (float)sum;
    }
    return result;
}
#endif
PRIMITIVE vec add_f64(vec a, vec b) { LANES(f64, a.f64[i] + b.f64[i]); }
PRIMITIVE vec sub_f64(vec a, vec b) { LANES(f64, a.f64[i] - b.f64[i]); }
PRIMITIVE vec div_f64(vec a, vec b) { LANES(f64, a.f64[i] / b.f64[i]); }
PRIMITIVE vec mul_f64(vec a, vec b) { LANES(f64, a.f64[i] * b.f64[i]); }
PRIMITIVE vec add_weighed_f32(vec sums, vec v, vec weights) {
    vec added = mul_add_f32(v, weights, sums);
    LANES(u32, weights.f32[i] != 0 ? added.u32[i] : sums.u32[i]);
}
PRIMITIVE vec where_nonzero_f32(vec v, vec weights) {
    LANES(u32, weights.f32[i] != 0 ? v.u32[i] : 0);
}

PRIMITIVE vec where_equal(vec v, vec a, vec b, int size) {
    LANES(u32, (size == 4 ? a.f32[i] == b.f32[i] : a.f64[i / 2] == b.f64[i / 2]) ? v.u32[i] : 0);
}

#define UNORDERED(type) (a.type[i] != a.type[i] || b.type[i] != b.type[i])
PRIMITIVE vec add_u8(vec a, vec b) { LANES(u8, (uint8_t)(a.u8[i] + b.u8[i])); }
PRIMITIVE vec sub_u8(vec a, vec b) { LANES(u8, (uint8_t)(a.u8[i] - b.u8[i])); }
PRIMITIVE vec min_u8(vec a, vec b) { LANES(u8, a.u8[i] < b.u8[i] ? a.u8[i] : b.u8[i]); }
PRIMITIVE vec equal_u8(vec a, vec b) { LANES(u8, a.u8[i] == b.u8[i] ? 255 : 0); }
PRIMITIVE vec min_i8(vec a, vec b) { LANES(i8, a.i8[i] < b.i8[i] ? a.i8[i] : b.i8[i]); }
PRIMITIVE vec min_u16(vec a, vec b) { LANES(u16, a.u16[i] < b.u16[i] ? a.u16[i] : b.u16[i]); }
PRIMITIVE vec min_i16(vec a, vec b) { LANES(i16, a.i16[i] < b.i16[i] ? a.i16[i] : b.i16[i]); }
PRIMITIVE vec max_u8(vec a, vec b) { LANES(u8, a.u8[i] > b.u8[i] ? a.u8[i] : b.u8[i]); }
PRIMITIVE vec max_i8(vec a, vec b) { LANES(i8, a.i8[i] > b.i8[i] ? a.i8[i] : b.i8[i]); }
PRIMITIVE vec max_u16(vec a, vec b) { LANES(u16, a.u16[i] > b.u16[i] ? a.u16[i] : b.u16[i]); }
PRIMITIVE vec max_i16(vec a, vec b) { LANES(i16, a.i16[i] > b.i16[i] ? a.i16[i] : b.i16[i]); }
PRIMITIVE vec max_f32(vec a, vec b) {
    LANES(u32, UNORDERED(f32) ? UINT32_MAX : a.f32[i] > b.f32[i] ? a.u32[i] : b.u32[i]);
}
PRIMITIVE vec max_f64(vec a, vec b) {
    LANES(u64, UNORDERED(f64) ? UINT64_MAX : a.f64[i] > b.f64[i] ? a.u64[i] : b.u64[i]);
}

#define BOUNDED(type, order) LANES(type, v.type[i] order bound.type[i] ? v.type[i] : bound.type[i])
PRIMITIVE vec at_least_f32(vec v, vec bound) { BOUNDED(f32, >); }
PRIMITIVE vec at_most_f32(vec v, vec bound) { BOUNDED(f32, <); }
PRIMITIVE vec at_least_f64(vec v, vec bound) { BOUNDED(f64, >); }
PRIMITIVE vec at_most_f64(vec v, vec bound) { BOUNDED(f64, <); }
PRIMITIVE vec less_f32(vec a, vec b) { LANES(u32, a.f32[i] < b.f32[i] ? UINT32_MAX : 0); }
PRIMITIVE vec less_f64(vec a, vec b) { LANES(u64, a.f64[i] < b.f64[i] ? UINT64_MAX : 0); }

PRIMITIVE vec floor_f32(vec v) { LANES(f32, floorf(v.f32[i])); }
PRIMITIVE vec round_f32(vec v) { LANES(f32, rintf(v.f32[i])); }
PRIMITIVE vec floor_f64(vec v) { LANES(f64, floor(v.f64[i])); }
PRIMITIVE vec round_f64(vec v) { LANES(f64, rint(v.f64[i])); }

PRIMITIVE vec i32_to_f32(vec v) { LANES(f32, (float)v.i32[i]); }
/* What does not fit gives a value that no CPU does, so tests show any result that rests on it. */
#define TO_I32(value) (fabs(value) < 2147483648.0 ? (int32_t)(value) : 0x55555555)
PRIMITIVE vec truncate_f32_to_i32(vec v) { LANES(i32, TO_I32(v.f32[i])); }
PRIMITIVE vec narrow_f64_to_f32(vec a, vec b) { LANES(f32, (float)(i < 2 ? a : b).f64[i % 2]); }
PRIMITIVE vec narrow_f64_to_i32(vec a, vec b) { LANES(i32, TO_I32((i < 2 ? a : b).f64[i % 2])); }
PRIMITIVE vec unzip(vec a, vec b, int size, int odd) {
    if (size == 8) return zip_half(a, b, 8, odd);
    LANES(u32, (i < 2 ? a : b).u32[i % 2 * 2 + odd]);
}
