#include "mesh/point_order.h"

#include <meshoptimizer.h>
#include <string.h>

#include "base/memory.h"
#include "mesh/subset.h"

enum { MIN_POINTS = 200000 }; /* Fewer fit in a processor's cache. */

/* `places` gives each value's new place. */
static void permute(uint32_t *values, const uint32_t *places, size_t count)
{
    meshopt_remapVertexBuffer(values, values, count, sizeof *values, places);
}

static void sort_batch(struct mesh *mesh, const struct mesh_batch *batch)
{
    size_t count = batch->index_count;
    uint32_t *indices = (uint32_t *)mesh->indices + batch->first_index;
    float(*positions)[3] = memory_resize(NULL, count, sizeof *positions);
    for (size_t i = 0; i < count; i++)
        memcpy(positions[i], mesh->positions[indices[i]], sizeof *positions);
    uint32_t *places = memory_resize(NULL, count, sizeof *places);
    meshopt_spatialSortRemap(places, *positions, count, sizeof *positions);
    free(positions);
    permute(indices, places, count);

    if (mesh->parts)
        permute((uint32_t *)mesh->parts + mesh_first_primitive(mesh, batch), places, count);
    free(places);
}

void point_order_sort(struct mesh *mesh)
{
    bool sorted = false;
    for (size_t i = 0; i < mesh->batch_count && !mesh->bindings && !mesh->groups; i++) {
        const struct mesh_batch *batch = &mesh->batches[i];
        if (batch->primitive == MESH_POINTS && batch->index_count >= MIN_POINTS) {
            sort_batch(mesh, batch);
            sorted = true;
        }
    }
    if (sorted)
        subset_order_vertices(mesh);
}
