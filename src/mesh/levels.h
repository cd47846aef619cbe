/* Levels of detail: making them, and choosing one. */
#pragma once

#include "mesh/mesh.h"

/* The errors that no frame tolerates, whatever its size. No level has more. */
#define LEVELS_MAX_NORMAL_ERROR 0.17f
#define LEVELS_MAX_COLOR_ERROR 0.07f
#define LEVELS_MAX_OUTLINE_ERROR 0.0014f

/* Gives levels to a mesh that owns its arrays, as far as its triangles can be simplified. */
void levels_add(struct mesh *mesh);

/* The coarsest level whose errors are all within these: 0 for the mesh itself, else one more than
 * its index. */
size_t levels_choose(const struct mesh *mesh, const struct mesh_errors *tolerated);
