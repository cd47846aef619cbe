/* Reading and writing the channels of an RGBA8 texel, in arithmetic that compilers vectorise. The
 * sRGB curves are least-squares fits, each within a seventh of one step in 255. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Without a branch, which would keep a loop from being vectorised. */
static inline float least(float a, float b)
{
    return a < b ? a : b;
}

static inline float greatest(float a, float b)
{
    return a > b ? a : b;
}

/* From 0 to 1, and linear. */
static inline float texel_read(uint32_t texel, int channel, bool is_srgb)
{
    float c = (float)(int32_t)(texel >> 8 * channel & 255) * (1.0f / 255);
    if (!is_srgb || channel == 3)
        return c;
    float curve =
        0.00115308f + c * (0.02630426f + c * (0.570553f + c * (0.5103755f - 0.1089746f * c)));
    return c < 0.04045f ? c * (1 / 12.92f) : curve;
}

/* The channel's bits, in their place. */
static inline uint32_t texel_write(float value, int channel, bool is_srgb)
{
    if (is_srgb && channel < 3) {
        float x = greatest(value, 0.0031308f), root = sqrtf(x);
        value = least(0.833756f * root + 0.29811f * sqrtf(root) - 0.055323f * x - 0.076905f,
                      12.92f * value);
    }
    return (uint32_t)(int32_t)(value * 255 + 0.5f) << 8 * channel;
}
