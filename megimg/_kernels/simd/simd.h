/* Chooses the header that implements simd/__init__.pxd for this build. */
#ifndef MEGIMG_SIMD_H
#define MEGIMG_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef _MSC_VER
#define PRIMITIVE static __forceinline
#define prefetch(address) ((void)(address))
#define prefetch_far prefetch
#include <intrin.h>
PRIMITIVE int lowest_bit(unsigned bits) {
    unsigned long number;
    _BitScanForward(&number, bits);
    return (int)number;
}
#else
#define PRIMITIVE static inline __attribute__((always_inline))
#define prefetch(address) __builtin_prefetch(address)
#define prefetch_far(address) __builtin_prefetch(address, 0, 2)
#define lowest_bit(bits) __builtin_ctz(bits)
#endif

#define BLOCK_BYTES 16
#define VEC_BLOCKS (VEC_BYTES / BLOCK_BYTES)
#define VEC_TABLES (VEC_BYTES / TABLE_BYTES)

/* field32 as a byte shuffle: the four 32-bit parts of its order. */
#define FIELD_LANE(byte, size) ((size) == 1 ? 0xffffff00u + (byte) : 0xffff0100u + 0x101 * (byte))
#define FIELD_ORDER(place, size)                                              \
    {FIELD_LANE(place, size), FIELD_LANE(place + 4, size), FIELD_LANE(place + 8, size), \
     FIELD_LANE(place + 12, size)}

#if defined(MEGIMG_AVX512)
#include "avx512.h"
#elif defined(MEGIMG_AVX2)
#include "avx2.h"
#elif defined(MEGIMG_NEON)
#include "neon.h"
#else
#include "portable.h"
#endif

PRIMITIVE const int32_t* afresh(const int32_t* offsets) {
#if VEC_BYTES == 64 && defined(__GNUC__)
    __asm__ volatile("" : "+r"(offsets));
#endif
    return offsets;
}

PRIMITIVE vec load_once(const void* src) {
    vec v = load(src);
#if VEC_BYTES > 16 && defined(__GNUC__) && !defined(__clang__) && !defined(SIMDE_VERSION)
    __asm__("" : "+v"(v));
#endif
    return v;
}

#if VEC_BYTES > 16 && !defined(SIMDE_VERSION) && !defined(MEGIMG_SANITIZED)
PRIMITIVE void stream(void* dst, vec v) { OP(stream_ps)((float*)dst, AS_PS(v)); }
#define finish_streaming _mm_sfence
#else
#define stream store
#define finish_streaming() ((void)0)
#endif

#if VEC_BYTES != 32
PRIMITIVE vec reversed_tables(vec v) { return v; }
PRIMITIVE vec pick32(vec a, vec b, int i, int j, int k, int l) {
    int32_t from[2][VEC_BYTES / 4], picked[VEC_BYTES / 4];
    int lanes[4] = {i, j, k, l};
    store(from[0], a);
    store(from[1], b);
    for (int n = 0; n < VEC_BYTES / 4; n++) picked[n] = from[n % 4 / 2][n - n % 4 + lanes[n % 4]];
    return load(picked);
}
#endif

/* What the other sets make up from their primitives, for want of AVX-512's instructions.
   Those that only routes for whole-vector tables use are here so that the routes compile. */
#ifndef MEGIMG_AVX512
#define TABLE_BYTES BLOCK_BYTES
#define load_tables load_blocks
#define store_tables store_blocks
#define lookup shuffle_bytes
#define lookup_or_zero shuffle_bytes

PRIMITIVE vec lookup_pair_or_zero(vec a, vec b, vec order) {
    vec zero = splat_i32(0);
    return select_bytes(equal_u8(order, splat_i32(-1)), zero, lookup_pair(a, b, order));
}

PRIMITIVE vec lookup_quad(const vec* four, vec order) {
    vec place = bit_and(order, splat_i32(0x1f1f1f1f));
    vec half = bit_and(shift_right_i16(order, 5), splat_i32(0x01010101));
    return select_bytes(shuffle_bytes(splat_i32(0xff00), half), lookup_pair(four[2], four[3], place),
                        lookup_pair(four[0], four[1], place));
}
PRIMITIVE vec load_halves(const void* low, const void* high) {
    char bytes[VEC_BYTES];
    memcpy(bytes, low, VEC_BYTES / 2);
    memcpy(bytes + VEC_BYTES / 2, high, VEC_BYTES / 2);
    return load(bytes);
}
PRIMITIVE vec load_first(const void* src, ptrdiff_t count) {
    char bytes[VEC_BYTES] = {0};
    memcpy(bytes, src, count);
    return load(bytes);
}
typedef struct {
    ptrdiff_t first, end;
} Span;
PRIMITIVE Span span_of(ptrdiff_t first, ptrdiff_t end) {
    Span span = {first < 0 ? 0 : first, end < VEC_BYTES ? end : VEC_BYTES};
    return span;
}
PRIMITIVE vec load_span(const void* src, Span span, vec rest) {
    for (ptrdiff_t i = span.first; i < span.end; i++) ((char*)&rest)[i] = ((const char*)src)[i];
    return rest;
}
PRIMITIVE void store_first(void* dst, ptrdiff_t count, vec v) { memcpy(dst, &v, count); }
#endif

#endif
