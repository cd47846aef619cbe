#include "asset/canonical.h"

#include <string.h>

#include "base/memory.h"

/* In unit space: about the rounding of a text format, and far less than a pixel. */
#define SNAP_DISTANCE 1e-4

enum { MAX_SNAP_CANDIDATES = 256 };

/* Everything is ordered by a weighted sum of its numbers. Unlike their bytes, such a sum hardly
 * changes with rounding. The weights have no simple ratios, so that symmetry makes no ties. */
static double sort_key(const float *numbers, size_t count)
{
    static const double weights[] = {0.5772156649, 0.3678794412, 0.7071067812, 0.1591549431};
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += weights[i] * numbers[i];
    return sum;
}

static int order_of(double a, double b)
{
    return (a > b) - (a < b);
}

static struct mesh *mesh_of(const struct canonical *version)
{
    return &version->asset.meshes[version->info.rest_mesh];
}

static void set_common_bounds(struct canonical *versions, size_t count)
{
    struct box box = BOX_EMPTY;
    for (struct canonical *version = versions; version < versions + count; version++) {
        struct vec a = basis_enter(&version->upright, version->info.whole.min);
        struct vec b = basis_enter(&version->upright, version->info.whole.max);
        box = box_add(box_add(box, a), b);
    }
    for (struct canonical *version = versions; version < versions + count; version++) {
        struct vec a = basis_leave(&version->upright, box.min);
        struct vec b = basis_leave(&version->upright, box.max);
        mesh_set_bounds(&version->info.whole, (struct box){vec_min(a, b), vec_max(a, b)});
    }
}

/* Copies the items of an array that `chosen` lists, or the first `count` when that is NULL. */
static void *gather(const void *items, size_t size, const uint32_t *chosen, size_t count)
{
    char *copy = items ? memory_alloc(count, size) : NULL;
    for (size_t i = 0; copy && i < count; i++)
        memcpy(copy + i * size, (const char *)items + (chosen ? chosen[i] : i) * size, size);
    return copy;
}

/* Copies what a plain picture needs. With `flat`, no two corners share a vertex. */
static struct mesh copy_mesh(const struct mesh *from, bool flat)
{
    const uint32_t *chosen = flat ? from->indices : NULL;
    size_t count = flat ? from->index_count : from->vertex_count;
    uint32_t *indices = memory_alloc(from->index_count, sizeof *indices);
    for (size_t i = 0; i < from->index_count; i++)
        indices[i] = flat ? (uint32_t)i : from->indices[i];
    return (struct mesh){
        .info = from->info,
        .vertex_count = count,
        .positions = gather(from->positions, sizeof *from->positions, chosen, count),
        .normals = gather(from->normals, sizeof *from->normals, chosen, count),
        .colors = gather(from->colors, sizeof *from->colors, chosen, count),
        .uvs = gather(from->uvs, sizeof *from->uvs, chosen, count),
        .tangents = gather(from->tangents, sizeof *from->tangents, chosen, count),
        .index_count = from->index_count,
        .indices = indices,
        .batch_count = from->batch_count,
        .batches = gather(from->batches, sizeof *from->batches, NULL, from->batch_count),
    };
}

/* Adds the copy to the source's meshes, with its positions upright in the common unit space. */
static void add_copy(struct canonical *version, bool flat)
{
    const struct asset *source = version->source;
    const struct mesh_info *own = &source->info->whole, *common = &version->info.whole;
    struct mesh mesh = copy_mesh(&source->meshes[source->info->rest_mesh], flat);
    struct vec shift = vec_scale(vec_sub(own->centre, common->centre), 1 / common->radius);
    for (size_t i = 0; i < mesh.vertex_count; i++) {
        struct vec p = vec_scale(vec_from_floats(mesh.positions[i]), own->radius / common->radius);
        vec_to_floats(basis_enter(&version->upright, vec_add(shift, p)),
                      (float *)mesh.positions[i]);
    }
    mesh_set_bounds(&mesh.info, (struct box){common->min, common->max});
    version->asset = *source;
    version->asset.info = &version->info;
    version->asset.meshes = memory_alloc(++version->asset.mesh_count, sizeof mesh);
    memcpy(version->asset.meshes, source->meshes, source->mesh_count * sizeof mesh);
    version->info.rest_mesh = (uint32_t)source->mesh_count;
    *mesh_of(version) = mesh;
}

static int by_position(const void *a, const void *b)
{
    return order_of(sort_key(a, 3), sort_key(b, 3));
}

/* Moves a point to the nearest of the sorted targets, if one is close enough. A difference of keys
 * is never more than the distance, so the search goes outward from the point's own key. */
static void snap_point(float point[3], const float (*targets)[3], ptrdiff_t count)
{
    struct vec from = vec_from_floats(point);
    double key = sort_key(point, 3), best = SNAP_DISTANCE;
    ptrdiff_t low = 0;
    for (ptrdiff_t high = count, middle; (middle = (low + high) / 2) < high;)
        if (sort_key(targets[middle], 3) < key)
            low = middle + 1;
        else
            high = middle;
    for (ptrdiff_t step = 0; step < MAX_SNAP_CANDIDATES; step++) {
        bool within_reach = false;
        for (ptrdiff_t at = low - 1 - step; at <= low + step; at += 2 * step + 1) {
            if (at < 0 || at >= count || fabs(sort_key(targets[at], 3) - key) >= best)
                continue;
            within_reach = true;
            double distance = vec_length(vec_sub(vec_from_floats(targets[at]), from));
            if (distance < best)
                memcpy(point, targets[at], sizeof *targets);
            best = fmin(best, distance);
        }
        if (!within_reach)
            return;
    }
}

static void snap(struct mesh *mesh, const struct mesh *to)
{
    if (to->vertex_count == 0)
        return;
    void *targets = gather(to->positions, sizeof *to->positions, NULL, to->vertex_count);
    qsort(targets, to->vertex_count, sizeof *to->positions, by_position);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        snap_point((float *)mesh->positions[i], targets, (ptrdiff_t)to->vertex_count);
    free(targets);
}

struct primitive {
    double key;
    uint32_t indices[3];
};

/* Tells apart primitives with one centre, such as a face that is there twice in two colours. */
static double tie_key(const struct mesh *mesh, const struct primitive *primitive)
{
    double key = 0;
    for (size_t k = 0; k < 3; k++) {
        uint32_t vertex = primitive->indices[k];
        float color[4] = {0};
        for (size_t i = 0; mesh->colors && i < 4; i++)
            color[i] = (float)mesh->colors[vertex][i] / UINT16_MAX;
        key = M_E * key + sort_key(mesh->positions[vertex], 3) + sort_key(color, 4) +
              (mesh->uvs ? sort_key(mesh->uvs[vertex], 4) : 0);
    }
    return key;
}

static int by_content(const void *first, const void *second, void *mesh)
{
    const struct primitive *a = first, *b = second;
    int order = order_of(a->key, b->key);
    return order ? order : order_of(tie_key(mesh, a), tie_key(mesh, b));
}

/* Starts it at its lowest corner, which keeps the winding. Lines and points repeat their corners.
 */
static struct primitive primitive_at(const struct mesh *mesh, const uint32_t *indices, size_t size)
{
    size_t lowest = 0;
    for (size_t k = 1; k < size; k++)
        if (by_position(mesh->positions[indices[k]], mesh->positions[indices[lowest]]) < 0)
            lowest = k;
    struct primitive primitive = {0};
    for (size_t k = 0; k < 3; k++) {
        primitive.indices[k] = indices[(lowest + k) % size];
        primitive.key += sort_key(mesh->positions[primitive.indices[k]], 3);
    }
    return primitive;
}

static void sort_primitives(struct mesh *mesh, const struct mesh_batch *batch)
{
    uint32_t *indices = (uint32_t *)mesh->indices + batch->first_index;
    size_t size = batch->primitive, count = batch->index_count / size;
    struct primitive *all = memory_alloc(count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] = primitive_at(mesh, indices + i * size, size);
    qsort_r(all, count, sizeof *all, by_content, mesh);
    for (size_t i = 0; i < count; i++)
        memcpy(indices + i * size, all[i].indices, size * sizeof *indices);
    free(all);
}

static double layers_key(const struct mesh_layers *layers)
{
    float factors[sizeof *layers / sizeof(float)];
    memcpy(factors, layers, sizeof factors);
    double key = 0;
    for (size_t i = 0; i < LENGTH(factors); i++)
        key += factors[i] / (M_PI + (double)i);
    return key;
}

/* What orders batches, the most important first. Their primitives must be sorted. */
enum { BATCH_KEYS = 4 };
static void batch_keys(const struct canonical *version, const struct mesh_batch *batch,
                       double keys[BATCH_KEYS])
{
    const struct mesh *mesh = mesh_of(version);
    const struct mesh_material *material = &version->asset.materials[batch->material];
    keys[0] = -(double)batch->primitive;
    keys[1] = sort_key(material->base_color, 4) + M_E * sort_key(material->emissive, 3) +
              M_PI * material->metallic + M_SQRT2 * material->roughness +
              layers_key(&material->layers);
    keys[2] = batch->closed;
    keys[3] = batch->index_count == 0
                  ? 0
                  : primitive_at(mesh, mesh->indices + batch->first_index, batch->primitive).key;
}

static int by_material(const void *a, const void *b, void *version)
{
    double keys[2][BATCH_KEYS];
    batch_keys(version, a, keys[0]);
    batch_keys(version, b, keys[1]);
    size_t i = 0;
    while (i + 1 < BATCH_KEYS && keys[0][i] == keys[1][i])
        i++;
    return order_of(keys[0][i], keys[1][i]);
}

static void sort_batches(struct canonical *version)
{
    struct mesh *mesh = mesh_of(version);
    struct mesh_batch *batches = (struct mesh_batch *)mesh->batches;
    if (mesh->batch_count == 0)
        return;
    for (size_t i = 0; i < mesh->batch_count; i++)
        sort_primitives(mesh, &batches[i]);
    qsort_r(batches, mesh->batch_count, sizeof *batches, by_material, version);
    uint32_t *indices = memory_alloc(mesh->index_count, sizeof *indices), used = 0;
    for (struct mesh_batch *batch = batches; batch < batches + mesh->batch_count; batch++) {
        memcpy(indices + used, mesh->indices + batch->first_index,
               batch->index_count * sizeof *indices);
        batch->first_index = used;
        used += batch->index_count;
    }
    free((void *)mesh->indices);
    mesh->indices = indices;
}

static void return_to_file_axes(const struct canonical *version)
{
    const struct mesh *mesh = mesh_of(version);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        vec_to_floats(basis_leave(&version->upright, vec_from_floats(mesh->positions[i])),
                      (float *)mesh->positions[i]);
}

static void make_normals_flat(const struct mesh *mesh)
{
    for (size_t i = 0; i < 3 * (size_t)mesh->info.triangles; i += 3) {
        struct vec corners[3];
        mesh_corners(mesh, mesh->indices + i, corners);
        struct vec normal = basis_of_triangle(corners).z;
        for (size_t k = 0; k < 3; k++)
            vec_to_floats(normal, (float *)mesh->normals[mesh->indices[i + k]]);
    }
}

void canonical_init(struct canonical *versions, size_t count, bool flat)
{
    for (size_t i = 0; i < count; i++)
        versions[i].info = *versions[i].source->info;
    set_common_bounds(versions, count);
    for (size_t i = 0; i < count; i++)
        add_copy(&versions[i], flat);
    if (count == 2)
        snap(mesh_of(&versions[1]), mesh_of(&versions[0]));
    for (size_t i = 0; i < count; i++) {
        sort_batches(&versions[i]);
        return_to_file_axes(&versions[i]);
        if (flat)
            make_normals_flat(mesh_of(&versions[i]));
    }
}

void canonical_finish(struct canonical *version)
{
    if (version->asset.meshes)
        mesh_finish(mesh_of(version));
    free(version->asset.meshes);
    *version = (struct canonical){0};
}
