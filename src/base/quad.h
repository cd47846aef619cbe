/* Four floats in one vector register. */
#pragma once

#include <stdint.h>
#include <string.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

typedef float quad __attribute__((vector_size(16)));

/* The functions below treat a quad as a point or a direction, whose fourth float is 0. */

static inline quad quad_from_floats(const float v[3])
{
    return (quad){v[0], v[1], v[2]};
}

static inline void quad_to_floats(quad v, float out[3])
{
    memcpy(out, &v, 3 * sizeof *out);
}

static inline float quad_dot(quad a, quad b)
{
    quad products = a * b;
    return products[0] + products[1] + products[2];
}

static inline quad quad_cross(quad a, quad b)
{
    quad turned = a * __builtin_shufflevector(b, b, 1, 2, 0, 3) -
                  b * __builtin_shufflevector(a, a, 1, 2, 0, 3);
    return __builtin_shufflevector(turned, turned, 1, 2, 0, 3);
}

/* The rest work on each of the four lanes. Comparing quads gives a quad_bits, with all of a lane's
 * bits set where the comparison holds. */

typedef int32_t quad_bits __attribute__((vector_size(16)));

static inline quad quad_of(float value)
{
    return (quad){value, value, value, value};
}

static inline quad quad_load(const float values[4])
{
    quad loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

static inline void quad_store(float values[4], quad v)
{
    memcpy(values, &v, sizeof v);
}

static inline float quad_sum(quad v)
{
    v += __builtin_shufflevector(v, v, 2, 3, 0, 1);
    return v[0] + v[1];
}

static inline quad_bits quad_select_bits(quad_bits where, quad_bits yes, quad_bits no)
{
    return (where & yes) | (~where & no);
}

static inline quad quad_select(quad_bits where, quad yes, quad no)
{
    return (quad)quad_select_bits(where, (quad_bits)yes, (quad_bits)no);
}

/* quad_min and quad_max give `b` where either is NaN. quad_mask has a bit for each lane of a
 * comparison. Compilers do not find these three instructions by themselves. */
#ifdef __SSE__
static inline quad quad_min(quad a, quad b)
{
    return _mm_min_ps(a, b);
}

static inline quad quad_max(quad a, quad b)
{
    return _mm_max_ps(a, b);
}

static inline unsigned quad_mask(quad_bits bits)
{
    return (unsigned)_mm_movemask_ps((quad)bits);
}
#else
static inline quad quad_min(quad a, quad b)
{
    return quad_select(a < b, a, b);
}

static inline quad quad_max(quad a, quad b)
{
    return quad_select(a > b, a, b);
}

static inline unsigned quad_mask(quad_bits bits)
{
    bits &= (quad_bits){1, 2, 4, 8};
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}
#endif

static inline float quad_least(quad v)
{
    v = quad_min(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
    return quad_min(v, __builtin_shufflevector(v, v, 1, 0, 3, 2))[0];
}

static inline float quad_greatest(quad v)
{
    v = quad_max(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
    return quad_max(v, __builtin_shufflevector(v, v, 1, 0, 3, 2))[0];
}

/* The reverse of quad_mask. */
static inline quad_bits quad_bits_of(unsigned mask)
{
    return ((int32_t)mask & (quad_bits){1, 2, 4, 8}) != 0;
}

/* The bytes of an RGBA8 pixel, from 0 to 255. */
static inline quad quad_from_pixel(uint32_t pixel)
{
    quad_bits bytes = (int32_t)pixel >> (quad_bits){0, 8, 16, 24} & 255;
    return __builtin_convertvector(bytes, quad);
}

/* Rounds and clamps. */
static inline uint32_t quad_to_pixel(quad v)
{
    typedef uint8_t bytes __attribute__((vector_size(16)));
    typedef uint32_t words __attribute__((vector_size(16)));
    bytes all = (bytes) __builtin_convertvector(
        quad_min(quad_max(v + 0.5f, quad_of(0)), quad_of(255)), quad_bits);
    return ((words)__builtin_shufflevector(all, all, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8, 12, 0, 4, 8,
                                           12))[0];
}

/* The same, after dividing a premultiplied colour by its alpha. */
static inline uint32_t quad_to_straight_pixel(quad v)
{
    float scale = v[3] >= 0.5f ? 255 / v[3] : 0;
    return quad_to_pixel(v * (quad){scale, scale, scale, 1});
}

/* A matrix by its columns. */
struct quad_matrix {
    quad x, y, z, w;
};

static inline quad quad_turn(const struct quad_matrix *matrix, float x, float y, float z)
{
    return matrix->x * x + matrix->y * y + matrix->z * z;
}

static inline quad quad_transform(const struct quad_matrix *matrix, float x, float y, float z)
{
    return quad_turn(matrix, x, y, z) + matrix->w;
}
