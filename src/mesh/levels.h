/* Levels of detail: making them, and choosing one. */
#pragma once

#include "mesh/mesh.h"

/* Gives levels to a mesh that owns its arrays, unless it is too small to gain or too large to wait
 * for. */
void levels_add(struct mesh *mesh);

/* The coarsest level whose errors are all within these: 0 for the mesh itself, else one more than
 * its index. */
size_t levels_choose(const struct mesh *mesh, const struct mesh_errors *tolerated);
