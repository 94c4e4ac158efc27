/* AVX2 with FMA: vectors of two blocks. */

#include <immintrin.h>

#define VEC_BYTES 32
typedef __m256i vec;

#define OP(name) _mm256_##name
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
PRIMITIVE void store_blocks(void* dst, ptrdiff_t stride, vec v) {
    store_block(dst, _mm256_castsi256_si128(v));
    store_block((char*)dst + stride, _mm256_extracti128_si256(v, 1));
}

PRIMITIVE vec load_u16_as_i32(const void* src) { return _mm256_cvtepu16_epi32(load_block(src)); }
PRIMITIVE vec gather64(const void* base, const int32_t* at) { return gather_four64(base, at); }

PRIMITIVE vec bit_xor(vec a, vec b) { return _mm256_xor_si256(a, b); }
