/* Takes some of a mesh's primitives out, with only the vertices that they use. */
#pragma once

#include "base/buffer.h"
#include "mesh/mesh.h"

/* Numbers some of a mesh's vertices from 0, in order of first use. */
struct subset {
    uint32_t *places;      /* For each of the mesh's vertices, one more than its number, or 0. */
    struct buffer members; /* uint32_t */
};

void subset_init(struct subset *subset, const struct mesh *mesh);
void subset_finish(struct subset *subset);

/* Makes the subset the vertices that `indices` name, and rewrites those to its numbers. */
void subset_renumber(struct subset *subset, uint32_t *indices, size_t count);

/* Copies the subset's items from an array that has one for each of the mesh's vertices. The caller
 * frees the copy. NULL gives NULL. */
void *subset_gather(const struct subset *subset, const void *values, size_t size);

/* Puts the vertices of a mesh that owns its arrays in order of first use. It may have no groups,
 * levels or samples. */
void subset_order_vertices(struct mesh *mesh);

/* These make a mesh that the caller finishes, in the same unit space and with no levels. Only a
 * subset of primitives keeps their parts. A level counts from 1, and has no ranks. */
void subset_of_level(const struct mesh *mesh, size_t level, struct mesh *extract);

/* `wanted` has an item for each primitive. Batches stay closed only if `closed` is set. The result
 * may be empty. */
void subset_of_primitives(const struct mesh *mesh, const bool *wanted, bool closed,
                          struct mesh *extract);

/* This has the mesh's samples as its vertices, and no primitives. */
void subset_of_samples(const struct mesh *mesh, struct mesh *extract);
