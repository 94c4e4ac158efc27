/* Stands in for the compiler's header in `make test-avx512`: AVX2 is real, AVX-512 is SIMDe's.
 *
 * An intrinsic that SIMDe lacks fails to compile with "target specific option mismatch".
 * Add it below, as its AVX2 namesake on each half.
 */
#ifndef MEGIMG_EMULATED_IMMINTRIN_H
#define MEGIMG_EMULATED_IMMINTRIN_H

#include_next <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* The `to` whose halves are op(half of v, ...), where v is a `from` made of two `part`. */
#define BY_HALVES(to, op, from, part, v, ...)                                              \
    ({                                                                                     \
        union { from whole; part half[2]; } in_ = {v};                                     \
        union { __typeof__(op(in_.half[0], ##__VA_ARGS__)) half[2]; to whole; } out_ = {   \
            {op(in_.half[0], ##__VA_ARGS__), op(in_.half[1], ##__VA_ARGS__)}};             \
        out_.whole;                                                                        \
    })
#define ON_HALVES(op, v, ...) BY_HALVES(__m512i, op, __m512i, __m256i, v, ##__VA_ARGS__)
#define ON_NARROW_HALVES(op, v) BY_HALVES(__m512i, op, __m256i, __m128i, v)

#undef _mm512_madd_epi16 /* SIMDe 0.7.4 gives it four arguments */
#define _mm512_madd_epi16 simde_mm512_madd_epi16

#define _mm512_cvtepu8_epi16(v) ON_NARROW_HALVES(_mm256_cvtepu8_epi16, v)
#define _mm512_cvtepu8_epi32(v) _mm512_cvtepu16_epi32(_mm256_cvtepu8_epi16(v))
#define _mm512_cvtepu16_epi32(v) ON_NARROW_HALVES(_mm256_cvtepu16_epi32, v)
#define _mm512_cvtepi32_ps(v) BY_HALVES(__m512, _mm256_cvtepi32_ps, __m512i, __m256i, v)
#define _mm512_cvtps_pd(v) BY_HALVES(__m512d, _mm256_cvtps_pd, __m256, __m128, v)
#define _mm512_cvtpd_ps(v) BY_HALVES(__m256, _mm256_cvtpd_ps, __m512d, __m256d, v)
#define _mm512_cvttpd_epi32(v) BY_HALVES(__m256i, _mm256_cvttpd_epi32, __m512d, __m256d, v)
#define _mm512_cvtps_epi32(v) BY_HALVES(__m512i, _mm256_cvtps_epi32, __m512, __m256, v)
#define _mm512_cvttps_epi32(v) BY_HALVES(__m512i, _mm256_cvttps_epi32, __m512, __m256, v)
#define _mm512_srai_epi32(v, count) ON_HALVES(_mm256_srai_epi32, v, count)

#define ON_BOTH_HALVES(op, a, b)                                                           \
    _mm512_inserti64x4(_mm512_castsi256_si512(op(HALF(a, 0), HALF(b, 0))),                 \
                       op(HALF(a, 1), HALF(b, 1)), 1)
#define HALF(v, index) _mm512_extracti64x4_epi64(v, index)
#define _mm512_mulhi_epu16(a, b) ON_BOTH_HALVES(_mm256_mulhi_epu16, a, b)

#define GATHER_I32(index, base, scale) _mm256_i32gather_epi32((const int*)(base), index, scale)
#define _mm512_i32gather_epi32(index, base, scale) ON_HALVES(GATHER_I32, index, base, scale)

#endif
