/* NEON on 64-bit Arm: vectors of one block. */

#include <arm_neon.h>

#define VEC_BYTES 16
typedef uint8x16_t vec;

/* A vec read as lanes of `type`, and such lanes as a vec. */
#define AS(type, v) vreinterpretq_##type##_u8(v)
#define FROM(type, v) vreinterpretq_u8_##type(v)
#define BINARY(op, type) FROM(type, op##_##type(AS(type, a), AS(type, b)))

PRIMITIVE vec load(const void* src) { return vld1q_u8((const uint8_t*)src); }
PRIMITIVE void store(void* dst, vec v) { vst1q_u8((uint8_t*)dst, v); }
PRIMITIVE vec load_blocks(const void* src, ptrdiff_t stride) { return load(src); }
PRIMITIVE vec splat_block(const void* src) { return load(src); }
PRIMITIVE void store_blocks(void* dst, ptrdiff_t stride, vec v) { store(dst, v); }
PRIMITIVE void store_block_starts(void* dst, int size, vec v) { memcpy(dst, &v, size); }

PRIMITIVE uint32_t load_word(const void* base, int32_t offset) {
    uint32_t word;
    memcpy(&word, (const char*)base + offset, sizeof word);
    return word;
}
PRIMITIVE vec load_u8_as_i32(const void* src) {
    return FROM(u32, vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(load_word(src, 0))))));
}
PRIMITIVE vec load_u8_as_i16(const void* src) {
    return FROM(u16, vmovl_u8(vld1_u8((const uint8_t*)src)));
}
PRIMITIVE vec load_u16_as_i32(const void* src) {
    return FROM(u32, vmovl_u16(vreinterpret_u16_u8(vld1_u8((const uint8_t*)src))));
}
PRIMITIVE vec load_spread32(const void* src, int gap) {
    return FROM(u32, vdupq_n_u32(load_word(src, 0)));
}
PRIMITIVE vec gather_blocks(const void* base, const int32_t* offsets, int gap) {
    return load((const char*)base + offsets[0]);
}
PRIMITIVE vec gather64(const void* base, const int32_t* offsets, int gap) {
    const uint8_t* bytes = (const uint8_t*)base;
    return vcombine_u8(vld1_u8(bytes + offsets[0]), vld1_u8(bytes + offsets[1]));
}
PRIMITIVE vec gather32(const void* base, const int32_t* offsets) {
    uint32x4_t words = vdupq_n_u32(load_word(base, offsets[0]));
    words = vsetq_lane_u32(load_word(base, offsets[1]), words, 1);
    words = vsetq_lane_u32(load_word(base, offsets[2]), words, 2);
    return FROM(u32, vsetq_lane_u32(load_word(base, offsets[3]), words, 3));
}
PRIMITIVE void gather32x2(const void* base, const int32_t* offsets, vec* first, vec* second) {
    vec a = gather64(base, offsets, 0), b = gather64(base, offsets + 2, 0);
    *first = BINARY(vuzp1q, u32);
    *second = BINARY(vuzp2q, u32);
}
PRIMITIVE vec load_f32_as_f64(const void* src) {
    return FROM(f64, vcvt_f64_f32(vreinterpret_f32_u8(vld1_u8((const uint8_t*)src))));
}
PRIMITIVE void shuffle_block(void* dst, const void* src, const uint8_t* order) {
    store(dst, vqtbl1q_u8(load(src), load(order)));
}

PRIMITIVE vec splat_i32(int32_t value) { return FROM(s32, vdupq_n_s32(value)); }
PRIMITIVE vec splat_f32(float value) { return FROM(f32, vdupq_n_f32(value)); }
PRIMITIVE vec splat_f64(double value) { return FROM(f64, vdupq_n_f64(value)); }

PRIMITIVE vec bit_and(vec a, vec b) { return vandq_u8(a, b); }
PRIMITIVE vec bit_or(vec a, vec b) { return vorrq_u8(a, b); }
PRIMITIVE vec bit_xor(vec a, vec b) { return veorq_u8(a, b); }
PRIMITIVE vec select_bytes(vec mask, vec yes, vec no) { return vbslq_u8(mask, yes, no); }
PRIMITIVE vec field32(vec v, int place, int size) {
    uint32_t order[4] = FIELD_ORDER(place, size);
    return vqtbl1q_u8(v, load(order));
}

PRIMITIVE vec shuffle_bytes(vec v, vec order) { return vqtbl1q_u8(v, order); }
PRIMITIVE vec lookup_pair(vec a, vec b, vec order) {
    uint8x16x2_t both = {{a, b}};
    return vqtbl2q_u8(both, order);
}
PRIMITIVE vec zip_low(vec a, vec b, int size) {
    return size == 1   ? vzip1q_u8(a, b)
           : size == 2 ? BINARY(vzip1q, u16)
           : size == 4 ? BINARY(vzip1q, u32)
                       : BINARY(vzip1q, u64);
}
PRIMITIVE vec zip_high(vec a, vec b, int size) {
    return size == 1   ? vzip2q_u8(a, b)
           : size == 2 ? BINARY(vzip2q, u16)
           : size == 4 ? BINARY(vzip2q, u32)
                       : BINARY(vzip2q, u64);
}
PRIMITIVE vec narrow_i16_to_i8(vec a, vec b) {
    return FROM(s8, vqmovn_high_s16(vqmovn_s16(AS(s16, a)), AS(s16, b)));
}
PRIMITIVE vec narrow_i16_to_u8(vec a, vec b) {
    return vqmovun_high_s16(vqmovun_s16(AS(s16, a)), AS(s16, b));
}
PRIMITIVE vec narrow_i32_to_i16(vec a, vec b) {
    return FROM(s16, vqmovn_high_s32(vqmovn_s32(AS(s32, a)), AS(s32, b)));
}
PRIMITIVE vec narrow_i32_to_u16(vec a, vec b) {
    return FROM(u16, vqmovun_high_s32(vqmovun_s32(AS(s32, a)), AS(s32, b)));
}
PRIMITIVE vec ready_to_zip(vec v) { return v; }
PRIMITIVE vec narrowed_in_order(vec v) { return v; }

PRIMITIVE vec add_i16(vec a, vec b) { return BINARY(vaddq, u16); }
PRIMITIVE vec average_u16(vec a, vec b) { return BINARY(vrhaddq, u16); }
PRIMITIVE vec average_u8_as_q7(vec a, vec b, int high) {
    uint16x8_t sum = high ? vaddl_high_u8(a, b) : vaddl_u8(vget_low_u8(a), vget_low_u8(b));
    return FROM(u16, vshlq_n_u16(sum, 6));
}
PRIMITIVE vec sub_i16(vec a, vec b) { return BINARY(vsubq, u16); }
PRIMITIVE vec mul_q15(vec a, vec b) { return BINARY(vqrdmulhq, s16); }
PRIMITIVE vec add_saturating_i16(vec a, vec b) { return BINARY(vqaddq, s16); }
PRIMITIVE vec mul_high_u16(vec a, vec b) {
    uint32x4_t low = vmull_u16(vget_low_u16(AS(u16, a)), vget_low_u16(AS(u16, b)));
    uint32x4_t high = vmull_high_u16(AS(u16, a), AS(u16, b));
    return FROM(u16, vuzp2q_u16(vreinterpretq_u16_u32(low), vreinterpretq_u16_u32(high)));
}
PRIMITIVE vec dot_i16(vec a, vec b) {
    int32x4_t low = vmull_s16(vget_low_s16(AS(s16, a)), vget_low_s16(AS(s16, b)));
    return FROM(s32, vpaddq_s32(low, vmull_high_s16(AS(s16, a), AS(s16, b))));
}
PRIMITIVE vec shift_right_i16(vec v, int bits) {
    return FROM(s16, vshlq_s16(AS(s16, v), vdupq_n_s16((int16_t)-bits)));
}
PRIMITIVE vec shift_right_i32(vec v, int bits) {
    return FROM(s32, vshlq_s32(AS(s32, v), vdupq_n_s32(-bits)));
}

PRIMITIVE void accumulate_u8(vec* sums, vec v, int16_t weight) {
    int16x8_t low = vreinterpretq_s16_u16(vmovl_u8(vget_low_u8(v)));
    int16x8_t high = vreinterpretq_s16_u16(vmovl_high_u8(v));
    sums[0] = FROM(s32, vmlal_n_s16(AS(s32, sums[0]), vget_low_s16(low), weight));
    sums[1] = FROM(s32, vmlal_high_n_s16(AS(s32, sums[1]), low, weight));
    sums[2] = FROM(s32, vmlal_n_s16(AS(s32, sums[2]), vget_low_s16(high), weight));
    sums[3] = FROM(s32, vmlal_high_n_s16(AS(s32, sums[3]), high, weight));
}
PRIMITIVE void accumulate_u8_pair(vec* sums, vec a, vec b, const int16_t* weights) {
    accumulate_u8(sums, a, weights[0]);
    accumulate_u8(sums, b, weights[1]);
}

PRIMITIVE vec add_i32(vec a, vec b) { return BINARY(vaddq, u32); }
PRIMITIVE vec add_dot_i16(vec sums, vec a, vec b) { return add_i32(sums, dot_i16(a, b)); }
PRIMITIVE vec sub_i32(vec a, vec b) { return BINARY(vsubq, u32); }
PRIMITIVE vec mul_i32(vec a, vec b) { return BINARY(vmulq, u32); }
PRIMITIVE vec max_i32(vec a, vec b) { return BINARY(vmaxq, s32); }
PRIMITIVE vec min_i32(vec a, vec b) { return BINARY(vminq, s32); }
PRIMITIVE vec where_negative_i32(vec v, vec signs) {
    return bit_and(v, FROM(u32, vcltzq_s32(AS(s32, signs))));
}
PRIMITIVE int any_negative_i32(vec v) { return vminvq_s32(AS(s32, v)) < 0; }
PRIMITIVE unsigned negative_lanes_i32(vec v) {
    const uint32_t bits[4] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(vcltzq_s32(AS(s32, v)), vld1q_u32(bits)));
}

PRIMITIVE vec add_f32(vec a, vec b) { return BINARY(vaddq, f32); }
PRIMITIVE vec sub_f32(vec a, vec b) { return BINARY(vsubq, f32); }
PRIMITIVE vec div_f32(vec a, vec b) { return BINARY(vdivq, f32); }
PRIMITIVE vec sqrt_f32(vec v) { return FROM(f32, vsqrtq_f32(AS(f32, v))); }
PRIMITIVE vec mul_f32(vec a, vec b) { return BINARY(vmulq, f32); }
PRIMITIVE vec mul_add_f32(vec a, vec b, vec c) {
    return FROM(f32, vfmaq_f32(AS(f32, c), AS(f32, a), AS(f32, b)));
}
PRIMITIVE vec add_f64(vec a, vec b) { return BINARY(vaddq, f64); }
PRIMITIVE vec sub_f64(vec a, vec b) { return BINARY(vsubq, f64); }
PRIMITIVE vec div_f64(vec a, vec b) { return BINARY(vdivq, f64); }
PRIMITIVE vec mul_f64(vec a, vec b) { return BINARY(vmulq, f64); }
PRIMITIVE vec add_weighed_f32(vec sums, vec v, vec weights) {
    return vbslq_u8(FROM(u32, vceqzq_f32(AS(f32, weights))), sums, mul_add_f32(v, weights, sums));
}
PRIMITIVE vec where_nonzero_f32(vec v, vec weights) {
    return vbicq_u8(v, FROM(u32, vceqzq_f32(AS(f32, weights))));
}

PRIMITIVE vec where_equal(vec v, vec a, vec b, int size) {
    return bit_and(v, size == 4 ? FROM(u32, vceqq_f32(AS(f32, a), AS(f32, b)))
                                : FROM(u64, vceqq_f64(AS(f64, a), AS(f64, b))));
}
PRIMITIVE vec add_u8(vec a, vec b) { return vaddq_u8(a, b); }
PRIMITIVE vec sub_u8(vec a, vec b) { return vsubq_u8(a, b); }
PRIMITIVE vec min_u8(vec a, vec b) { return vminq_u8(a, b); }
PRIMITIVE vec equal_u8(vec a, vec b) { return vceqq_u8(a, b); }
PRIMITIVE vec min_i8(vec a, vec b) { return BINARY(vminq, s8); }
PRIMITIVE vec min_u16(vec a, vec b) { return BINARY(vminq, u16); }
PRIMITIVE vec min_i16(vec a, vec b) { return BINARY(vminq, s16); }
PRIMITIVE vec max_u8(vec a, vec b) { return vmaxq_u8(a, b); }
PRIMITIVE vec max_i8(vec a, vec b) { return BINARY(vmaxq, s8); }
PRIMITIVE vec max_u16(vec a, vec b) { return BINARY(vmaxq, u16); }
PRIMITIVE vec max_i16(vec a, vec b) { return BINARY(vmaxq, s16); }
PRIMITIVE vec max_f32(vec a, vec b) {
    float32x4_t any_nan = vmaxq_f32(AS(f32, a), AS(f32, b));
    vec larger = vbslq_u8(FROM(u32, vcgtq_f32(AS(f32, a), AS(f32, b))), a, b);
    return vornq_u8(larger, FROM(u32, vceqq_f32(any_nan, any_nan)));
}
PRIMITIVE vec max_f64(vec a, vec b) {
    float64x2_t any_nan = vmaxq_f64(AS(f64, a), AS(f64, b));
    vec larger = vbslq_u8(FROM(u64, vcgtq_f64(AS(f64, a), AS(f64, b))), a, b);
    return vornq_u8(larger, FROM(u64, vceqq_f64(any_nan, any_nan)));
}

PRIMITIVE vec at_least_f32(vec a, vec b) { return BINARY(vmaxnmq, f32); }
PRIMITIVE vec at_most_f32(vec a, vec b) { return BINARY(vminnmq, f32); }
PRIMITIVE vec at_least_f64(vec a, vec b) { return BINARY(vmaxnmq, f64); }
PRIMITIVE vec at_most_f64(vec a, vec b) { return BINARY(vminnmq, f64); }
PRIMITIVE vec less_f32(vec a, vec b) { return FROM(u32, vcltq_f32(AS(f32, a), AS(f32, b))); }
PRIMITIVE vec less_f64(vec a, vec b) { return FROM(u64, vcltq_f64(AS(f64, a), AS(f64, b))); }

PRIMITIVE vec floor_f32(vec v) { return FROM(f32, vrndmq_f32(AS(f32, v))); }
PRIMITIVE vec round_f32(vec v) { return FROM(f32, vrndnq_f32(AS(f32, v))); }
PRIMITIVE vec floor_f64(vec v) { return FROM(f64, vrndmq_f64(AS(f64, v))); }
PRIMITIVE vec round_f64(vec v) { return FROM(f64, vrndnq_f64(AS(f64, v))); }

PRIMITIVE vec i32_to_f32(vec v) { return FROM(f32, vcvtq_f32_s32(AS(s32, v))); }
PRIMITIVE vec truncate_f32_to_i32(vec v) { return FROM(s32, vcvtq_s32_f32(AS(f32, v))); }
PRIMITIVE vec narrow_f64_to_f32(vec a, vec b) {
    return FROM(f32, vcvt_high_f32_f64(vcvt_f32_f64(AS(f64, a)), AS(f64, b)));
}
PRIMITIVE vec narrow_f64_to_i32(vec a, vec b) {
    int32x2_t low = vmovn_s64(vcvtq_s64_f64(AS(f64, a)));
    return FROM(s32, vmovn_high_s64(low, vcvtq_s64_f64(AS(f64, b))));
}
PRIMITIVE vec unzip(vec a, vec b, int size, int odd) {
    if (size == 8) return odd ? zip_high(a, b, 8) : zip_low(a, b, 8);
    return odd ? BINARY(vuzp2q, u32) : BINARY(vuzp1q, u32);
}
