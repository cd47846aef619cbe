/* Puts primitives in the order that blending needs. */
#pragma once

#include "mesh/mesh.h"

/* Reorders `count` indices, a primitive at a time, from farthest to nearest along a unit direction,
 * in linear time. Returns how far along it their centres are on average. */
double depth_sort(const struct mesh *mesh, enum mesh_primitive primitive, struct vec toward_eye,
                  uint32_t *indices, size_t count);

/* The same, by a number from -1 to 1 for each primitive. */
void depth_sort_by(const float *view_depths, enum mesh_primitive primitive, uint32_t *indices,
                   size_t count);
