/* Measures how far a simplified surface is from its mesh, in shape and in attributes.
 * The simplifier sees only positions, so these errors decide when a level may be drawn. */
#pragma once

#include "mesh/mesh.h"

/* Points scattered evenly over a mesh's triangles. */
struct probes;

struct probes *probes_create(const struct mesh *mesh);
void probes_destroy(struct probes *probes);

/* Fills in the level's errors, for `count` indices into the same mesh's vertices. False when the
 * triangles are so long and tangled that it would take too long. */
bool probes_measure(struct probes *probes, const uint32_t *indices, size_t count,
                    struct mesh_level *level);
