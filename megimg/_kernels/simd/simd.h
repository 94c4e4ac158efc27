/* Chooses the header that implements simd/__init__.pxd for this build. */
#ifndef MEGIMG_SIMD_H
#define MEGIMG_SIMD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef _MSC_VER
#define PRIMITIVE static __forceinline
#define prefetch(address) ((void)(address))
#else
#define PRIMITIVE static inline __attribute__((always_inline))
#define prefetch(address) __builtin_prefetch(address)
#endif

#define BLOCK_BYTES 16
#define VEC_BLOCKS (VEC_BYTES / BLOCK_BYTES)

#if defined(MEGIMG_AVX512)
#include "avx512.h"
#elif defined(MEGIMG_AVX2)
#include "avx2.h"
#elif defined(MEGIMG_NEON)
#include "neon.h"
#else
#include "portable.h"
#endif

#endif
