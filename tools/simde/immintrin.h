/* Stands in for the compiler's header in `make test-avx512`: AVX2 is real, AVX-512 is SIMDe's.
 *
 * An intrinsic that SIMDe lacks fails to compile with "target specific option mismatch".
 * Add it below, as its AVX2 namesake on each half if it has one.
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

/* Those with a mask, a lane at a time. A masked-off byte must not be touched. */
#define EACH_LANE(count, statement) for (int i_ = 0; i_ < (count); i_++) statement
#define _mm512_mask_loadu_epi8(rest, mask, src)                                            \
    ({                                                                                     \
        __m512i v_ = rest;                                                                 \
        uint64_t m_ = mask;                                                                \
        EACH_LANE(64, if (m_ >> i_ & 1) ((char*)&v_)[i_] = ((const char*)(src))[i_]);      \
        v_;                                                                                \
    })
#define _mm512_maskz_loadu_epi8(mask, src) _mm512_mask_loadu_epi8(_mm512_set1_epi8(0), mask, src)
#define _mm512_mask_storeu_epi8(dst, mask, v)                                              \
    ({                                                                                     \
        __m512i v_ = v;                                                                    \
        uint64_t m_ = mask;                                                                \
        EACH_LANE(64, if (m_ >> i_ & 1) ((char*)(dst))[i_] = ((char*)&v_)[i_]);            \
    })
#define _mm512_testn_epi8_mask(a, b)                                                       \
    _mm512_cmpeq_epi8_mask(_mm512_and_si512(a, b), _mm512_set1_epi8(0))
#define _mm512_mask3_fmadd_ps(a, b, c, mask) _mm512_mask_mov_ps(c, mask, _mm512_fmadd_ps(a, b, c))

#endif
