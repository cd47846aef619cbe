/* A mesh's attributes between its vertices. */
#pragma once

#include "mesh/mesh.h"

/* Zero for what the mesh lacks. The colour runs to 65535, and the normal is not normalised. */
struct attributes {
    struct vec normal;
    float color[4], uv[4];
};

/* At weights on the triangle of these three indices. */
struct attributes interpolate_attributes(const struct mesh *mesh, const uint32_t *indices,
                                         struct vec weights);

/* The weights of where a position falls on a triangle's plane, which may be outside it. */
struct vec barycentric_weights(const struct vec corners[3], struct vec position);

/* Weights inside the triangle, near these. */
struct vec barycentric_clamp(struct vec weights);
