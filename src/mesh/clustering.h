/* Simplifies a dense surface in linear time, by vertex clustering (Rossignac and Borrel, 1993). */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Borrows its arrays. Every vertex is used by some triangle. */
struct clustering_desc {
    size_t vertex_count;
    const float (*positions)[3], (*normals)[3]; /* In unit space. */
    float cell_size;
};

/* Merges the vertices that share a cell of a grid, face alike and are joined by edges, into the one
 * nearest their middle. Borders stay as they are, and so do seams, where vertices are split.
 * Rewrites the triangles in place, and returns how many indices are left. */
size_t clustering_simplify(const struct clustering_desc *desc, uint32_t *indices, size_t count);
