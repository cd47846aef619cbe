/* Measures all chunks of a posed asset together. `part` is what to take; see CHOOSE_PLATE. */
#pragma once

#include "asset/pose.h"
#include "mesh/set.h"

/* Every count and measure. */
struct mesh_info measure_all(const struct pose *pose, uint32_t part);

/* The bounding box alone, with its centre and radius, in less time. */
struct mesh_info measure_bounds(const struct pose *pose, uint32_t part);

/* Adds to the count of each part's triangles. */
void measure_parts(const struct pose *pose, uint32_t *triangles);

/* hull_extend, in the unit space of `space`. Under a clip a large mesh adds only its samples, and
 * without one only the core counts. */
void measure_hull(const struct pose *pose, uint32_t part, const struct mesh_info *space,
                  struct set *hull);

/* Sets the shape in `info`, which measure_all gave, and measures the hull. `flattened` is the first
 * chunk in that unit space. Strays and facing are found only when no other chunk adds to it. */
void measure_shape(const struct pose *pose, uint32_t part, const struct mesh *flattened,
                   struct mesh_info *info, struct set *hull);

/* Gives samples to a mesh that owns its arrays, if it is large. */
void measure_add_samples(const struct asset *asset, struct mesh *mesh);
