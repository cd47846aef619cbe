#include "mesh/subset.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void subset_init(struct subset *subset, const struct mesh *mesh)
{
    *subset = (struct subset){.places = memory_alloc(mesh->vertex_count, sizeof *subset->places)};
}

void subset_renumber(struct subset *subset, uint32_t *indices, size_t count)
{
    subset->members.size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!subset->places[indices[i]]) {
            *BUFFER_PUSH(&subset->members, uint32_t) = indices[i];
            subset->places[indices[i]] = (uint32_t)BUFFER_COUNT(&subset->members, uint32_t);
        }
        indices[i] = subset->places[indices[i]] - 1;
    }
    for (size_t i = 0; i < BUFFER_COUNT(&subset->members, uint32_t); i++)
        subset->places[BUFFER_ITEMS(&subset->members, uint32_t)[i]] = 0;
}

void *subset_gather(const struct subset *subset, const void *values, size_t size)
{
    size_t count = BUFFER_COUNT(&subset->members, uint32_t);
    char *gathered = values ? memory_resize(NULL, count, size) : NULL;
    for (size_t i = 0; gathered && i < count; i++)
        memcpy(gathered + i * size,
               (const char *)values + BUFFER_ITEMS(&subset->members, uint32_t)[i] * size, size);
    return gathered;
}

void subset_finish(struct subset *subset)
{
    free(subset->places);
    buffer_finish(&subset->members);
}

/* The arrays that have an item for each vertex, but for the groups, which no subset needs. */
#define VERTEX_ARRAYS(X) X(positions) X(normals) X(colors) X(uvs) X(tangents) X(bindings)

void subset_order_vertices(struct mesh *mesh)
{
    struct subset subset;
    subset_init(&subset, mesh);
    subset_renumber(&subset, (uint32_t *)mesh->indices, mesh->index_count);
    mesh->vertex_count = BUFFER_COUNT(&subset.members, uint32_t);
    const void *unordered;
#define X(member)                                                           \
    unordered = mesh->member;                                               \
    mesh->member = subset_gather(&subset, unordered, sizeof *mesh->member); \
    free((void *)unordered);
    VERTEX_ARRAYS(X)
#undef X
    subset_finish(&subset);
}

static struct mesh gather_vertices(const struct subset *subset, const struct mesh *mesh)
{
    struct mesh extract = {.info = mesh->info,
                           .vertex_count = BUFFER_COUNT(&subset->members, uint32_t)};
#define X(member) extract.member = subset_gather(subset, mesh->member, sizeof *mesh->member);
    VERTEX_ARRAYS(X)
#undef X
    extract.info.triangles = extract.info.lines = extract.info.points = 0;
    return extract;
}

/* The primitives that are taken, on the mesh's own vertices. */
struct taken {
    struct buffer indices, ranks, parts, batches;
};

/* Ends a batch like `batch`, of the indices that were added since there were `first`. */
static void end_batch(struct taken *taken, struct mesh_batch batch, size_t first)
{
    batch.first_index = (uint32_t)first;
    batch.index_count = (uint32_t)(BUFFER_COUNT(&taken->indices, uint32_t) - first);
    if (batch.index_count > 0)
        *BUFFER_PUSH(&taken->batches, struct mesh_batch) = batch;
}

/* `extract` takes over the buffers. */
static void gather_mesh(const struct mesh *mesh, struct taken *taken, struct mesh *extract)
{
    struct subset subset;
    subset_init(&subset, mesh);
    uint32_t *indices = BUFFER_ITEMS(&taken->indices, uint32_t);
    size_t index_count = BUFFER_COUNT(&taken->indices, uint32_t);
    subset_renumber(&subset, indices, index_count);
    *extract = gather_vertices(&subset, mesh);
    extract->index_count = index_count;
    extract->indices = indices;
    extract->ranks = BUFFER_ITEMS(&taken->ranks, uint32_t);
    extract->parts = BUFFER_ITEMS(&taken->parts, uint32_t);
    extract->batch_count = BUFFER_COUNT(&taken->batches, struct mesh_batch);
    extract->batches = BUFFER_ITEMS(&taken->batches, struct mesh_batch);
    subset_finish(&subset);

    for (size_t i = 0; i < extract->batch_count; i++) {
        const struct mesh_batch *batch = &extract->batches[i];
        mesh_count(&extract->info, batch->primitive, batch->index_count / batch->primitive);
    }
}

void subset_of_level(const struct mesh *mesh, size_t level, struct mesh *extract)
{
    struct taken taken = {0};
    const uint32_t *indices = mesh->level_indices + mesh->levels[level - 1].first_index;
    const uint32_t *sizes = mesh->level_sizes + (level - 1) * mesh->batch_count;
    for (size_t i = 0; i < mesh->batch_count; indices += sizes[i++]) {
        struct mesh_batch batch = mesh->batches[i];
        size_t first = BUFFER_COUNT(&taken.indices, uint32_t);
        if (batch.primitive == MESH_TRIANGLES)
            buffer_append(&taken.indices, indices, sizes[i] * sizeof *indices);
        else
            buffer_append(&taken.indices, mesh->indices + batch.first_index,
                          batch.index_count * sizeof *indices);
        end_batch(&taken, batch, first);
    }
    gather_mesh(mesh, &taken, extract);
}

void subset_of_primitives(const struct mesh *mesh, const bool *wanted, bool closed,
                          struct mesh *extract)
{
    struct taken taken = {0};
    for (size_t i = 0, number = 0; i < mesh->batch_count; i++) {
        struct mesh_batch batch = mesh->batches[i];
        size_t first = BUFFER_COUNT(&taken.indices, uint32_t);
        for (size_t at = 0; at < batch.index_count; at += batch.primitive, number++) {
            if (!wanted[number])
                continue;
            buffer_append(&taken.indices, mesh->indices + batch.first_index + at,
                          batch.primitive * sizeof *mesh->indices);
            if (batch.primitive == MESH_TRIANGLES)
                *BUFFER_PUSH(&taken.ranks, uint32_t) = mesh_rank(mesh, number);
            if (mesh->parts)
                *BUFFER_PUSH(&taken.parts, uint32_t) = mesh->parts[number];
        }
        batch.closed &= closed;
        end_batch(&taken, batch, first);
    }
    gather_mesh(mesh, &taken, extract);

    /* The mesh's open shells may all have been left out. */
    bool all_closed = true;
    for (size_t i = 0; i < extract->batch_count; i++)
        all_closed &= extract->batches[i].closed || extract->batches[i].primitive != MESH_TRIANGLES;
    extract->info.watertight |= all_closed;
}

void subset_of_samples(const struct mesh *mesh, struct mesh *extract)
{
    struct subset subset = {0};
    buffer_append(&subset.members, mesh->samples, mesh->sample_count * sizeof *mesh->samples);
    *extract = gather_vertices(&subset, mesh);
    subset_finish(&subset);
}
