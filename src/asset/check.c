/* Comparisons are written so that NaN fails them. Transforms and keys are not checked, since posing
 * copes with any numbers. */
#include "asset/check.h"

#include <float.h>
#include <string.h>

#include "base/text.h"
#include "mesh/hull.h"

/* Unit space and unit vectors, with room for rounding. */
static const float UNIT = 1.001f;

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
    char copy[ASSET_NAME_SIZE];
    text_copy(copy, size, text);
    text_make_printable(copy);
    return strncmp(copy, text, size) == 0;
}

VECTORISED static uint32_t highest_of(const uint32_t *indices, size_t count)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, indices[i]);
    return highest;
}

/* An array that is not there passes. */
static bool all_below(const uint32_t *indices, size_t count, size_t limit)
{
    return !indices || count == 0 || highest_of(indices, count) < limit;
}

static bool is_within(struct range range, size_t count)
{
    return (uint64_t)range.first + range.count <= count;
}

static bool measures_are_valid(const struct mesh_info *info)
{
    struct vec size = vec_sub(info->max, info->min);
    return info->up < AXIS_COUNT && size.x >= 0 && size.y >= 0 && size.z >= 0 &&
           isfinite(vec_length(size) + vec_length(info->centre) + info->volume) &&
           info->radius >= MESH_MIN_RADIUS && info->radius <= 4 * MESH_MAX_COORDINATE &&
           info->piece_radius >= 0 && info->piece_radius <= 2 && info->area >= 0 &&
           info->area <= 2.0 * UINT32_MAX && all_within(&info->shape, sizeof info->shape, UNIT);
}

static bool info_is_valid(const struct asset *asset)
{
    const struct asset_info *info = asset->info;
    if (!is_text(info->format, sizeof info->format) || info->warning_count > ASSET_MAX_WARNINGS)
        return false;
    for (size_t i = 0; i < info->warning_count; i++)
        if (!is_text(info->warnings[i], ASSET_WARNING_SIZE))
            return false;
    return measures_are_valid(&info->whole) && info->unit >= 0 && isfinite(info->unit) &&
           info->rest_mesh < asset->mesh_count && asset->hull &&
           asset->hull_count <= HULL_MAX_POINTS &&
           all_within(asset->hull, asset->hull_count * sizeof *asset->hull, UNIT);
}

/* Names may not share text, so that the blob's size bounds that of the description. */
static bool names_are_valid(const struct asset *asset)
{
    const uint32_t *ends = asset->info->list_ends;
    for (size_t list = 1; list < LIST_COUNT; list++)
        if (ends[list] < ends[list - 1])
            return false;
    if (ends[LIST_COUNT - 1] != asset->name_count || !asset->text ||
        asset->text[asset->text_size - 1])
        return false;
    for (size_t i = 0, length = 0; i < asset->name_count; i++) {
        if (asset->names[i] >= asset->text_size ||
            !is_text(asset->text + asset->names[i], ASSET_NAME_SIZE))
            return false;
        length += strlen(asset->text + asset->names[i]) + 1;
        if (length > asset->text_size)
            return false;
    }
    return asset_list_length(asset, LIST_PARTS) == asset->part_count &&
           asset->part_plate_count == asset->part_count &&
           asset_list_length(asset, LIST_CLIPS) == asset->clip_count &&
           asset_list_length(asset, LIST_CAMERAS) == asset->camera_count;
}

static bool vertices_are_valid(const struct asset *asset, const struct mesh *mesh)
{
    size_t count = mesh->vertex_count;
    return all_below(mesh->indices, mesh->index_count, count) &&
           all_below(mesh->samples, mesh->sample_count, count) &&
           all_below(mesh->bindings, count, asset->binding_count) &&
           all_below(mesh->parts, mesh_primitives(&mesh->info), asset->part_count) &&
           all_within(mesh->positions, count * sizeof *mesh->positions, UNIT) &&
           all_within(mesh->normals, count * sizeof *mesh->normals, UNIT) &&
           all_within(mesh->uvs, count * sizeof *mesh->uvs, FLT_MAX);
}

static bool batches_are_valid(const struct asset *asset, const struct mesh *mesh)
{
    size_t next = 0, counts[MESH_TRIANGLES + 1] = {0};
    uint32_t previous = MESH_TRIANGLES;
    for (size_t i = 0; i < mesh->batch_count; i++) {
        const struct mesh_batch *batch = &mesh->batches[i];
        if (batch->primitive < MESH_POINTS || batch->primitive > previous || batch->closed > 1 ||
            batch->material >= asset->material_count || batch->first_index != next ||
            batch->index_count == 0 || batch->index_count % batch->primitive)
            return false;
        previous = batch->primitive;
        next += batch->index_count;
        counts[batch->primitive] += batch->index_count / batch->primitive;
    }
    return next == mesh->index_count && counts[MESH_TRIANGLES] == mesh->info.triangles &&
           counts[MESH_LINES] == mesh->info.lines && counts[MESH_POINTS] == mesh->info.points;
}

/* A level's error values are not checked, since they only decide which level is drawn. */
static bool levels_are_valid(const struct mesh *mesh)
{
    if (mesh->level_count > 0 && !(mesh->levels && mesh->level_indices && mesh->level_sizes))
        return false;
    if (mesh->level_size_count != mesh->level_count * mesh->batch_count)
        return false;
    size_t next = 0;
    for (size_t level = 0; level < mesh->level_count; level++) {
        const uint32_t *sizes = mesh->level_sizes + level * mesh->batch_count;
        size_t first = next;
        for (size_t i = 0; i < mesh->batch_count; i++) {
            if (sizes[i] % 3 || (sizes[i] && mesh->batches[i].primitive != MESH_TRIANGLES))
                return false;
            next += sizes[i];
        }
        if (mesh->levels[level].first_index != first || next == first)
            return false;
    }
    return next == mesh->level_index_count &&
           all_below(mesh->level_indices, next, mesh->vertex_count);
}

static bool mesh_is_valid(const struct asset *asset, const struct mesh *mesh)
{
    bool complete = mesh->positions && mesh->normals && mesh->indices && mesh->batches;
    bool empty = mesh->vertex_count == 0 && mesh->index_count == 0 && mesh->batch_count == 0;
    return (complete || empty) && measures_are_valid(&mesh->info) &&
           batches_are_valid(asset, mesh) && vertices_are_valid(asset, mesh) &&
           levels_are_valid(mesh);
}

static bool map_is_valid(const struct asset *asset, const struct mesh_map *map)
{
    return map->texture <= asset->texture_count && map->uv_set <= 1 && map->wrap[0] < WRAP_COUNT &&
           map->wrap[1] < WRAP_COUNT && map->nearest <= 1 &&
           all_within(map->transform, sizeof map->transform, FLT_MAX);
}

static bool layers_are_valid(const struct mesh_layers *layers)
{
    struct mesh_layers clamped = *layers;
    mesh_layers_clamp(&clamped);
    return memcmp((const uint8_t *)&clamped, (const uint8_t *)layers, sizeof clamped) == 0;
}

static bool material_is_valid(const struct asset *asset, const struct mesh_material *material)
{
    for (size_t i = 0; i < MAP_COUNT; i++)
        if (!map_is_valid(asset, &material->maps[i]))
            return false;
    return all_within(material, offsetof(struct mesh_material, alpha), FLT_MAX) &&
           layers_are_valid(&material->layers) && material->alpha < ALPHA_COUNT &&
           material->name <= asset_list_length(asset, LIST_MATERIALS) &&
           material->flags <= (MATERIAL_ONE_SIDED | MATERIAL_UNLIT | MATERIAL_SRGB_COLORS);
}

/* Textures may not share texels, so that the blob's size bounds the memory that drawing them takes.
 */
static bool textures_are_valid(const struct asset *asset)
{
    size_t next = 0;
    for (size_t i = 0; i < asset->texture_count; i++) {
        const struct mesh_texture *texture = &asset->textures[i];
        if (MIN(texture->width, texture->height) < 1 ||
            MAX(texture->width, texture->height) > MESH_MAX_TEXTURE_SIDE ||
            texture->first_texel != next)
            return false;
        next += (size_t)texture->width * texture->height;
    }
    return next == asset->texel_count;
}

static bool materials_are_valid(const struct asset *asset)
{
    for (size_t i = 0; i < asset->material_count; i++)
        if (!material_is_valid(asset, &asset->materials[i]))
            return false;
    for (size_t i = 0; i < asset->swap_count; i++)
        if (MAX(asset->swaps[i].material, asset->swaps[i].replacement) >= asset->material_count)
            return false;
    return textures_are_valid(asset);
}

static bool is_attached(const struct attachment *attachment, size_t node_count)
{
    return attachment->node == NO_INDEX || attachment->node < node_count;
}

static bool placements_are_valid(const struct asset *asset)
{
    for (size_t i = 0; i < asset->mesh_count; i++)
        if (!mesh_is_valid(asset, &asset->meshes[i]))
            return false;
    uint64_t primitives = 0, vertices = 0;
    for (size_t i = 0; i < asset->placement_count; i++) {
        const struct placement *placement = &asset->placements[i];
        if (!is_attached(&placement->attachment, asset->node_count) ||
            placement->mesh >= asset->mesh_count || placement->part >= asset->part_count ||
            !is_within(placement->joints, asset->joint_count) ||
            !is_within(placement->weights, asset->weight_count))
            return false;
        primitives += mesh_primitives(&asset->meshes[placement->mesh].info);
        vertices += asset->meshes[placement->mesh].vertex_count;
    }
    for (size_t i = 0; i < asset->chunk_count; i++)
        if (!is_within(asset->chunks[i], asset->placement_count))
            return false;
    return asset->chunk_count > 0 && MAX(3 * primitives, vertices) <= UINT32_MAX;
}

static bool rig_is_valid(const struct asset *asset)
{
    bool ok = true;
    for (size_t i = 0; i < asset->node_count; i++)
        ok &= is_attached(&asset->nodes[i].parent, i);
    for (size_t i = 0; i < asset->joint_count; i++)
        ok &= is_attached(&asset->joints[i], asset->node_count);
    for (size_t i = 0; i < asset->camera_count; i++)
        ok &= is_attached(&asset->cameras[i].attachment, asset->node_count);
    for (size_t i = 0; i < asset->binding_count; i++)
        ok &= is_within(asset->bindings[i].influences, asset->influence_count) &&
              is_within(asset->bindings[i].deltas, asset->delta_count);
    return ok;
}

static bool channel_is_valid(const struct asset *asset, const struct asset_channel *channel)
{
    bool has_target =
        channel->path == PATH_WEIGHTS
            ? is_within((struct range){channel->target, channel->width}, asset->weight_count)
            : channel->target < asset->node_count &&
                  channel->width == (channel->path == PATH_ROTATION ? 4 : 3);
    return has_target && channel->path < PATH_COUNT &&
           channel->interpolation < INTERPOLATION_COUNT && channel->key_count > 0 &&
           (uint64_t)channel->key_count * channel->width <= asset->key_count &&
           channel->first_key + channel_size(channel) <= asset->key_count;
}

/* Channels may not share keys, so that the blob's size bounds the time that a pose takes. */
static bool clips_are_valid(const struct asset *asset)
{
    for (size_t i = 0; i < asset->clip_count; i++)
        if (!is_within(asset->clips[i].channels, asset->channel_count) ||
            !(asset->clips[i].duration >= 0 && asset->clips[i].duration <= FLT_MAX))
            return false;
    uint64_t keys = 0;
    for (size_t i = 0; i < asset->channel_count; i++) {
        if (!channel_is_valid(asset, &asset->channels[i]))
            return false;
        keys += channel_size(&asset->channels[i]);
    }
    return keys <= asset->key_count;
}

bool asset_open(struct asset *asset, const struct blob *blob, struct error *err)
{
    if (asset_view(asset, blob) && info_is_valid(asset) && names_are_valid(asset) &&
        materials_are_valid(asset) && placements_are_valid(asset) && rig_is_valid(asset) &&
        clips_are_valid(asset))
        return true;
    asset_finish(asset);
    return fail(err, ERR_MODEL_UNREADABLE,
                "the model did not convert to a valid mesh; export it again");
}
