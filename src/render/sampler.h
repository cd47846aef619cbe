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

enum sampler_filter {
    SAMPLER_BILINEAR,    /* One tap, in the nearest level. */
    SAMPLER_ANISOTROPIC, /* Two taps along the longer side of the area, in a sharper level. */
    SAMPLER_ALPHA,       /* As SAMPLER_BILINEAR, where only alpha is needed. */
};

/* Writes RGBA8 texels. The map gives the transform, the wrapping and the filter. */
void sampler_read(const struct mipmap *mipmap, const struct mesh_map *map,
                  enum sampler_filter filter, const struct sampler_points *points, size_t count,
                  uint32_t *texels);
