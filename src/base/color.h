/* Colours, and the sRGB transfer function on values from 0 to 1. */
#pragma once

#include <math.h>

/* Linear, with straight alpha. */
struct color {
    double r, g, b, a;
};

static inline double color_to_linear(double encoded)
{
    return encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
}

static inline double color_to_srgb(double linear)
{
    return linear <= 0.0031308 ? linear * 12.92 : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}
