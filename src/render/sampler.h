/* Filters a texture at many points together, several times faster than llvmpipe's sampler. */
#pragma once

#include "mesh/material.h"
#include "render/mipmap.h"

enum { SAMPLER_POINTS = 64 };

/* Texture coordinates, and how they change across the area that each point stands for. */
struct sampler_points {
    float u[SAMPLER_POINTS], v[SAMPLER_POINTS];
    float u_by_x[SAMPLER_POINTS], v_by_x[SAMPLER_POINTS];
    float u_by_y[SAMPLER_POINTS], v_by_y[SAMPLER_POINTS];
};

enum sampler_quality {
    SAMPLER_BILINEAR,     /* One tap, in the nearest level. */
    SAMPLER_SUPERSAMPLED, /* Four taps, in the level of twice the size. */
    SAMPLER_ALPHA,        /* As SAMPLER_BILINEAR, with only alpha filled in. */
};

/* Writes RGBA8 texels. The map gives the transform, the wrapping and the filter. */
void sampler_read(const struct mipmap *mipmap, const struct mesh_map *map,
                  enum sampler_quality quality, const struct sampler_points *points, size_t count,
                  uint32_t *texels);
