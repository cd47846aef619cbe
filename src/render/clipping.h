/* Clips primitives to the near plane and to a guard band far outside any image, within which floats
 * still place an edge to a small part of a pixel. Positions are as struct projection gives them. */
#pragma once

#include "base/quad.h"

#define GUARD_BAND_PIXELS 16384.0f

enum { CLIP_PLANES = 5, MAX_CLIPPED_CORNERS = 3 + CLIP_PLANES };

/* A bit for each plane that a position is outside of. NaN is outside of all that it reaches. */
static inline unsigned clipping_outcode(quad position)
{
    quad sides = __builtin_shufflevector(position, -position, 0, 4, 1, 5);
    unsigned inside = quad_mask(sides < GUARD_BAND_PIXELS * position[3]);
    return (inside ^ 15) | (unsigned)!(position[2] <= position[3]) << 4;
}

/* Clips a line or a triangle in place, and divides by w. Returns how many corners are left. */
int clipping_apply(quad corners[MAX_CLIPPED_CORNERS], int count);
