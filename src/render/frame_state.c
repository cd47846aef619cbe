#include "render/frame_state.h"

#include <stdlib.h>

#include "asset/flatten.h"
#include "asset/measure.h"
#include "base/memory.h"
#include "render/detail.h"

static uint32_t *choose_materials(const struct asset *asset, uint32_t variant)
{
    uint32_t *materials = memory_alloc(asset->material_count, sizeof *materials);
    for (uint32_t i = 0; i < asset->material_count; i++)
        materials[i] = i;
    for (size_t i = 0; i < asset->swap_count; i++)
        if (asset->swaps[i].variant == variant)
            materials[asset->swaps[i].material] = asset->swaps[i].replacement;
    return materials;
}

/* A request's choices are of its first model. A second is drawn as by default. */
static void instance_init(struct instance *instance, const struct frame *frame,
                          const struct asset *assets, size_t index)
{
    const struct scene *scene = &frame->scene;
    const struct asset *asset = &assets[index];
    bool first = index == 0;
    *instance = (struct instance){
        .asset = asset,
        .id = frame->mesh_ids[index],
        .part = first ? scene->chosen[LIST_PARTS] : NO_INDEX,
        .materials = choose_materials(asset, first ? scene->chosen[LIST_VARIANTS] : NO_INDEX),
        .rest = first ? frame->rest : asset->info->whole,
        .upright = view_upright(scene, &asset->info->whole),
    };
    pose_init(&instance->pose, asset, first ? scene->chosen[LIST_CLIPS] : NO_INDEX, scene->time);
    instance->space = instance->rest;
    instance->extent = instance->rest_extent =
        vec_abs(basis_enter(&instance->upright, mesh_extent(&instance->rest)));
}

struct gpu_cache_entry *instance_cached(struct gpu_cache *cache, const struct instance *instance,
                                        enum gpu_cache_kind kind, uint32_t chunk, double size,
                                        bool *added)
{
    struct gpu_cache_key key = {instance->id,        kind,  instance->part,
                                instance->pose.clip, chunk, size};
    return gpu_cache_get(cache, key, added);
}

static void take_box(struct instance *instance, const struct mesh_info *box)
{
    instance->space.min = box->min;
    instance->space.max = box->max;
    instance->space.centre = box->centre;
    struct vec half = vec_scale(vec_sub(box->max, box->centre), 1 / instance->rest.radius);
    instance->extent = vec_abs(basis_enter(&instance->upright, half));
}

/* Flattens the first chunk. If that is all there is, this also finds the pose's bounding box. */
static void pose_instance(struct instance *instance, struct render_context *context)
{
    instance->pose.threads = context->threads;
    bool alone = instance->asset->chunk_count == 1, added;
    if (!alone) {
        struct mesh_info box = measure_bounds(&instance->pose, instance->part);
        take_box(instance, &box);
    }
    struct flatten_desc desc = {&instance->pose, instance->part, 0, &instance->space,
                                .recentres = alone};
    struct gpu_cache_entry *entry = instance->posed =
        instance_cached(&context->cache, instance, CACHED_POSE, 0, 0, &added);
    if (added)
        flatten(&desc, &entry->mesh);
    else
        flatten_again(&desc, &entry->mesh);
    take_box(instance, &entry->mesh.info);
}

/* Effect space follows a posed model, so what stays where it was at rest moves within it. */
static void place_instances(struct frame_state *state, const struct frame *frame)
{
    const struct instance *first = &state->instances[0];
    struct instance *last = &state->instances[state->instance_count - 1];
    state->view = view_of(state->scene, &first->space);
    state->ground = -fmax(first->extent.y, last->extent.y);
    if (!instance_is_posed(first)) {
        const struct mesh_shape *shape = &first->rest.shape;
        state->core_radius = shape->core_radius;
        state->core_centre = basis_enter(&first->upright, vec_from_floats(shape->core_centre));
        state->ground = shape->core_radius > 0 ? frame->ground : state->ground;
        return;
    }

    struct vec rest_centre = view_from_file(state->scene, &first->space, first->rest.centre);
    state->ground = frame->ground + rest_centre.y;
    state->view.radius = fmax(vec_length(first->extent), 1);
    if (last != first) {
        last->origin = rest_centre;
        state->view.radius = fmax(state->view.radius, vec_length(last->origin) + 1);
    }
}

static struct frame_region place_region(const struct frame_state *state,
                                        const struct mesh_info *rest)
{
    const struct region *given = &state->scene->region;
    if (isnan(given->radius))
        return (struct frame_region){0};
    struct vec centre = view_from_file(state->scene, rest, given->center);
    double radius = given->radius / rest->radius;
    double scale =
        MAX_FACTOR / fmax(fmax(vec_length(centre), radius), MAX_FACTOR); /* For floats. */
    return (struct frame_region){.is_set = true,
                                 .invert = given->invert,
                                 .centre = vec_scale(centre, scale),
                                 .radius = radius * scale,
                                 .fade = fmax(given->softness * radius * scale, 1e-9),
                                 .margin = effect_piece_radius(state->effect, &state->inputs)};
}

void frame_state_init(struct frame_state *state, struct render_context *context,
                      const struct effect *effect, const struct frame *frame,
                      const struct asset *assets)
{
    *state = (struct frame_state){
        .context = context,
        .scene = &frame->scene,
        .effect = effect,
        .inputs = scene_effect_inputs(&frame->scene, &frame->rest),
        .is_picture = frame->kind == FRAME_FILE && !scene_exports_geometry(&frame->scene),
        .instance_count = frame->mesh_count,
    };
    state->cell_size = effect_cell_size(effect, &state->inputs);
    state->reach = fmax(effect_evaluate(effect, effect->reach, &state->inputs), 0);
    state->region = place_region(state, &frame->rest);
    state->surface = effect_evaluate(effect, effect->hidden, &state->inputs) != 0 ? SURFACE_NONE
                                                                                  : effect->surface;
    for (size_t i = 0; i < frame->mesh_count; i++)
        instance_init(&state->instances[i], frame, assets, i);
    if (instance_is_posed(state->instances))
        pose_instance(state->instances, context);
    place_instances(state, frame);

    /* A level's errors were measured at rest, and say nothing of another pose. */
    for (struct instance *instance = state->instances;
         instance < state->instances + frame->mesh_count; instance++) {
        instance->simplifies =
            !instance_is_posed(instance) &&
            detail_tolerance(state->scene, instance_view(state, instance), &instance->rest,
                             detail_gloss(state->scene, instance->asset, instance->materials),
                             &instance->tolerated);
    }
}

struct view instance_view(const struct frame_state *state, const struct instance *instance)
{
    struct view view = state->view;
    view.eye = vec_sub(view.eye, instance->origin);
    return view;
}

/* A point is about as wide as the gap to its neighbours. */
float instance_loose_radius(const struct instance *instance, enum mesh_primitive primitive,
                            const struct projection *projection)
{
    float side = (float)MIN(projection->width, projection->height);
    if (primitive != MESH_POINTS)
        return primitive == MESH_LINES ? fmaxf(1.5f, side / 256) / 2 : 0;
    /* Strays make the unit far larger than what is framed, which spans the picture. */
    float unit = instance->rest.shape.core_radius > 0 ? side / 2 : projection->model_pixels;
    float gap = unit * sqrtf(6.0f / (float)MAX(instance->rest.points, 1));
    return fmaxf(fminf(gap, side / 60), fmaxf(1.5f, side / 400)) / 2;
}

struct basis frame_state_studio(const struct frame_state *state)
{
    struct basis turn = basis_turned(radians(state->scene->light.rotation));
    const struct basis *camera = &state->view.axes;
    return (struct basis){basis_leave(&turn, camera->x), basis_leave(&turn, camera->y),
                          basis_leave(&turn, camera->z)};
}

void frame_state_finish(struct frame_state *state)
{
    for (size_t i = 0; i < state->instance_count; i++) {
        pose_finish(&state->instances[i].pose);
        free(state->instances[i].materials);
    }
}
