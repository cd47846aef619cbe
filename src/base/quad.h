/* Four floats in one vector register. */
#pragma once

#include <string.h>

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
