/* AVX-512 F, BW, DQ, VL, VBMI and VNNI: vectors of four blocks. */

#include <immintrin.h>

#define VEC_BYTES 64
#define TABLE_BYTES 64
typedef __m512i vec;

#define OP(name) _mm512_##name
#define SPLAT_BLOCK(a, b, c, d) _mm512_set4_epi32(d, c, b, a)
#define AS_PS _mm512_castsi512_ps
#define AS_PD _mm512_castsi512_pd
#define FROM_PS _mm512_castps_si512
#define FROM_PD _mm512_castpd_si512
#include "x86.h"

PRIMITIVE vec load(const void* src) { return _mm512_loadu_si512(src); }
PRIMITIVE void store(void* dst, vec v) { _mm512_storeu_si512(dst, v); }

PRIMITIVE vec load_blocks(const void* src, ptrdiff_t stride) {
    const char* at = (const char*)src;
    vec v = _mm512_castsi128_si512(load_block(at));
    v = _mm512_inserti32x4(v, load_block(at + stride), 1);
    v = _mm512_inserti32x4(v, load_block(at + 2 * stride), 2);
    return _mm512_inserti32x4(v, load_block(at + 3 * stride), 3);
}
PRIMITIVE vec splat_block(const void* src) { return _mm512_broadcast_i32x4(load_block(src)); }
PRIMITIVE void store_blocks(void* dst, ptrdiff_t stride, vec v) {
    char* at = (char*)dst;
    store_block(at, _mm512_castsi512_si128(v));
    store_block(at + stride, _mm512_extracti32x4_epi32(v, 1));
    store_block(at + 2 * stride, _mm512_extracti32x4_epi32(v, 2));
    store_block(at + 3 * stride, _mm512_extracti32x4_epi32(v, 3));
}

/* Where word i of the result lies, if each block gives `words` of them. */
#define START(i, words) ((i) / (words) * 4 + (i) % (words))
PRIMITIVE void store_block_starts(void* dst, int size, vec v) {
    int n = size / 4;
    v = _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, START(1, n), START(2, n), START(3, n), START(4, n), START(5, n),
                          START(6, n), START(7, n), 10, 12, 13, 14, 0, 0, 0, 0), v);
    if (size == 4) store_block(dst, _mm512_castsi512_si128(v));
    else _mm256_storeu_si256((__m256i*)dst, _mm512_castsi512_si256(v));
    if (size == 12) store_block((char*)dst + 32, _mm512_extracti32x4_epi32(v, 2));
}
PRIMITIVE vec load_spread32(const void* src, int gap) {
    int b = gap, c = 2 * gap, d = 3 * gap;
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 0, 0, 0, b, b, b, b, c, c, c, c, d, d, d, d),
        _mm512_castsi256_si512(_mm256_loadu_si256((const __m256i*)src)));
}

PRIMITIVE vec load_once(const void* src);
PRIMITIVE vec load_tables(const void* src, ptrdiff_t stride) { return load_once(src); }
PRIMITIVE void store_tables(void* dst, ptrdiff_t stride, vec v) { store(dst, v); }

PRIMITIVE __mmask64 first_bytes(ptrdiff_t count) { return count < 64 ? (1ull << count) - 1 : ~0ull; }
PRIMITIVE vec load_first(const void* src, ptrdiff_t count) {
    return _mm512_maskz_loadu_epi8(first_bytes(count), src);
}
typedef __mmask64 Span;
PRIMITIVE Span span_of(ptrdiff_t first, ptrdiff_t end) {
    return first_bytes(end < 0 ? 0 : end) & ~first_bytes(first < 0 ? 0 : first);
}
PRIMITIVE vec load_span(const void* src, Span span, vec rest) {
    return _mm512_mask_loadu_epi8(rest, span, src);
}
PRIMITIVE void store_first(void* dst, ptrdiff_t count, vec v) {
    _mm512_mask_storeu_epi8(dst, first_bytes(count), v);
}

PRIMITIVE vec lookup(vec v, vec order) { return _mm512_permutexvar_epi8(order, v); }
PRIMITIVE vec lookup_pair(vec a, vec b, vec order) { return _mm512_permutex2var_epi8(a, order, b); }
PRIMITIVE vec lookup_quad(const vec* four, vec order) {
    return _mm512_mask_mov_epi8(lookup_pair(four[0], four[1], order), _mm512_movepi8_mask(order),
                                lookup_pair(four[2], four[3], order));
}
PRIMITIVE __mmask64 wanted_bytes(vec order) {
    return _mm512_testn_epi8_mask(order, _mm512_set1_epi8(-128));
}
PRIMITIVE vec lookup_or_zero(vec v, vec order) {
    return _mm512_maskz_permutexvar_epi8(wanted_bytes(order), order, v);
}
PRIMITIVE vec lookup_pair_or_zero(vec a, vec b, vec order) {
    return _mm512_maskz_permutex2var_epi8(wanted_bytes(order), a, order, b);
}

PRIMITIVE vec load_u8_as_i32(const void* src) { return _mm512_cvtepu8_epi32(load_block(src)); }
PRIMITIVE vec load_u8_as_i16(const void* src) {
    return _mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i*)src));
}
PRIMITIVE vec load_u16_as_i32(const void* src) {
    return _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i*)src));
}
PRIMITIVE vec load_f32_as_f64(const void* src) {
    return FROM_PD(_mm512_cvtps_pd(_mm256_loadu_ps((const float*)src)));
}

PRIMITIVE vec joined(__m256i low, __m256i high) {
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}
PRIMITIVE vec load_halves(const void* low, const void* high) {
    return joined(_mm256_loadu_si256((const __m256i*)low), _mm256_loadu_si256((const __m256i*)high));
}
PRIMITIVE vec gather_blocks(const void* base, const int32_t* at, int gap) {
    return joined(gather_two_blocks(base, at, gap), gather_two_blocks(base, at + 2 * gap, gap));
}
PRIMITIVE vec gather32(const void* base, const int32_t* at) {
    return joined(gather_eight32(base, at), gather_eight32(base, at + 8));
}
PRIMITIVE vec gather64(const void* base, const int32_t* at, int gap) {
    return joined(gather_four64(base, at, gap), gather_four64(base, at + 2 * gap, gap));
}

PRIMITIVE vec bit_and(vec a, vec b) { return _mm512_and_si512(a, b); }
PRIMITIVE vec bit_or(vec a, vec b) { return _mm512_or_si512(a, b); }
PRIMITIVE vec bit_xor(vec a, vec b) { return _mm512_xor_si512(a, b); }
PRIMITIVE vec select_bytes(vec mask, vec yes, vec no) {
    return _mm512_ternarylogic_epi32(mask, yes, no, 0xca);
}
PRIMITIVE vec where_negative_i32(vec v, vec signs) {
    return bit_and(v, _mm512_srai_epi32(signs, 31));
}
PRIMITIVE int any_negative_i32(vec v) { return _mm512_movepi32_mask(v) != 0; }
PRIMITIVE unsigned negative_lanes_i32(vec v) { return _mm512_movepi32_mask(v); }
PRIMITIVE vec equal_u8(vec a, vec b) { return _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b)); }
PRIMITIVE vec less_f32(vec a, vec b) {
    return _mm512_movm_epi32(_mm512_cmp_ps_mask(AS_PS(a), AS_PS(b), _CMP_LT_OQ));
}
PRIMITIVE vec less_f64(vec a, vec b) {
    return _mm512_movm_epi64(_mm512_cmp_pd_mask(AS_PD(a), AS_PD(b), _CMP_LT_OQ));
}
PRIMITIVE vec add_weighed_f32(vec sums, vec v, vec weights) {
    __mmask16 nonzero = _mm512_cmp_ps_mask(AS_PS(weights), _mm512_setzero_ps(), _CMP_NEQ_UQ);
    return FROM_PS(_mm512_mask3_fmadd_ps(AS_PS(v), AS_PS(weights), AS_PS(sums), nonzero));
}
PRIMITIVE vec where_nonzero_f32(vec v, vec weights) {
    __mmask16 nonzero = _mm512_cmp_ps_mask(AS_PS(weights), _mm512_setzero_ps(), _CMP_NEQ_UQ);
    return _mm512_maskz_mov_epi32(nonzero, v);
}

PRIMITIVE vec where_equal(vec v, vec a, vec b, int size) {
    return size == 4 ? _mm512_maskz_mov_epi32(_mm512_cmp_ps_mask(AS_PS(a), AS_PS(b), _CMP_EQ_OQ), v)
                     : _mm512_maskz_mov_epi64(_mm512_cmp_pd_mask(AS_PD(a), AS_PD(b), _CMP_EQ_OQ), v);
}
PRIMITIVE vec max_f32(vec a, vec b) {
    __mmask16 ordered = _mm512_cmp_ps_mask(AS_PS(a), AS_PS(b), _CMP_ORD_Q);
    return FROM_PS(_mm512_mask_max_ps(AS_PS(splat_i32(-1)), ordered, AS_PS(a), AS_PS(b)));
}
PRIMITIVE vec max_f64(vec a, vec b) {
    __mmask8 ordered = _mm512_cmp_pd_mask(AS_PD(a), AS_PD(b), _CMP_ORD_Q);
    return FROM_PD(_mm512_mask_max_pd(AS_PD(splat_i32(-1)), ordered, AS_PD(a), AS_PD(b)));
}

PRIMITIVE vec floor_f32(vec v) { return FROM_PS(_mm512_roundscale_ps(AS_PS(v), ROUND_DOWN)); }
PRIMITIVE vec round_f32(vec v) { return FROM_PS(_mm512_roundscale_ps(AS_PS(v), ROUND_TO_EVEN)); }
PRIMITIVE vec floor_f64(vec v) { return FROM_PD(_mm512_roundscale_pd(AS_PD(v), ROUND_DOWN)); }
PRIMITIVE vec round_f64(vec v) { return FROM_PD(_mm512_roundscale_pd(AS_PD(v), ROUND_TO_EVEN)); }

PRIMITIVE vec narrow_f64_to_f32(vec a, vec b) {
    return joined(_mm256_castps_si256(_mm512_cvtpd_ps(AS_PD(a))),
                  _mm256_castps_si256(_mm512_cvtpd_ps(AS_PD(b))));
}
PRIMITIVE vec narrow_f64_to_i32(vec a, vec b) {
    return joined(_mm512_cvttpd_epi32(AS_PD(a)), _mm512_cvttpd_epi32(AS_PD(b)));
}
PRIMITIVE vec narrowed_in_order(vec v) {
    return _mm512_permutexvar_epi64(_mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0), v);
}
PRIMITIVE vec ready_to_zip(vec v) {
    return _mm512_permutexvar_epi64(_mm512_set_epi64(7, 3, 6, 2, 5, 1, 4, 0), v);
}
PRIMITIVE vec unzip(vec a, vec b, int size, int odd) {
    vec evens64 = _mm512_set_epi64(14, 12, 10, 8, 6, 4, 2, 0);
    vec evens32 = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
    return size == 8 ? _mm512_permutex2var_epi64(a, bit_or(evens64, _mm512_set1_epi64(odd)), b)
                     : _mm512_permutex2var_epi32(a, bit_or(evens32, splat_i32(odd)), b);
}
