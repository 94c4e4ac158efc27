/* AVX-512 F, BW, DQ and VL: vectors of four blocks. */

#include <immintrin.h>

#define VEC_BYTES 64
typedef __m512i vec;

#define OP(name) _mm512_##name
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
PRIMITIVE void store_blocks(void* dst, ptrdiff_t stride, vec v) {
    char* at = (char*)dst;
    store_block(at, _mm512_castsi512_si128(v));
    store_block(at + stride, _mm512_extracti32x4_epi32(v, 1));
    store_block(at + 2 * stride, _mm512_extracti32x4_epi32(v, 2));
    store_block(at + 3 * stride, _mm512_extracti32x4_epi32(v, 3));
}

PRIMITIVE vec load_u16_as_i32(const void* src) {
    return _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i*)src));
}
PRIMITIVE vec gather64(const void* base, const int32_t* at) {
    vec v = _mm512_castsi256_si512(gather_four64(base, at));
    return _mm512_inserti64x4(v, gather_four64(base, at + 4), 1);
}

PRIMITIVE vec bit_xor(vec a, vec b) { return _mm512_xor_si512(a, b); }
