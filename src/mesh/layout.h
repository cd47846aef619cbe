/* How a flat mesh lies in its blob: this header, then each section, padded. For src/mesh alone. */
#pragma once

#include "mesh/mesh.h"

/* The member of struct mesh, and the member that counts it. */
#define LAYOUT_SECTIONS(X)              \
    X(positions, vertex_count)          \
    X(normals, vertex_count)            \
    X(colors, vertex_count)             \
    X(uvs, vertex_count)                \
    X(indices, index_count)             \
    X(ranks, info->triangles)           \
    X(batches, batch_count)             \
    X(materials, material_count)        \
    X(textures, texture_count)          \
    X(texels, texel_count)              \
    X(hull, hull_count)                 \
    X(levels, level_count)              \
    X(level_indices, level_index_count) \
    X(level_sizes, level_size_count)

enum { LAYOUT_ALIGNMENT = 16 };

/* Changes with the layout, so that a cache from another version is refused. */
#define LAYOUT_MAGIC "facetd1"

struct layout {
    _Alignas(LAYOUT_ALIGNMENT) char magic[8];
    struct mesh_info info;
#define X(member, count) uint64_t member;
    LAYOUT_SECTIONS(X) /* The number of items in each. */
#undef X
};

static inline size_t layout_padded(size_t size)
{
    return (size + LAYOUT_ALIGNMENT - 1) / LAYOUT_ALIGNMENT * LAYOUT_ALIGNMENT;
}
