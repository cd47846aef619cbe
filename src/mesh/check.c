/* Validates an untrusted flat mesh. Comparisons are written so that NaN fails them. */
#include "mesh/mesh.h"

#include <float.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "mesh/hull.h"
#include "mesh/layout.h"

/* Unit space and unit vectors, with room for rounding. */
static const float UNIT = 1.001f;

static bool layout_fits(const struct blob *flat)
{
    const struct layout *layout = (const void *)flat->data;
    if (flat->size < sizeof *layout || memcmp(layout->magic, LAYOUT_MAGIC, sizeof layout->magic))
        return false;
    size_t size = sizeof *layout;
#define X(member, count)             \
    if (layout->member > UINT32_MAX) \
        return false;                \
    size += layout_padded(layout->member * sizeof *(struct mesh){0}.member);
    LAYOUT_SECTIONS(X)
#undef X
    return size == flat->size;
}

static bool counts_agree(const struct mesh *mesh, const struct layout *layout)
{
#define X(member, count)                                 \
    if (layout->member && layout->member != mesh->count) \
        return false;
    LAYOUT_SECTIONS(X)
#undef X
    return mesh->positions && mesh->normals && mesh->batches && mesh->hull &&
           mesh->hull_count <= HULL_MAX_POINTS;
}

VECTORISED static bool all_within(const void *floats, size_t size, float limit)
{
    const float *values = floats;
    size_t count = values ? size / sizeof *values : 0;
    int within = 1;
    for (size_t i = 0; i < count; i++)
        within &= fabsf(values[i]) <= limit;
    return within;
}

static bool is_text(const char *text, size_t size)
{
    char copy[MESH_WARNING_SIZE];
    text_copy(copy, size, text);
    text_make_printable(copy);
    return strncmp(copy, text, size) == 0;
}

static bool info_is_valid(const struct mesh_info *info)
{
    if (!is_text(info->format, sizeof info->format) || info->warning_count > MESH_MAX_WARNINGS)
        return false;
    for (size_t i = 0; i < info->warning_count; i++)
        if (!is_text(info->warnings[i], MESH_WARNING_SIZE))
            return false;
    struct vec size = vec_sub(info->max, info->min);
    return info->up < AXIS_COUNT && size.x >= 0 && size.y >= 0 && size.z >= 0 &&
           isfinite(vec_length(size) + vec_length(info->centre) + info->radius) &&
           info->radius >= MESH_MIN_RADIUS && info->piece_radius >= 0 && info->piece_radius <= 2 &&
           info->area >= 0 && info->area <= 2.0 * info->triangles;
}

VECTORISED static uint32_t highest_of(const uint32_t *indices, size_t count)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, indices[i]);
    return highest;
}

static bool vertices_are_valid(const struct mesh *mesh)
{
    size_t count = mesh->vertex_count;
    return highest_of(mesh->indices, mesh->index_count) < count &&
           all_within(mesh->positions, count * sizeof *mesh->positions, UNIT) &&
           all_within(mesh->normals, count * sizeof *mesh->normals, UNIT) &&
           all_within(mesh->uvs, count * sizeof *mesh->uvs, FLT_MAX) &&
           all_within(mesh->hull, mesh->hull_count * sizeof *mesh->hull, UNIT);
}

static bool batches_are_valid(const struct mesh *mesh)
{
    size_t next = 0, counts[MESH_TRIANGLES + 1] = {0};
    uint32_t previous = MESH_TRIANGLES;
    for (size_t i = 0; i < mesh->batch_count; i++) {
        const struct mesh_batch *batch = &mesh->batches[i];
        if (batch->primitive < MESH_POINTS || batch->primitive > previous || batch->closed > 1 ||
            batch->material >= mesh->material_count || batch->first_index != next ||
            batch->index_count == 0 || batch->index_count % batch->primitive)
            return false;
        previous = batch->primitive;
        next += batch->index_count;
        counts[batch->primitive] += batch->index_count / batch->primitive;
    }
    return next == mesh->index_count && counts[MESH_TRIANGLES] == mesh->info->triangles &&
           counts[MESH_LINES] == mesh->info->lines && counts[MESH_POINTS] == mesh->info->points;
}

/* A level's error values are not checked, since they only decide which level is drawn. */
static bool levels_are_valid(const struct mesh *mesh)
{
    if (mesh->level_size_count != mesh->level_count * mesh->batch_count ||
        (mesh->level_count > 0 && (mesh->info->lines || mesh->info->points)))
        return false;
    size_t next = 0;
    for (size_t level = 0; level < mesh->level_count; level++) {
        const uint32_t *sizes = mesh->level_sizes + level * mesh->batch_count;
        size_t first = next;
        for (size_t i = 0; i < mesh->batch_count; i++) {
            if (sizes[i] % 3)
                return false;
            next += sizes[i];
        }
        if (mesh->levels[level].first_index != first || next == first)
            return false;
    }
    return next == mesh->level_index_count &&
           highest_of(mesh->level_indices, next) < mesh->vertex_count;
}

static bool map_is_valid(const struct mesh *mesh, const struct mesh_map *map)
{
    return map->texture <= mesh->texture_count && (mesh->uvs || !map->texture) &&
           map->uv_set <= 1 && map->wrap[0] < WRAP_COUNT && map->wrap[1] < WRAP_COUNT &&
           map->nearest <= 1 && all_within(map->transform, sizeof map->transform, FLT_MAX);
}

static bool material_is_valid(const struct mesh *mesh, const struct mesh_material *material)
{
    for (size_t i = 0; i < MAP_COUNT; i++)
        if (!map_is_valid(mesh, &material->maps[i]))
            return false;
    return all_within(material, offsetof(struct mesh_material, alpha), FLT_MAX) &&
           material->alpha < ALPHA_COUNT &&
           material->flags <= (MATERIAL_ONE_SIDED | MATERIAL_UNLIT);
}

/* Textures may not share texels, so that the blob's size bounds their memory in GL. */
static bool textures_are_valid(const struct mesh *mesh)
{
    size_t next = 0;
    for (size_t i = 0; i < mesh->texture_count; i++) {
        const struct mesh_texture *texture = &mesh->textures[i];
        if (MIN(texture->width, texture->height) < 1 ||
            MAX(texture->width, texture->height) > MESH_MAX_TEXTURE_SIDE ||
            texture->first_texel != next)
            return false;
        next += (size_t)texture->width * texture->height;
    }
    return next == mesh->texel_count;
}

static bool materials_are_valid(const struct mesh *mesh)
{
    for (size_t i = 0; i < mesh->material_count; i++)
        if (!material_is_valid(mesh, &mesh->materials[i]))
            return false;
    return textures_are_valid(mesh);
}

bool mesh_open(struct mesh *mesh, const struct blob *flat, struct error *err)
{
    if (layout_fits(flat)) {
        mesh_view(mesh, flat);
        if (counts_agree(mesh, (const void *)flat->data) && info_is_valid(mesh->info) &&
            batches_are_valid(mesh) && vertices_are_valid(mesh) && levels_are_valid(mesh) &&
            materials_are_valid(mesh))
            return true;
    }
    *mesh = (struct mesh){0};
    return fail(err, ERR_MODEL_UNREADABLE,
                "the model did not convert to a valid mesh; export it again");
}
