/* What AVX2 and AVX-512 do with the same instruction at two widths.
 *
 * The including header defines `vec`, OP(name) for an intrinsic of its width, SPLAT_BLOCK, and
 * the casts AS_PS, AS_PD (from a vec) and FROM_PS, FROM_PD (back to one).
 */

#define ROUND_DOWN (_MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#define ROUND_TO_EVEN (_MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)

/* Left to itself, gcc keeps a running sum twice, as a vec and as its lanes' type, and copies or
 * spills it on every round. Saying that the sum stays in its register is a fifth faster. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(SIMDE_VERSION)
#define IN_PLACE(instruction, intrinsic, sum, a, b)                           \
    __asm__(instruction " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));          \
    return sum
#define ADD_IN_PLACE(instruction, intrinsic)                                  \
    __asm__(instruction " %1, %0, %0" : "+v"(a) : "v"(b));                    \
    return a
#else
#define IN_PLACE(instruction, intrinsic, sum, a, b) return OP(intrinsic)(sum, a, b)
#define ADD_IN_PLACE(instruction, intrinsic) return OP(intrinsic)(a, b)
#endif

PRIMITIVE __m128i load_block(const void* src) { return _mm_loadu_si128((const __m128i*)src); }
PRIMITIVE void store_block(void* dst, __m128i v) { _mm_storeu_si128((__m128i*)dst, v); }

/* Gather instructions are slow on AMD, and on Intel with the Downfall microcode. A load that
 * broadcasts takes no shuffle unit, and neither does a blend. */
PRIMITIVE __m256i broadcast64(const void* base, int32_t offset) {
    return _mm256_broadcastq_epi64(_mm_loadl_epi64((const __m128i*)((const char*)base + offset)));
}
/* From the offsets at[0], at[1], at[gap] and at[gap + 1]. */
PRIMITIVE __m256i gather_four64(const void* base, const int32_t* at, int gap) {
    __m256i low = _mm256_blend_epi32(broadcast64(base, at[0]), broadcast64(base, at[1]), 0x0c);
    at += gap;
    __m256i high = _mm256_blend_epi32(broadcast64(base, at[0]), broadcast64(base, at[1]), 0xc0);
    return _mm256_blend_epi32(low, high, 0xf0);
}
PRIMITIVE __m256i gather_two_blocks(const void* base, const int32_t* at, int gap) {
    __m256i low = _mm256_castsi128_si256(load_block((const char*)base + at[0]));
    return _mm256_inserti128_si256(low, load_block((const char*)base + at[gap]), 1);
}
PRIMITIVE __m256i broadcast32(const void* base, int32_t offset) {
    int32_t word;
    memcpy(&word, (const char*)base + offset, sizeof word);
    return _mm256_set1_epi32(word);
}
PRIMITIVE __m256i gather_two32(const void* base, const int32_t* at) {
    return _mm256_blend_epi32(broadcast32(base, at[0]), broadcast32(base, at[1]), 0xaa);
}
PRIMITIVE __m256i gather_eight32(const void* base, const int32_t* at) {
    __m256i low = _mm256_blend_epi32(gather_two32(base, at), gather_two32(base, at + 2), 0xcc);
    __m256i high = _mm256_blend_epi32(gather_two32(base, at + 4), gather_two32(base, at + 6), 0xcc);
    return _mm256_blend_epi32(low, high, 0xf0);
}

PRIMITIVE vec gather64(const void* base, const int32_t* at, int gap);
PRIMITIVE void gather32x2(const void* base, const int32_t* at, vec* first, vec* second) {
    vec a = gather64(base, at, 4), b = gather64(base, at + 2, 4);
    *first = FROM_PS(OP(shuffle_ps)(AS_PS(a), AS_PS(b), 0x88));
    *second = FROM_PS(OP(shuffle_ps)(AS_PS(a), AS_PS(b), 0xdd));
}

PRIMITIVE void shuffle_block(void* dst, const void* src, const uint8_t* order) {
    store_block(dst, _mm_shuffle_epi8(load_block(src), load_block(order)));
}

PRIMITIVE vec splat_i32(int32_t value) { return OP(set1_epi32)(value); }
PRIMITIVE vec splat_f32(float value) { return FROM_PS(OP(set1_ps)(value)); }
PRIMITIVE vec splat_f64(double value) { return FROM_PD(OP(set1_pd)(value)); }

PRIMITIVE vec shuffle_bytes(vec v, vec order) { return OP(shuffle_epi8)(v, order); }
PRIMITIVE vec field32(vec v, int place, int size) {
    uint32_t order[4] = FIELD_ORDER(place, size);
    return shuffle_bytes(v, SPLAT_BLOCK(order[0], order[1], order[2], order[3]));
}
PRIMITIVE vec zip_low(vec a, vec b, int size) {
    return size == 1   ? OP(unpacklo_epi8)(a, b)
           : size == 2 ? OP(unpacklo_epi16)(a, b)
           : size == 4 ? OP(unpacklo_epi32)(a, b)
                       : OP(unpacklo_epi64)(a, b);
}
PRIMITIVE vec zip_high(vec a, vec b, int size) {
    return size == 1   ? OP(unpackhi_epi8)(a, b)
           : size == 2 ? OP(unpackhi_epi16)(a, b)
           : size == 4 ? OP(unpackhi_epi32)(a, b)
                       : OP(unpackhi_epi64)(a, b);
}
PRIMITIVE vec narrow_i16_to_i8(vec a, vec b) { return OP(packs_epi16)(a, b); }
PRIMITIVE vec narrow_i16_to_u8(vec a, vec b) { return OP(packus_epi16)(a, b); }
PRIMITIVE vec narrow_i32_to_i16(vec a, vec b) { return OP(packs_epi32)(a, b); }
PRIMITIVE vec narrow_i32_to_u16(vec a, vec b) { return OP(packus_epi32)(a, b); }

PRIMITIVE vec add_i16(vec a, vec b) { ADD_IN_PLACE("vpaddw", add_epi16); }
PRIMITIVE vec add_i32(vec a, vec b) { return OP(add_epi32)(a, b); }
PRIMITIVE vec accumulate_i32(vec a, vec b) { ADD_IN_PLACE("vpaddd", add_epi32); }
PRIMITIVE vec sub_i32(vec a, vec b) { return OP(sub_epi32)(a, b); }
PRIMITIVE vec mul_i32(vec a, vec b) { return OP(mullo_epi32)(a, b); }
PRIMITIVE vec max_i32(vec a, vec b) { return OP(max_epi32)(a, b); }
PRIMITIVE vec min_i32(vec a, vec b) { return OP(min_epi32)(a, b); }
PRIMITIVE vec average_u16(vec a, vec b) { return OP(avg_epu16)(a, b); }
PRIMITIVE vec average_u8_as_q7(vec a, vec b, int high) {
    return OP(maddubs_epi16)(high ? zip_high(a, b, 1) : zip_low(a, b, 1), OP(set1_epi8)(64));
}
PRIMITIVE vec sub_i16(vec a, vec b) { return OP(sub_epi16)(a, b); }
PRIMITIVE vec mul_q15(vec a, vec b) { return OP(mulhrs_epi16)(a, b); }
PRIMITIVE vec add_saturating_i16(vec a, vec b) { return OP(adds_epi16)(a, b); }
PRIMITIVE vec mul_high_u16(vec a, vec b) { return OP(mulhi_epu16)(a, b); }
PRIMITIVE vec dot_i16(vec a, vec b) { return OP(madd_epi16)(a, b); }
PRIMITIVE vec add_dot_i16(vec sums, vec a, vec b) {
#if VEC_BYTES == 64
    IN_PLACE("vpdpwssd", dpwssd_epi32, sums, a, b);
#else
    return accumulate_i32(sums, dot_i16(a, b));
#endif
}
PRIMITIVE vec shift_right_i16(vec v, int bits) { return OP(srai_epi16)(v, bits); }
PRIMITIVE vec shift_right_i32(vec v, int bits) { return OP(srai_epi32)(v, bits); }

PRIMITIVE void accumulate_u8_pair(vec* sums, vec a, vec b, const int16_t* weights) {
    int32_t both;
    memcpy(&both, weights, sizeof both);
    vec pair = splat_i32(both), zero = splat_i32(0);
    vec low = zip_low(a, b, 1), high = zip_high(a, b, 1);
    sums[0] = add_dot_i16(sums[0], zip_low(low, zero, 1), pair);
    sums[1] = add_dot_i16(sums[1], zip_high(low, zero, 1), pair);
    sums[2] = add_dot_i16(sums[2], zip_low(high, zero, 1), pair);
    sums[3] = add_dot_i16(sums[3], zip_high(high, zero, 1), pair);
}

PRIMITIVE vec add_f32(vec a, vec b) { return FROM_PS(OP(add_ps)(AS_PS(a), AS_PS(b))); }
PRIMITIVE vec sub_f32(vec a, vec b) { return FROM_PS(OP(sub_ps)(AS_PS(a), AS_PS(b))); }
PRIMITIVE vec div_f32(vec a, vec b) { return FROM_PS(OP(div_ps)(AS_PS(a), AS_PS(b))); }
PRIMITIVE vec sqrt_f32(vec v) { return FROM_PS(OP(sqrt_ps)(AS_PS(v))); }
PRIMITIVE vec mul_f32(vec a, vec b) { return FROM_PS(OP(mul_ps)(AS_PS(a), AS_PS(b))); }
PRIMITIVE vec mul_add_f32(vec a, vec b, vec c) {
    return FROM_PS(OP(fmadd_ps)(AS_PS(a), AS_PS(b), AS_PS(c)));
}
PRIMITIVE vec add_f64(vec a, vec b) { return FROM_PD(OP(add_pd)(AS_PD(a), AS_PD(b))); }
PRIMITIVE vec sub_f64(vec a, vec b) { return FROM_PD(OP(sub_pd)(AS_PD(a), AS_PD(b))); }
PRIMITIVE vec div_f64(vec a, vec b) { return FROM_PD(OP(div_pd)(AS_PD(a), AS_PD(b))); }
PRIMITIVE vec mul_f64(vec a, vec b) { return FROM_PD(OP(mul_pd)(AS_PD(a), AS_PD(b))); }

PRIMITIVE vec add_u8(vec a, vec b) { return OP(add_epi8)(a, b); }
PRIMITIVE vec sub_u8(vec a, vec b) { return OP(sub_epi8)(a, b); }
PRIMITIVE vec min_u8(vec a, vec b) { return OP(min_epu8)(a, b); }
PRIMITIVE vec min_i8(vec a, vec b) { return OP(min_epi8)(a, b); }
PRIMITIVE vec min_u16(vec a, vec b) { return OP(min_epu16)(a, b); }
PRIMITIVE vec min_i16(vec a, vec b) { return OP(min_epi16)(a, b); }
PRIMITIVE vec max_u8(vec a, vec b) { return OP(max_epu8)(a, b); }
PRIMITIVE vec max_i8(vec a, vec b) { return OP(max_epi8)(a, b); }
PRIMITIVE vec max_u16(vec a, vec b) { return OP(max_epu16)(a, b); }
PRIMITIVE vec max_i16(vec a, vec b) { return OP(max_epi16)(a, b); }

PRIMITIVE vec at_least_f32(vec a, vec b) { return FROM_PS(OP(max_ps)(AS_PS(a), AS_PS(b))); }
PRIMITIVE vec at_most_f32(vec a, vec b) { return FROM_PS(OP(min_ps)(AS_PS(a), AS_PS(b))); }
PRIMITIVE vec at_least_f64(vec a, vec b) { return FROM_PD(OP(max_pd)(AS_PD(a), AS_PD(b))); }
PRIMITIVE vec at_most_f64(vec a, vec b) { return FROM_PD(OP(min_pd)(AS_PD(a), AS_PD(b))); }

PRIMITIVE vec i32_to_f32(vec v) { return FROM_PS(OP(cvtepi32_ps)(v)); }
PRIMITIVE vec truncate_f32_to_i32(vec v) { return OP(cvttps_epi32)(AS_PS(v)); }
