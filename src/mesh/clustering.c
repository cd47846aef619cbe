#include "mesh/clustering.h"

#include "base/memory.h"
#include "base/quad.h"
#include "mesh/mesh.h"
#include "mesh/set.h"

#define MIN_CELL 1e-6f   /* Positions in unit space have no finer steps. */
#define NORMAL_STEP 0.4f /* The size of a cell among the components of normals. */

/* The key of a vertex that merges with no other. */
enum { LOCKED = 0 };

struct cluster {
    float sum[3];
    uint32_t count;
    float distance_squared; /* From its middle to `vertex`. */
    uint32_t vertex;
};

/* Each vertex's cell, as a hash. Around an inner vertex each neighbour comes once before it and
 * once after it, so a sum that adds one and subtracts the other finds the borders. */
static uint32_t *make_keys(const struct clustering_desc *desc, const uint32_t *indices,
                           size_t count)
{
    uint32_t *keys = memory_alloc(desc->vertex_count, sizeof *keys);
    for (const uint32_t *t = indices; t < indices + count; t += 3) {
        uint32_t a = set_hash(&t[0], sizeof *t), b = set_hash(&t[1], sizeof *t),
                 c = set_hash(&t[2], sizeof *t);
        keys[t[0]] += b - c;
        keys[t[1]] += c - a;
        keys[t[2]] += a - b;
    }
    /* The offset keeps normals along an axis, which are common, away from the cells' walls. */
    const float per_unit = 1 / fmaxf(desc->cell_size, MIN_CELL), normal_offset = 8.5f;
    for (size_t i = 0; i < desc->vertex_count; i++) {
        int32_t cell[6];
        for (size_t axis = 0; axis < 3; axis++) {
            cell[axis] = (int32_t)((desc->positions[i][axis] + 2) * per_unit);
            cell[3 + axis] = (int32_t)(desc->normals[i][axis] * (1 / NORMAL_STEP) + normal_offset);
        }
        keys[i] = keys[i] ? LOCKED : set_hash(cell, sizeof cell);
    }
    return keys;
}

static uint32_t find_first(uint32_t *parents, uint32_t vertex)
{
    while (parents[vertex] != vertex)
        vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
}

/* Union-find. Returns each vertex's cluster, numbered from 0. */
static uint32_t *find_clusters(const struct clustering_desc *desc, const uint32_t *indices,
                               size_t count, size_t *cluster_count)
{
    uint32_t *keys = make_keys(desc, indices, count);
    uint32_t *parents = memory_resize(NULL, desc->vertex_count, sizeof *parents);
    for (uint32_t i = 0; i < desc->vertex_count; i++)
        parents[i] = i;
    for (const uint32_t *t = indices; t < indices + count; t += 3) {
        for (size_t k = 0; k < 3; k++) {
            uint32_t a = t[k], b = t[(k + 1) % 3];
            if (a > b || keys[a] != keys[b] || keys[a] == LOCKED)
                continue;
            a = find_first(parents, a);
            b = find_first(parents, b);
            parents[MAX(a, b)] = MIN(a, b);
        }
    }
    free(keys);

    /* A parent comes before its children, so it has its number by the time that they need it. */
    *cluster_count = 0;
    for (uint32_t i = 0; i < desc->vertex_count; i++)
        parents[i] = parents[i] == i ? (uint32_t)(*cluster_count)++ : parents[parents[i]];
    return parents;
}

/* Replaces each vertex's cluster with the vertex that stands for it. */
static void choose_vertices(const struct clustering_desc *desc, uint32_t *map, size_t cluster_count)
{
    struct cluster *clusters = memory_alloc(cluster_count, sizeof *clusters);
    for (size_t i = 0; i < desc->vertex_count; i++) {
        struct cluster *cluster = &clusters[map[i]];
        for (size_t axis = 0; axis < 3; axis++)
            cluster->sum[axis] += desc->positions[i][axis];
        cluster->count++;
        cluster->distance_squared = INFINITY;
    }
    for (uint32_t i = 0; i < desc->vertex_count; i++) {
        struct cluster *cluster = &clusters[map[i]];
        quad gap = quad_from_floats(desc->positions[i]) -
                   quad_from_floats(cluster->sum) / (float)cluster->count;
        if (quad_dot(gap, gap) < cluster->distance_squared) {
            cluster->distance_squared = quad_dot(gap, gap);
            cluster->vertex = i;
        }
    }
    for (size_t i = 0; i < desc->vertex_count; i++)
        map[i] = clusters[map[i]].vertex;
    free(clusters);
}

/* A cluster that lies between only two others leaves two triangles back to back. They add nothing,
 * and the edge under them would have four faces, which no later step could collapse. */
static size_t remove_folds(uint32_t *indices, size_t count)
{
    struct set triangles = {0};
    int8_t *facings = memory_alloc(count / 3, sizeof *facings);
    for (const uint32_t *t = indices; t < indices + count; t += 3) {
        uint32_t low = MIN(t[0], MIN(t[1], t[2])), high = MAX(t[0], MAX(t[1], t[2]));
        uint32_t sorted[3] = {low, t[0] ^ t[1] ^ t[2] ^ low ^ high, high};
        int8_t *facing = &facings[set_add(&triangles, sorted, sizeof sorted)];
        int turn = (t[0] < t[1]) + (t[1] < t[2]) + (t[2] < t[0]) == 2 ? 1 : -1;
        *facing = (int8_t)CLAMP(*facing + turn, INT8_MIN, INT8_MAX);
    }
    size_t kept = 0;
    for (size_t i = 0; i < triangles.count; i++) {
        const uint32_t *sorted = SET_ITEMS(&triangles, uint32_t) + 3 * i;
        indices[kept] = sorted[0];
        indices[kept + 1] = sorted[facings[i] > 0 ? 1 : 2];
        indices[kept + 2] = sorted[facings[i] > 0 ? 2 : 1];
        kept += facings[i] ? 3 : 0;
    }
    free(facings);
    set_finish(&triangles);
    return kept;
}

size_t clustering_simplify(const struct clustering_desc *desc, uint32_t *indices, size_t count)
{
    size_t cluster_count, kept = 0;
    uint32_t *map = find_clusters(desc, indices, count, &cluster_count);
    choose_vertices(desc, map, cluster_count);
    for (size_t i = 0; i < count; i += 3) {
        uint32_t a = map[indices[i]], b = map[indices[i + 1]], c = map[indices[i + 2]];
        indices[kept] = a;
        indices[kept + 1] = b;
        indices[kept + 2] = c;
        kept += a != b && b != c && c != a ? 3 : 0;
    }
    free(map);
    return remove_folds(indices, kept);
}
