#include "mesh/levels.h"

#include <meshoptimizer.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "mesh/deviation.h"
#include "mesh/subset.h"

#define MAX_ERROR 0.002f /* Of the model's size. No frame would tolerate more. */

enum { MIN_TRIANGLES = 1500, MAX_TRIANGLES = 8000000, LARGE = 200000 };

/* Fans that cost less than this for each of the mesh's indices do not hold up the simplifier. */
enum { FAN_COST_PER_INDEX = 200, FREE_FAN_COST = 20000000 };

struct levels {
    struct buffer list, indices, sizes;
};

/* In place. Borders between batches stay, so that they meet without cracks. */
static size_t simplify(const struct mesh *mesh, struct subset *subset, uint32_t *indices,
                       size_t count, double share)
{
    if (count == 0)
        return 0;
    subset_renumber(subset, indices, count);
    size_t vertices = BUFFER_COUNT(&subset->members, uint32_t);
    float *positions = subset_gather(subset, mesh->positions, sizeof *mesh->positions);
    count = meshopt_simplify(indices, indices, count, positions, vertices, sizeof *mesh->positions,
                             (size_t)((double)count * share) / 3 * 3, MAX_ERROR,
                             mesh->batch_count > 1 ? meshopt_SimplifyLockBorder : 0, NULL);
    if (count < 3 * LARGE)
        meshopt_optimizeVertexCache(indices, indices, count, vertices);
    for (size_t i = 0; i < count; i++)
        indices[i] = BUFFER_ITEMS(&subset->members, uint32_t)[indices[i]];
    free(positions);
    return count;
}

/* Simplifies each batch of `indices`, whose sizes it updates, and returns their total. */
static size_t simplify_batches(const struct mesh *mesh, struct subset *subset, uint32_t *indices,
                               uint32_t *sizes, double share)
{
    size_t read = 0, written = 0;
    for (size_t i = 0; i < mesh->batch_count; i++) {
        memmove(indices + written, indices + read, sizes[i] * sizeof *indices);
        read += sizes[i];
        sizes[i] = (uint32_t)simplify(mesh, subset, indices + written, sizes[i], share);
        written += sizes[i];
    }
    return written;
}

/* The simplifier's time grows at least with the square of the triangles around one position, as at
 * the tip of a cone. Counting those bounds its work the same way on every machine. */
static bool has_large_fans(const struct mesh *mesh, const uint32_t *positions,
                           const uint32_t *indices, size_t count)
{
    uint32_t *valences = memory_alloc(mesh->vertex_count, sizeof *valences);
    uint64_t cost = 0;
    for (size_t i = 0; i < count; i++)
        cost += valences[positions[indices[i]]]++;
    free(valences);
    return cost > FREE_FAN_COST + (uint64_t)FAN_COST_PER_INDEX * mesh->index_count;
}

static void build(struct levels *levels, const struct mesh *mesh)
{
    struct subset subset;
    subset_init(&subset, mesh);
    struct probes *probes = probes_create(mesh);
    size_t count = mesh->index_count;
    uint32_t *indices =
        memcpy(memory_resize(NULL, count, sizeof *indices), mesh->indices, count * sizeof *indices);
    uint32_t *sizes = memory_alloc(mesh->batch_count, sizeof *sizes);
    for (size_t i = 0; i < mesh->batch_count; i++)
        sizes[i] = mesh->batches[i].index_count;

    uint32_t *positions = memory_alloc(mesh->vertex_count, sizeof *positions);
    meshopt_generateVertexRemap(positions, NULL, mesh->vertex_count, mesh->positions,
                                mesh->vertex_count, sizeof *mesh->positions);

    while (count / 3 >= 2 * MIN_TRIANGLES && !has_large_fans(mesh, positions, indices, count)) {
        size_t before = count;
        count = simplify_batches(mesh, &subset, indices, sizes, count / 3 > LARGE ? 0.4 : 0.65);
        struct mesh_level level = {.first_index =
                                       (uint32_t)BUFFER_COUNT(&levels->indices, uint32_t)};
        if (count == 0 || count > before / 5 * 4 || !probes_measure(probes, indices, count, &level))
            break;
        *BUFFER_PUSH(&levels->list, struct mesh_level) = level;
        buffer_append(&levels->indices, indices, count * sizeof *indices);
        buffer_append(&levels->sizes, sizes, mesh->batch_count * sizeof *sizes);
    }
    free(positions);
    free(sizes);
    free(indices);
    probes_destroy(probes);
    subset_finish(&subset);
}

void levels_add(struct mesh *mesh)
{
    const struct mesh_info *info = &mesh->info;
    if (info->triangles < 2 * MIN_TRIANGLES || info->triangles > MAX_TRIANGLES || info->lines ||
        info->points)
        return;
    struct levels levels = {0};
    build(&levels, mesh);
    mesh->level_count = BUFFER_COUNT(&levels.list, struct mesh_level);
    mesh->levels = BUFFER_ITEMS(&levels.list, struct mesh_level);
    mesh->level_index_count = BUFFER_COUNT(&levels.indices, uint32_t);
    mesh->level_indices = BUFFER_ITEMS(&levels.indices, uint32_t);
    mesh->level_size_count = BUFFER_COUNT(&levels.sizes, uint32_t);
    mesh->level_sizes = BUFFER_ITEMS(&levels.sizes, uint32_t);
}

size_t levels_choose(const struct mesh *mesh, const struct mesh_errors *tolerated)
{
    size_t level = 0;
    for (; level < mesh->level_count; level++) {
        const struct mesh_errors *errors = &mesh->levels[level].errors;
        if (!(errors->distance <= tolerated->distance && errors->texture <= tolerated->texture &&
              errors->normal <= tolerated->normal && errors->color <= tolerated->color &&
              errors->outline <= tolerated->outline))
            break;
    }
    return level;
}
