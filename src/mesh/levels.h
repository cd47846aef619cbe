/* Levels of detail: making them, choosing one, and taking one out as a mesh of its own. */
#pragma once

#include "base/buffer.h"
#include "mesh/mesh.h"

/* Owns the arrays that a struct mesh points at. A zeroed one is empty. */
struct levels {
    struct buffer list, indices, sizes;
};

/* Simplifies a mesh, unless it is too small to gain or too large to wait for, and points its level
 * members at the result. */
void levels_init(struct levels *levels, struct mesh *mesh);
void levels_finish(struct levels *levels);

/* The coarsest level whose errors are all within these: 0 for the mesh itself, else one more than
 * its index. */
size_t levels_choose(const struct mesh *mesh, const struct mesh_errors *tolerated);

/* A level with only its own vertices. It has what drawing needs: no info, materials or ranks. */
void levels_extract(const struct mesh *mesh, size_t level, struct mesh *extract);
void levels_free_extract(struct mesh *extract);
