/* Measures how far a simplified surface is from its mesh, in shape and in attributes.
 * The simplifier sees only positions, so these errors decide when a level may be drawn. */
#pragma once

#include "mesh/mesh.h"

/* Points scattered evenly over a mesh's triangles. */
struct probes;

struct probes *probes_create(const struct mesh *mesh);
void probes_destroy(struct probes *probes);

/* Half the diagonal of the box that holds the probes, in unit space. */
double probes_radius(const struct probes *probes);

/* Measures triangles on the same mesh's vertices, with an index count in `sizes` for each of its
 * batches. False when they are so long and tangled that it would take too long. */
bool probes_measure(struct probes *probes, const uint32_t *indices, const uint32_t *sizes,
                    struct mesh_errors *errors);
