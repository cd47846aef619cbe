/* MIN, MAX and CLAMP evaluate their arguments more than once. */
#pragma once

#include <stdint.h>
#include <sys/param.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define MIB (1024ULL * 1024)

/* Compiles a hot function for AVX2 and AVX-512 as well, and picks one when the program starts. The
 * sanitizers' checks keep loops from being vectorised, so their builds have only the plain one. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define VECTORISED
#endif

/* For what such a function calls, and for a function that is specialised by constant arguments. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Unlike fminf and fmaxf, these are one instruction, and loops with them are vectorised. They give
 * `b` if either is NaN. */

static inline float float_min(float a, float b)
{
    return a < b ? a : b;
}

static inline float float_max(float a, float b)
{
    return a > b ? a : b;
}

union float_word {
    float value;
    int32_t bits;
};

static inline int32_t float_bits(float value)
{
    return (union float_word){.value = value}.bits;
}

static inline float float_from_bits(int32_t bits)
{
    return (union float_word){.bits = bits}.value;
}
