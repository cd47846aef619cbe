#include "mesh/pieces.h"

#include <string.h>

#include "base/memory.h"

/* One element of `values` for each of the mesh's first `count` indices. */
static void *spread(const struct mesh *mesh, size_t count, const void *values, size_t size)
{
    if (!values)
        return NULL;
    char *corners = memory_alloc(count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(corners + i * size, (const char *)values + mesh->indices[i] * size, size);
    return corners;
}

void pieces_init(struct pieces *pieces, const struct mesh *mesh)
{
    *pieces = (struct pieces){.batches = memory_alloc(mesh->batch_count, sizeof *mesh->batches)};
    for (size_t i = 0; i < mesh->batch_count && mesh->batches[i].primitive == MESH_TRIANGLES; i++) {
        pieces->batches[pieces->batch_count++] = mesh->batches[i];
        pieces->corner_count += mesh->batches[i].index_count;
    }
    size_t count = pieces->corner_count;
    pieces->positions = spread(mesh, count, mesh->positions, sizeof *mesh->positions);
    pieces->normals = spread(mesh, count, mesh->normals, sizeof *mesh->normals);
    pieces->colors = spread(mesh, count, mesh->colors, sizeof *mesh->colors);
    pieces->uvs = spread(mesh, count, mesh->uvs, sizeof *mesh->uvs);
    pieces->ranks = memory_alloc(count, sizeof *pieces->ranks);
    for (size_t i = 0; i < count; i++)
        pieces->ranks[i] = mesh->ranks ? mesh->ranks[i / 3] : (uint32_t)(i / 3);
}

void pieces_finish(struct pieces *pieces)
{
    free(pieces->positions);
    free(pieces->normals);
    free(pieces->colors);
    free(pieces->uvs);
    free(pieces->ranks);
    free(pieces->batches);
    *pieces = (struct pieces){0};
}
