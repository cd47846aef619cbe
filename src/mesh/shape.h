/* Works out a struct mesh_shape: what the default view of a model needs to know of it. */
#pragma once

#include "mesh/material.h"
#include "mesh/mesh.h"
#include "mesh/set.h"

/* Triangles and lines within this many core radii are never strays. */
#define SHAPE_PART_REACH 16.0

/* The radius that a typical core would have as a model of its own, in core radii. */
#define SHAPE_CORE_SIZE 1.5

/* Sets the core, if a few stray primitives lie so far from the rest that they would shrink it in a
 * picture. An ordinary mesh costs only a small sample. */
void shape_find_core(struct mesh_shape *shape, const struct mesh *mesh);

/* Moves the positions in the core to the front, and returns how many there are. */
size_t shape_keep_core(const struct mesh_shape *shape, float (*positions)[3], size_t count);

void shape_find_facing(struct mesh_shape *shape, const struct mesh *mesh,
                       const struct mesh_material *materials);

/* Sets the axes and proportions from the points of hull.h. */
void shape_find_axes(struct mesh_shape *shape, const struct set *hull);
