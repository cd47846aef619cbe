/* Splits a mesh at a sphere, into what lies inside it and what lies outside.
 *
 * Primitives that the sphere does not cross are copied as they are. A crossing on an edge depends
 * on that edge alone, so the two parts meet with no cracks or T-junctions, even across seams. */
#pragma once

#include "mesh/mesh.h"

struct sphere {
    struct vec centre;
    double radius;
};

/* A mesh in the same unit space, with batches and parts like the original's, and no ranks or
 * levels. It may be empty. A zeroed one needs no finishing. */
struct mesh_side {
    struct mesh mesh;
    const float (*rest_positions)[3];
};

/* The sphere is tested against `rest_positions`, which has one for each vertex. */
void sphere_split(const struct mesh *mesh, const float (*rest_positions)[3], struct sphere sphere,
                  struct mesh_side *inside, struct mesh_side *outside);
void mesh_side_finish(struct mesh_side *side);
