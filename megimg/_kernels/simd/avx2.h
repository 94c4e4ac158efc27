/* AVX2 with FMA: vectors of two blocks. */

#include <immintrin.h>

#define VEC_BYTES 32
typedef __m256i vec;

#define OP(name) _mm256_##name
#define SPLAT_BLOCK(a, b, c, d) _mm256_setr_epi32(a, b, c, d, a, b, c, d)
#define AS_PS _mm256_castsi256_ps
#define AS_PD _mm256_castsi256_pd
#define FROM_PS _mm256_castps_si256
#define FROM_PD _mm256_castpd_si256
#include "x86.h"

PRIMITIVE vec load(const void* src) { return _mm256_loadu_si256((const vec*)src); }
PRIMITIVE void store(void* dst, vec v) { _mm256_storeu_si256((vec*)dst, v); }

PRIMITIVE vec load_blocks(const void* src, ptrdiff_t stride) {
    vec v = _mm256_castsi128_si256(load_block(src));
    return _mm256_inserti128_si256(v, load_block((const char*)src + stride), 1);
}
PRIMITIVE vec splat_block(const void* src) { return _mm256_broadcastsi128_si256(load_block(src)); }
PRIMITIVE void store_blocks(void* dst, ptrdiff_t stride, vec v) {
    store_block(dst, _mm256_castsi256_si128(v));
    store_block((char*)dst + stride, _mm256_extracti128_si256(v, 1));
}

PRIMITIVE void store_block_starts(void* dst, int size, vec v) {
    v = _mm256_permutevar8x32_epi32(v, size == 4   ? _mm256_setr_epi32(0, 4, 0, 0, 0, 0, 0, 0)
                                       : size == 8 ? _mm256_setr_epi32(0, 1, 4, 5, 0, 0, 0, 0)
                                                   : _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
    if (size == 4) _mm_storel_epi64((__m128i*)dst, _mm256_castsi256_si128(v));
    else store_block(dst, _mm256_castsi256_si128(v));
    if (size == 12) _mm_storel_epi64((__m128i*)((char*)dst + 16), _mm256_extracti128_si256(v, 1));
}
PRIMITIVE vec load_spread32(const void* src, int gap) {
    return _mm256_blend_epi32(broadcast32(src, 0), broadcast32(src, 4 * gap), 0xf0);
}

PRIMITIVE vec load_u8_as_i32(const void* src) {
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i*)src));
}
PRIMITIVE vec load_u8_as_i16(const void* src) { return _mm256_cvtepu8_epi16(load_block(src)); }
PRIMITIVE vec load_u16_as_i32(const void* src) { return _mm256_cvtepu16_epi32(load_block(src)); }
PRIMITIVE vec load_f32_as_f64(const void* src) {
    return FROM_PD(_mm256_cvtps_pd(_mm_loadu_ps((const float*)src)));
}

PRIMITIVE vec gather_blocks(const void* base, const int32_t* at, int gap) {
    return gather_two_blocks(base, at, gap);
}
PRIMITIVE vec gather32(const void* base, const int32_t* at) { return gather_eight32(base, at); }
PRIMITIVE vec gather64(const void* base, const int32_t* at, int gap) {
    return gather_four64(base, at, gap);
}

PRIMITIVE vec bit_and(vec a, vec b) { return _mm256_and_si256(a, b); }
PRIMITIVE vec bit_or(vec a, vec b) { return _mm256_or_si256(a, b); }
PRIMITIVE vec bit_xor(vec a, vec b) { return _mm256_xor_si256(a, b); }
PRIMITIVE vec select_bytes(vec mask, vec yes, vec no) { return _mm256_blendv_epi8(no, yes, mask); }
PRIMITIVE vec lookup_pair(vec a, vec b, vec order) {
    /* A shuffle gives zero where an index has its top bit set. */
    return bit_or(shuffle_bytes(a, add_u8(order, _mm256_set1_epi8(112))),
                  shuffle_bytes(b, sub_u8(order, _mm256_set1_epi8(16))));
}
#define pick32(a, b, i, j, k, l) \
    FROM_PS(_mm256_shuffle_ps(AS_PS(a), AS_PS(b), _MM_SHUFFLE(l, k, j, i)))
PRIMITIVE vec reversed_tables(vec v) { return _mm256_permute4x64_epi64(v, 0x4e); }
PRIMITIVE vec where_negative_i32(vec v, vec signs) {
    return bit_and(v, _mm256_srai_epi32(signs, 31));
}
PRIMITIVE int any_negative_i32(vec v) { return _mm256_movemask_ps(AS_PS(v)) != 0; }
PRIMITIVE unsigned negative_lanes_i32(vec v) { return _mm256_movemask_ps(AS_PS(v)); }
PRIMITIVE vec equal_u8(vec a, vec b) { return _mm256_cmpeq_epi8(a, b); }
PRIMITIVE vec less_f32(vec a, vec b) { return FROM_PS(OP(cmp_ps)(AS_PS(a), AS_PS(b), _CMP_LT_OQ)); }
PRIMITIVE vec less_f64(vec a, vec b) { return FROM_PD(OP(cmp_pd)(AS_PD(a), AS_PD(b), _CMP_LT_OQ)); }
PRIMITIVE vec add_weighed_f32(vec sums, vec v, vec weights) {
    __m256 nonzero = _mm256_cmp_ps(AS_PS(weights), _mm256_setzero_ps(), _CMP_NEQ_UQ);
    return FROM_PS(_mm256_blendv_ps(AS_PS(sums), AS_PS(mul_add_f32(v, weights, sums)), nonzero));
}
PRIMITIVE vec where_nonzero_f32(vec v, vec weights) {
    __m256 nonzero = _mm256_cmp_ps(AS_PS(weights), _mm256_setzero_ps(), _CMP_NEQ_UQ);
    return _mm256_and_si256(v, FROM_PS(nonzero));
}

PRIMITIVE vec where_equal(vec v, vec a, vec b, int size) {
    return bit_and(v, size == 4 ? FROM_PS(_mm256_cmp_ps(AS_PS(a), AS_PS(b), _CMP_EQ_OQ))
                                : FROM_PD(_mm256_cmp_pd(AS_PD(a), AS_PD(b), _CMP_EQ_OQ)));
}
PRIMITIVE vec max_f32(vec a, vec b) {
    vec unordered = FROM_PS(_mm256_cmp_ps(AS_PS(a), AS_PS(b), _CMP_UNORD_Q));
    return bit_or(at_least_f32(a, b), unordered);
}
PRIMITIVE vec max_f64(vec a, vec b) {
    vec unordered = FROM_PD(_mm256_cmp_pd(AS_PD(a), AS_PD(b), _CMP_UNORD_Q));
    return bit_or(at_least_f64(a, b), unordered);
}

PRIMITIVE vec floor_f32(vec v) { return FROM_PS(_mm256_round_ps(AS_PS(v), ROUND_DOWN)); }
PRIMITIVE vec round_f32(vec v) { return FROM_PS(_mm256_round_ps(AS_PS(v), ROUND_TO_EVEN)); }
PRIMITIVE vec floor_f64(vec v) { return FROM_PD(_mm256_round_pd(AS_PD(v), ROUND_DOWN)); }
PRIMITIVE vec round_f64(vec v) { return FROM_PD(_mm256_round_pd(AS_PD(v), ROUND_TO_EVEN)); }

PRIMITIVE vec joined(__m128i low, __m128i high) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(low), high, 1);
}
PRIMITIVE vec narrow_f64_to_f32(vec a, vec b) {
    return joined(_mm_castps_si128(_mm256_cvtpd_ps(AS_PD(a))),
                  _mm_castps_si128(_mm256_cvtpd_ps(AS_PD(b))));
}
PRIMITIVE vec narrow_f64_to_i32(vec a, vec b) {
    return joined(_mm256_cvttpd_epi32(AS_PD(a)), _mm256_cvttpd_epi32(AS_PD(b)));
}
PRIMITIVE vec narrowed_in_order(vec v) { return _mm256_permute4x64_epi64(v, 0xd8); }
PRIMITIVE vec ready_to_zip(vec v) { return narrowed_in_order(v); }
PRIMITIVE vec unzip(vec a, vec b, int size, int odd) {
    vec blocks = size == 8 ? (odd ? zip_high(a, b, 8) : zip_low(a, b, 8))
                 : odd     ? FROM_PS(_mm256_shuffle_ps(AS_PS(a), AS_PS(b), 0xdd))
                           : FROM_PS(_mm256_shuffle_ps(AS_PS(a), AS_PS(b), 0x88));
    return narrowed_in_order(blocks);
}
