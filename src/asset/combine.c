#include "asset/combine.h"

#include "asset/builder_state.h"
#include "asset/layout.h"
#include "base/memory.h"

/* The materials that every builder starts with. */
enum { SHARED_MATERIALS = MATERIAL_ID_PAINTED + 1 };

struct builder *combine_begin(const struct builder *target)
{
    struct builder *builder = builder_create((int64_t)target->limit);
    builder->offered = builder->offered_before = target->offered;
    builder->with_levels = target->with_levels;
    return builder;
}

bool combine_end(struct builder *target, struct builder *model, struct error *err)
{
    if (!builder_close(model, err))
        return false;
    target->offered = model->offered;
    return true;
}

/* One model on its way into the target. */
struct transfer {
    struct builder *target;
    struct asset from;
    struct asset base; /* The target beforehand. Its counts are where the model's items start. */
    uint32_t first_names[LIST_COUNT];
    struct transform transform;
};

static struct attachment move_attachment(const struct transfer *transfer,
                                         struct attachment attachment)
{
    if (attachment.node == NO_INDEX)
        attachment.transform = transform_compose(&transfer->transform, &attachment.transform);
    else
        attachment.node += (uint32_t)transfer->base.node_count;
    return attachment;
}

static uint32_t move_material(const struct transfer *transfer, uint32_t id)
{
    return id < SHARED_MATERIALS ? id
                                 : id - SHARED_MATERIALS + (uint32_t)transfer->base.material_count;
}

static void move_materials(const struct transfer *transfer)
{
    const struct asset *from = &transfer->from, *base = &transfer->base;
    float scale = (float)vec_length(transfer->transform.x);
    for (size_t i = SHARED_MATERIALS; i < from->material_count; i++) {
        struct mesh_material material = from->materials[i];
        material.name += material.name ? transfer->first_names[LIST_MATERIALS] : 0;
        for (struct mesh_map *map = material.maps; map < material.maps + MAP_COUNT; map++)
            map->texture += map->texture ? (uint32_t)base->texture_count : 0;
        material.layers.thickness *= scale;
        for (size_t k = 0; k < 3; k++)
            material.layers.absorption[k] /= scale;
        builder_material(transfer->target, &material);
    }
    for (const struct material_swap *swap = from->swaps;
         swap && swap < from->swaps + from->swap_count; swap++)
        builder_swap_material(
            transfer->target, swap->variant + transfer->first_names[LIST_VARIANTS],
            move_material(transfer, swap->material), move_material(transfer, swap->replacement));
}

/* The target takes over the texels. */
static void move_textures(const struct transfer *transfer, struct builder *own)
{
    for (size_t i = 0; i < transfer->from.texture_count; i++) {
        struct mesh_texture size = transfer->from.textures[i];
        builder_adopt_texture(transfer->target, size.width, size.height,
                              BUFFER_ITEMS(&own->images, uint8_t *)[i]);
    }
    own->images.size = 0;
}

static void move_rig(const struct transfer *transfer)
{
    const struct asset *from = &transfer->from, *base = &transfer->base;
    struct builder_tables *tables = &transfer->target->tables;
    for (size_t i = 0; i < from->node_count; i++) {
        struct asset_node node = from->nodes[i];
        node.parent = move_attachment(transfer, node.parent);
        *BUFFER_PUSH(&tables->nodes, struct asset_node) = node;
    }
    for (size_t i = 0; i < from->joint_count; i++)
        *BUFFER_PUSH(&tables->joints, struct attachment) =
            move_attachment(transfer, from->joints[i]);
    for (size_t i = 0; i < from->camera_count; i++) {
        struct asset_camera camera = from->cameras[i];
        camera.attachment = move_attachment(transfer, camera.attachment);
        camera.half_height *= camera.orthographic ? vec_length(transfer->transform.x) : 1;
        *BUFFER_PUSH(&tables->cameras, struct asset_camera) = camera;
    }
    for (size_t i = 0; i < from->binding_count; i++) {
        struct binding binding = from->bindings[i];
        binding.influences.first += (uint32_t)base->influence_count;
        binding.deltas.first += (uint32_t)base->delta_count;
        *BUFFER_PUSH(&tables->bindings, struct binding) = binding;
    }
    buffer_append(&tables->weights, from->weights, from->weight_count * sizeof *from->weights);
    buffer_append(&tables->influences, from->influences,
                  from->influence_count * sizeof *from->influences);
    buffer_append(&tables->deltas, from->deltas, from->delta_count * sizeof *from->deltas);
}

static void move_clips(const struct transfer *transfer)
{
    const struct asset *from = &transfer->from, *base = &transfer->base;
    struct builder_tables *tables = &transfer->target->tables;
    for (size_t i = 0; i < from->clip_count; i++) {
        struct asset_clip clip = from->clips[i];
        clip.channels.first += (uint32_t)base->channel_count;
        *BUFFER_PUSH(&tables->clips, struct asset_clip) = clip;
    }
    for (size_t i = 0; i < from->channel_count; i++) {
        struct asset_channel channel = from->channels[i];
        channel.target +=
            (uint32_t)(channel.path == PATH_WEIGHTS ? base->weight_count : base->node_count);
        channel.first_key += (uint32_t)base->key_count;
        *BUFFER_PUSH(&tables->channels, struct asset_channel) = channel;
    }
    buffer_append(&tables->keys, from->keys, from->key_count * sizeof *from->keys);
}

/* The target takes over the meshes' arrays. */
static void move_meshes(const struct transfer *transfer, uint32_t part)
{
    const struct asset *from = &transfer->from, *base = &transfer->base;
    for (size_t i = 0; i < from->mesh_count; i++) {
        struct mesh mesh = from->meshes[i];
        from->meshes[i] = (struct mesh){0};
        for (size_t k = 0; k < mesh.batch_count; k++)
            ((struct mesh_batch *)mesh.batches)[k].material =
                move_material(transfer, mesh.batches[k].material);
        for (size_t k = 0; mesh.bindings && k < mesh.vertex_count; k++)
            ((uint32_t *)mesh.bindings)[k] += (uint32_t)base->binding_count;
        free((void *)mesh.parts);
        mesh.parts = NULL;
        *BUFFER_PUSH(&transfer->target->meshes, struct mesh) = mesh;
    }
    for (size_t i = 0; i < from->placement_count; i++) {
        struct placement placement = from->placements[i];
        placement.attachment = move_attachment(transfer, placement.attachment);
        placement.mesh += (uint32_t)base->mesh_count;
        placement.part = part;
        placement.joints.first += (uint32_t)base->joint_count;
        placement.weights.first += (uint32_t)base->weight_count;
        builder_place(transfer->target, placement, i >= from->chunks->count);
    }
}

static void move_model(struct builder *target, const struct combined_model *model,
                       const struct transform *transform)
{
    struct builder *own = model->builder;
    struct transfer transfer = {target, builder_view(own), builder_view(target),
                                .transform = *transform};
    for (enum asset_list list = 0; list < LIST_COUNT; list++) {
        const char *name;
        transfer.first_names[list] = (uint32_t)BUFFER_COUNT(&target->lists[list], uint32_t);
        for (size_t i = 0; list != LIST_PARTS && (name = builder_listed_name(own, list, i)); i++)
            builder_name(target, list, name);
    }
    for (size_t i = 0; i < own->info.warning_count; i++)
        builder_warn(target, "%.60s: %s", model->name, own->info.warnings[i]);
    target->volume_unknown |= own->volume_unknown;
    move_materials(&transfer);
    move_textures(&transfer, own);
    move_rig(&transfer);
    move_clips(&transfer);
    move_meshes(&transfer, builder_name(target, LIST_PARTS, model->name));
}

static void swap_builders(struct builder *target, struct builder *lone)
{
    struct builder empty = *target;
    *target = *lone;
    *lone = empty;
    target->draft.traits = &target->traits;
    for (size_t i = 0; i < empty.info.warning_count; i++)
        builder_warn(target, "%s", empty.info.warnings[i]);
}

void combine_all(struct builder *target, const struct combined_model *models, size_t count)
{
    if (count == 1) {
        swap_builders(target, models->builder);
        return;
    }
    struct asset *assets = memory_alloc(count, sizeof *assets);
    struct transform *transforms = memory_alloc(count, sizeof *transforms);
    for (size_t i = 0; i < count; i++)
        assets[i] = builder_view(models[i].builder);
    struct layout_frame frame = layout_place(assets, count, transforms);
    builder_set_format(target, assets->info->format, frame.up);
    builder_set_unit(target, frame.unit);
    for (size_t i = 0; i < count; i++)
        move_model(target, &models[i], &transforms[i]);
    free(assets);
    free(transforms);
}
