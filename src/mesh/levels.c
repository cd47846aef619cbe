#include "mesh/levels.h"

#include <meshoptimizer.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/quad.h"
#include "mesh/clustering.h"
#include "mesh/deviation.h"
#include "mesh/subset.h"

#define MAX_ERROR 0.002f /* Of the model's size. No frame would tolerate more. */

/* These are shares of the radius of the triangles alone, which a stray line does not change. */
#define MAX_CELL 0.012
#define MAX_WELDED_EDGE 0.03

#define MAX_WELDED_TURN 0.35f /* Radians. */

enum { MIN_TRIANGLES = 1500, LARGE = 200000 };

/* Collapsing edges takes about a microsecond and 150 bytes for each triangle, so it is not tried
 * past MAX_COLLAPSED. Clustering is ten times as quick, and takes a DENSE mesh toward CLUSTERED. */
enum { MAX_COLLAPSED = 4000000, DENSE = 250000, CLUSTERED = 120000 };

/* Fans that cost less than this for each of the mesh's indices do not hold up the simplifier. */
enum { FAN_COST_PER_INDEX = 200, FREE_FAN_COST = 20000000 };

/* The triangles of the latest level, and the levels so far. */
struct simplifier {
    const struct mesh *mesh;
    struct subset subset;
    struct probes *probes;
    uint32_t *indices, *sizes; /* One size for each batch. */
    size_t count;
    struct buffer levels, level_indices, level_sizes;
};

/* One batch's triangles, on vertices of their own. */
struct patch {
    size_t vertex_count, count;
    const float (*positions)[3];
    uint32_t *indices;
};

/* Each of these simplifies in place, and returns how many indices are left. */
typedef size_t simplify_step(const struct simplifier *simplifier, struct patch patch,
                             double amount);

static bool is_small(struct patch patch, const uint32_t *triangle, double longest)
{
    bool small = true;
    for (size_t k = 0; k < 3; k++) {
        quad edge = quad_from_floats(patch.positions[triangle[k]]) -
                    quad_from_floats(patch.positions[triangle[(k + 1) % 3]]);
        small &= quad_dot(edge, edge) < longest * longest;
    }
    return small;
}

/* For each index, a vertex that differs from its own only in the normal. The caller frees it. */
static uint32_t *find_welded_indices(const struct simplifier *simplifier, struct patch patch)
{
    const struct mesh *mesh = simplifier->mesh;
    struct meshopt_Stream streams[] = {
        {mesh->positions, sizeof *mesh->positions, 0},
        {mesh->colors, sizeof *mesh->colors, 0},
        {mesh->uvs, sizeof *mesh->uvs, 0},
        {mesh->tangents, sizeof *mesh->tangents, 0},
    };
    size_t count = 0;
    for (size_t i = 0; i < LENGTH(streams); i++) {
        size_t size = streams[i].size;
        if (streams[i].data)
            streams[count++] = (struct meshopt_Stream){
                subset_gather(&simplifier->subset, streams[i].data, size), size, size};
    }
    uint32_t *welded = memory_resize(NULL, patch.count, sizeof *welded);
    meshopt_generateShadowIndexBufferMulti(welded, patch.indices, patch.count, patch.vertex_count,
                                           streams, count);
    for (size_t i = 0; i < count; i++)
        free((void *)streams[i].data);
    return welded;
}

/* Where each facet has normals of its own, every edge is a seam, and none could be collapsed. This
 * joins the corners of facets with edges under `longest`, if only their normals differ a little. */
static size_t weld_facets(const struct simplifier *simplifier, struct patch patch, double longest)
{
    const struct mesh *mesh = simplifier->mesh;
    if (2 * patch.vertex_count < patch.count)
        return patch.count;
    float(*normals)[3] = subset_gather(&simplifier->subset, mesh->normals, sizeof *mesh->normals);
    uint32_t *welded = find_welded_indices(simplifier, patch);
    for (size_t i = 0; i < patch.count; i += 3) {
        bool small = is_small(patch, patch.indices + i, longest);
        for (size_t k = i; small && k < i + 3; k++) {
            quad turn =
                quad_from_floats(normals[patch.indices[k]]) - quad_from_floats(normals[welded[k]]);
            if (quad_dot(turn, turn) < MAX_WELDED_TURN * MAX_WELDED_TURN)
                patch.indices[k] = welded[k];
        }
    }
    free(welded);
    free(normals);
    return patch.count;
}

static size_t cluster_vertices(const struct simplifier *simplifier, struct patch patch,
                               double cell_size)
{
    const struct mesh *mesh = simplifier->mesh;
    void *normals = subset_gather(&simplifier->subset, mesh->normals, sizeof *mesh->normals);
    struct clustering_desc desc = {patch.vertex_count, patch.positions, normals, (float)cell_size};
    size_t count = clustering_simplify(&desc, patch.indices, patch.count);
    free(normals);
    return count;
}

/* Borders between batches stay, so that they meet without cracks. */
static size_t collapse_edges(const struct simplifier *simplifier, struct patch patch, double share)
{
    const struct mesh *mesh = simplifier->mesh;
    bool alone = mesh->batches->index_count == 3 * (size_t)mesh->info.triangles;
    size_t count = meshopt_simplify(patch.indices, patch.indices, patch.count, *patch.positions,
                                    patch.vertex_count, sizeof *patch.positions,
                                    (size_t)((double)patch.count * share) / 3 * 3, MAX_ERROR,
                                    alone ? 0 : meshopt_SimplifyLockBorder, NULL);
    if (count < 3 * LARGE)
        meshopt_optimizeVertexCache(patch.indices, patch.indices, count, patch.vertex_count);
    return count;
}

/* Runs a step on each batch. Returns whether it has left few enough triangles for a new level. */
static bool simplify_batches(struct simplifier *simplifier, simplify_step *step, double amount)
{
    const struct mesh *mesh = simplifier->mesh;
    struct subset *subset = &simplifier->subset;
    size_t read = 0, written = 0;
    for (uint32_t *size = simplifier->sizes; size < simplifier->sizes + mesh->batch_count; size++) {
        if (*size == 0)
            continue;
        uint32_t *indices = simplifier->indices + written;
        memmove(indices, simplifier->indices + read, *size * sizeof *indices);
        read += *size;
        subset_renumber(subset, indices, *size);
        void *positions = subset_gather(subset, mesh->positions, sizeof *mesh->positions);
        struct patch patch = {BUFFER_COUNT(&subset->members, uint32_t), *size, positions, indices};
        *size = (uint32_t)step(simplifier, patch, amount);
        for (size_t i = 0; i < *size; i++)
            indices[i] = BUFFER_ITEMS(&subset->members, uint32_t)[indices[i]];
        written += *size;
        free(positions);
    }
    simplifier->count = written;
    return written > 0 && written <= read / 5 * 4;
}

/* The simplifier's time grows at least with the square of the triangles around one position, as at
 * the tip of a cone. Counting those bounds its work the same way on every machine. */
static bool has_large_fans(struct simplifier *simplifier)
{
    const struct mesh *mesh = simplifier->mesh;
    struct subset *subset = &simplifier->subset;
    size_t count = simplifier->count;
    uint32_t *indices = memcpy(memory_resize(NULL, count, sizeof *indices), simplifier->indices,
                               count * sizeof *indices);
    subset_renumber(subset, indices, count);
    size_t vertex_count = BUFFER_COUNT(&subset->members, uint32_t);
    void *positions = subset_gather(subset, mesh->positions, sizeof *mesh->positions);
    meshopt_generateShadowIndexBuffer(indices, indices, count, positions, vertex_count,
                                      sizeof *mesh->positions, sizeof *mesh->positions);
    uint32_t *valences = memory_alloc(vertex_count, sizeof *valences);
    uint64_t cost = 0;
    for (size_t i = 0; i < count; i++)
        cost += valences[indices[i]]++;
    free(valences);
    free(positions);
    free(indices);
    return cost > FREE_FAN_COST + (uint64_t)FAN_COST_PER_INDEX * mesh->index_count;
}

static bool is_tolerated(const struct mesh_errors *errors, const struct mesh_errors *tolerated)
{
    return errors->distance <= tolerated->distance && errors->texture <= tolerated->texture &&
           errors->normal <= tolerated->normal && errors->color <= tolerated->color &&
           errors->outline <= tolerated->outline;
}

/* Makes the present triangles a level, if their errors are within the limits, and within that share
 * of the outline's. */
static bool add_level(struct simplifier *simplifier, float share)
{
    struct mesh_errors most = {INFINITY, INFINITY, LEVELS_MAX_NORMAL_ERROR, LEVELS_MAX_COLOR_ERROR,
                               share * LEVELS_MAX_OUTLINE_ERROR};
    struct mesh_level level = {.first_index =
                                   (uint32_t)BUFFER_COUNT(&simplifier->level_indices, uint32_t)};
    if (!probes_measure(simplifier->probes, simplifier->indices, simplifier->sizes,
                        &level.errors) ||
        !is_tolerated(&level.errors, &most))
        return false;
    *BUFFER_PUSH(&simplifier->levels, struct mesh_level) = level;
    buffer_append(&simplifier->level_indices, simplifier->indices,
                  simplifier->count * sizeof *simplifier->indices);
    buffer_append(&simplifier->level_sizes, simplifier->sizes,
                  simplifier->mesh->batch_count * sizeof *simplifier->sizes);
    return true;
}

/* Goes back to the latest level, or else to the mesh itself. */
static void restore(struct simplifier *simplifier)
{
    const struct mesh *mesh = simplifier->mesh;
    size_t levels = BUFFER_COUNT(&simplifier->levels, struct mesh_level);
    const uint32_t *indices = mesh->indices;
    if (levels > 0)
        indices = BUFFER_ITEMS(&simplifier->level_indices, uint32_t) +
                  BUFFER_ITEMS(&simplifier->levels, struct mesh_level)[levels - 1].first_index;
    simplifier->count = 0;
    for (size_t i = 0; i < mesh->batch_count && mesh->batches[i].primitive == MESH_TRIANGLES; i++) {
        simplifier->sizes[i] = levels > 0
                                   ? BUFFER_ITEMS(&simplifier->level_sizes,
                                                  uint32_t)[(levels - 1) * mesh->batch_count + i]
                                   : mesh->batches[i].index_count;
        simplifier->count += simplifier->sizes[i];
    }
    memcpy(simplifier->indices, indices, simplifier->count * sizeof *indices);
    if (levels == 0 && mesh->vertex_count > mesh->info.triangles)
        simplify_batches(simplifier, weld_facets,
                         MAX_WELDED_EDGE * probes_radius(simplifier->probes));
}

/* On a rough surface, collapsing edges makes smaller errors. So where that is possible, clustering
 * must leave it half of the limit. */
static bool add_clustered_level(struct simplifier *simplifier)
{
    double triangles = (double)simplifier->count / 3;
    bool is_only_way = triangles > MAX_COLLAPSED;
    double wanted = fmax(triangles / (is_only_way ? 8 : 3), CLUSTERED);
    /* A surface crosses about 1.5 cells for each cell's face of its area, and a vertex has two
     * triangles. */
    double cell_size = fmin(sqrt(3 * simplifier->mesh->info.area / wanted),
                            MAX_CELL * probes_radius(simplifier->probes));
    if (simplify_batches(simplifier, cluster_vertices, cell_size) &&
        add_level(simplifier, is_only_way ? 1 : 0.5f))
        return true;
    restore(simplifier);
    return false;
}

static bool add_collapsed_level(struct simplifier *simplifier)
{
    size_t triangles = simplifier->count / 3;
    return triangles >= 2 * MIN_TRIANGLES && triangles <= MAX_COLLAPSED &&
           !has_large_fans(simplifier) &&
           simplify_batches(simplifier, collapse_edges, triangles > LARGE ? 0.4 : 0.65) &&
           add_level(simplifier, 1);
}

void levels_add(struct mesh *mesh)
{
    if (mesh->info.triangles < 2 * MIN_TRIANGLES)
        return;
    struct simplifier simplifier = {
        .mesh = mesh,
        .probes = probes_create(mesh),
        .indices = memory_resize(NULL, mesh->info.triangles, 3 * sizeof *simplifier.indices),
        .sizes = memory_alloc(mesh->batch_count, sizeof *simplifier.sizes),
    };
    subset_init(&simplifier.subset, mesh);
    restore(&simplifier);
    while (simplifier.count / 3 > DENSE && add_clustered_level(&simplifier))
        continue;
    while (add_collapsed_level(&simplifier))
        continue;

    mesh->level_count = BUFFER_COUNT(&simplifier.levels, struct mesh_level);
    mesh->levels = BUFFER_ITEMS(&simplifier.levels, struct mesh_level);
    mesh->level_index_count = BUFFER_COUNT(&simplifier.level_indices, uint32_t);
    mesh->level_indices = BUFFER_ITEMS(&simplifier.level_indices, uint32_t);
    mesh->level_size_count = BUFFER_COUNT(&simplifier.level_sizes, uint32_t);
    mesh->level_sizes = BUFFER_ITEMS(&simplifier.level_sizes, uint32_t);
    free(simplifier.sizes);
    free(simplifier.indices);
    probes_destroy(simplifier.probes);
    subset_finish(&simplifier.subset);
}

size_t levels_choose(const struct mesh *mesh, const struct mesh_errors *tolerated)
{
    size_t level = 0;
    while (level < mesh->level_count && is_tolerated(&mesh->levels[level].errors, tolerated))
        level++;
    return level;
}
