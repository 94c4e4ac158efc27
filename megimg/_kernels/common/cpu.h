/* Which vector instructions this CPU has and its operating system preserves. */

#if defined(__aarch64__) || defined(_M_ARM64)
#define cpu_has_neon() 1
#else
#define cpu_has_neon() 0
#endif

#if defined(_M_X64) && !defined(__clang__)
#include <intrin.h>

static int cpu_has(unsigned ebx, unsigned ecx, unsigned saved_registers) {
    int basic[4], extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    int has_fma = basic[2] >> 12 & 1, has_xgetbv = basic[2] >> 27 & 1;
    return has_fma && has_xgetbv && (_xgetbv(0) & saved_registers) == saved_registers &&
           (extended[1] & ebx) == ebx && (extended[2] & ecx) == ecx;
}
#define cpu_has_avx2() cpu_has(1u << 5, 0, 0x06)
#define cpu_has_avx512() cpu_has(1u << 16 | 1u << 17 | 1u << 30 | 1u << 31, 1u << 1 | 1u << 11, 0xe6)

#elif defined(__x86_64__)
#define cpu_has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define cpu_has_avx512()                                                          \
    (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&  \
     __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") && \
     __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vnni"))

#else
#define cpu_has_avx2() 0
#define cpu_has_avx512() 0
#endif
