/* The channels of an RGBA8 texel, in arithmetic that compilers vectorise. The
 * sRGB curves are least-squares fits, each within a seventh of one step in 255. */
#pragma once

#include <math.h>
#include <stdint.h>

#include "base/macros.h"

/* Selects two channels, so that both can be worked on in one 32-bit word. */
#define EVEN_BYTES 0x00ff00ffU

/* The linear light of the sRGB value in the lowest byte. */
static inline float texel_decode(uint32_t bytes)
{
    float c = (float)(int32_t)(bytes & 255) * (1.0f / 255);
    float curve =
        0.00115308f + c * (0.02630426f + c * (0.570553f + c * (0.5103755f - 0.1089746f * c)));
    return c < 0.04045f ? c * (1 / 12.92f) : curve;
}

/* The reverse, for light from 0 to 1. */
static inline uint32_t texel_encode(float light)
{
    float x = float_max(light, 0.0031308f), root = sqrtf(x);
    float encoded = float_min(0.833756f * root + 0.29811f * sqrtf(root) - 0.055323f * x - 0.076905f,
                              12.92f * light);
    return (uint32_t)(int32_t)(encoded * 255 + 0.5f);
}
