#include "render/draw_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "asset/measure.h"
#include "base/memory.h"
#include "mesh/cells.h"
#include "mesh/depth_sort.h"
#include "render/chunk.h"
#include "render/device.h"
#include "render/uniforms.h"
#include "scene/selection.h"

/* The draws of some chunks: the first of each model, or one later chunk. */
struct draw_list {
    const struct frame_state *state;
    struct chunk chunks[SCENE_MAX_MESHES];
    size_t chunk_count;
    struct buffer draws; /* struct draw, in the order to draw them. */
    GLuint element_buffer;
    int64_t emitted; /* Triangles, by the frame's passes so far. */

    /* The rest serves while the list is being made. */
    struct chunk *chunk;
    const struct mesh *surface; /* That chunk's mesh, at its level of detail. */
    struct buffer indices;      /* uint32_t, for the element buffer. */
    size_t used;                /* How many of them belong to a draw. */
};

static void recolor(struct mesh_material *material, struct color color)
{
    vec_to_floats((struct vec){color.r, color.g, color.b}, material->base_color);
    vec_to_floats((struct vec){0}, material->emissive);
    material->base_color[3] = (float)color.a;
    material->alpha = color.a < 1 ? ALPHA_BLEND : ALPHA_OPAQUE;
    material->flags &= ~(uint32_t)(MATERIAL_UNLIT | MATERIAL_SRGB_COLORS);
    material->maps[MAP_BASE_COLOR].texture = material->maps[MAP_EMISSIVE].texture = 0;
}

static struct mesh_material overridden(struct mesh_material material,
                                       const struct material_override *wanted,
                                       enum lighting lighting)
{
    if (!isnan(wanted->color.r))
        recolor(&material, wanted->color);
    material.metallic = isnan(wanted->metallic) ? material.metallic : (float)wanted->metallic;
    material.roughness = isnan(wanted->roughness) ? material.roughness : (float)wanted->roughness;
    if (lighting == LIGHTING_UNLIT)
        material.flags |= MATERIAL_UNLIT;
    if (material.flags & MATERIAL_UNLIT)
        material.maps[MAP_METALLIC_ROUGHNESS].texture = material.maps[MAP_NORMAL].texture =
            material.maps[MAP_OCCLUSION].texture = 0;
    return material;
}

static unsigned features_of(const struct mesh_material *material, const struct mesh_batch *batch)
{
    unsigned features = material->alpha == ALPHA_MASK ? FEATURE_MASK : 0;
    for (unsigned kind = 0; kind <= MAP_EMISSIVE; kind++)
        features |= material->maps[kind].texture ? (unsigned)FEATURE_FIRST_MAP << kind : 0;
    features |= material->flags & MATERIAL_UNLIT ? FEATURE_UNLIT : 0;
    features |= material->flags & MATERIAL_SRGB_COLORS ? FEATURE_SRGB_COLORS : 0;
    features |= vec_length(vec_from_floats(material->emissive)) > 0 ? FEATURE_EMISSIVE : 0;
    if (batch->primitive != MESH_TRIANGLES)
        features |= batch->primitive == MESH_POINTS ? FEATURE_POINTS : FEATURE_LINES;
    return features;
}

static struct draw plain_draw(const struct draw_list *list, const struct geometry *geometry,
                              const struct mesh_batch *batch)
{
    const struct scene *scene = list->state->scene;
    const struct instance *instance = list->chunk->instance;
    const struct mesh_material *own =
        &instance->asset->materials[instance->materials[batch->material]];
    const struct material_override *override = selection_override(scene, instance->asset, own);
    struct mesh_material material = overridden(*own, override, scene->lighting);
    bool colors = geometry->buffers[ATTRIBUTE_COLOR] && isnan(override->color.r);
    return (struct draw){
        .shader = {.role = ROLE_SURFACE,
                   .features = features_of(&material, batch) | (colors ? FEATURE_COLORS : 0)},
        .instance = instance,
        .geometry = geometry,
        .material = material,
        .override = override,
        .primitive = (enum mesh_primitive)batch->primitive,
        .cull = material.flags & MATERIAL_ONE_SIDED,
        .indices = geometry->indices,
        .first_index = batch->first_index,
        .index_count = batch->index_count,
    };
}

static void add_indices(struct draw_list *list, const uint32_t *indices, size_t count)
{
    buffer_append(&list->indices, indices, count * sizeof *indices);
}

static uint32_t *pending_indices(const struct draw_list *list, size_t *count)
{
    *count = BUFFER_COUNT(&list->indices, uint32_t) - list->used;
    return *count ? BUFFER_ITEMS(&list->indices, uint32_t) + list->used : NULL;
}

static void end_draw(struct draw_list *list, struct draw draw)
{
    draw.indices = list->element_buffer;
    draw.first_index = list->used;
    draw.index_count = BUFFER_COUNT(&list->indices, uint32_t) - list->used;
    list->used += draw.index_count;
    if (draw.index_count > 0)
        *BUFFER_PUSH(&list->draws, struct draw) = draw;
}

static const struct classification *classify(const struct draw_list *list,
                                             const struct geometry *geometry, struct error *err)
{
    const struct frame_state *state = list->state;
    struct shader_key key = {.role = ROLE_CLASSIFY, .effect = state->effect};
    GLuint program = programs_use(&state->context->programs, &key, err);
    if (!program)
        return NULL;
    uniforms_set_frame(program, state, list->chunk->instance);
    const struct classification *classes = geometry_classify(geometry);
    if (!classes && device_check(err))
        error_record(err, ERR_INTERNAL, "the renderer cannot map a buffer");
    return classes;
}

static bool pieces_are_surface(const struct frame_state *state)
{
    return state->surface == SURFACE_CUT && state->cell_size == 0;
}

/* Closes a draw of the instance's own surface, put far to near if it blends. */
static void end_surface_draw(struct draw_list *list, struct draw draw)
{
    size_t count;
    uint32_t *indices = pending_indices(list, &count);
    if (draw.material.alpha == ALPHA_BLEND && indices) {
        const struct view *view = &list->state->view;
        struct vec toward_eye =
            basis_leave(&draw.instance->upright, vec_scale(view->axes.z, 1 / view->radius));
        draw.view_depth = depth_sort(list->surface, draw.primitive, toward_eye, indices, count) +
                          vec_dot(draw.instance->origin, view->axes.z) / view->radius;
        draw.sorted = true;
    }
    end_draw(list, draw);
}

static void add_whole(struct draw_list *list, const struct geometry *geometry,
                      const struct mesh_batch *batch)
{
    const struct frame_state *state = list->state;
    struct draw draw = plain_draw(list, geometry, batch);
    if (state->surface == SURFACE_SHADED) {
        draw.shader.effect = state->effect;
        draw.cull = false;
    }
    if (draw.material.alpha == ALPHA_BLEND) {
        add_indices(list, list->surface->indices + batch->first_index, batch->index_count);
        end_surface_draw(list, draw);
        return;
    }
    struct view view = instance_view(state, draw.instance);
    draw.cull |= batch->closed && draw.material.alpha == ALPHA_OPAQUE &&
                 view_is_outside(&view, draw.instance->extent);
    *BUFFER_PUSH(&list->draws, struct draw) = draw;
}

/* Chooses the batch's primitives that have from `least` to `most` of their vertices kept. */
static void choose_kept(struct draw_list *list, const struct mesh_batch *batch,
                        const struct classification *classes, uint32_t least, uint32_t most)
{
    const uint32_t *indices = list->surface->indices + batch->first_index;
    for (size_t i = 0; i < batch->index_count; i += batch->primitive) {
        uint32_t kept = 0;
        for (size_t k = 0; k < batch->primitive; k++)
            kept += classes[indices[i + k]].kept >= 0;
        if (kept >= least && kept <= most)
            add_indices(list, indices + i, batch->primitive);
    }
}

static void add_cut(struct draw_list *list, const struct geometry *geometry,
                    const struct mesh_batch *batch, const struct classification *classes)
{
    struct draw draw = plain_draw(list, geometry, batch);
    draw.opened = batch->closed;
    draw.cull = draw.cull && !batch->closed;
    choose_kept(list, batch, classes, batch->primitive, batch->primitive);
    end_surface_draw(list, draw);
    if (batch->primitive != MESH_TRIANGLES)
        return;
    draw.shader.role = ROLE_PASS;
    draw.shader.effect = &list->state->context->cut;
    choose_kept(list, batch, classes, 1, 2);
    end_surface_draw(list, draw);
}

static bool add_surface(struct draw_list *list, struct error *err)
{
    const struct frame_state *state = list->state;
    const struct mesh_info *rest = &list->chunk->instance->rest;
    bool loose_only = state->surface == SURFACE_NONE || pieces_are_surface(state);
    if (loose_only && rest->lines == 0 && rest->points == 0)
        return true;

    const struct geometry *geometry = chunk_surface(list->chunk, &list->surface);
    const struct mesh *mesh = list->surface;
    size_t first = 0;
    while (loose_only && first < mesh->batch_count &&
           mesh->batches[first].primitive == MESH_TRIANGLES)
        first++;
    if (first == mesh->batch_count)
        return true;
    if (state->surface != SURFACE_CUT) {
        for (size_t i = first; i < mesh->batch_count; i++)
            add_whole(list, geometry, &geometry->batches[i]);
        return true;
    }
    const struct classification *classes = classify(list, geometry, err);
    if (!classes)
        return false;
    size_t kept = 0;
    while (kept < geometry->vertex_count && classes[kept].kept >= 0)
        kept++;
    for (size_t i = first; i < mesh->batch_count; i++) {
        if (kept == geometry->vertex_count)
            add_whole(list, geometry, &geometry->batches[i]);
        else
            add_cut(list, geometry, &geometry->batches[i], classes);
    }
    geometry_unmap_classes();
    return true;
}

enum { CELL_COST = 10 }; /* Making a cell takes about the time and memory of emitting this many. */

/* Opaque pieces go from near to far, so that what they hide is never shaded. */
static void sort_pieces(struct draw_list *list, const struct classification *classes, bool blended)
{
    size_t count;
    uint32_t *indices = pending_indices(list, &count);
    if (!indices)
        return;
    float *order = memory_alloc(count / 3, sizeof *order);
    for (size_t i = 0; i < count / 3; i++)
        order[i] = classes[indices[3 * i] / 3].view_depth *
                   (float)((blended ? 1 : -1) / list->state->view.radius);
    depth_sort_by(order, MESH_TRIANGLES, indices, count);
    free(order);
}

static void add_pass(struct draw_list *list, struct draw draw, size_t index,
                     const struct classification *classes)
{
    const struct frame_state *state = list->state;
    const struct effect_pass *pass = &state->effect->passes[index];
    for (uint32_t i = draw.first_index; i < draw.first_index + draw.index_count; i += 3) {
        if (classes[i / 3].passes & 1U << index) {
            add_indices(list, (uint32_t[]){i, i + 1, i + 2}, 3);
            list->emitted += (int64_t)pass->triangles * pass->copies;
        }
    }
    if (!scene_exports_geometry(state->scene))
        sort_pieces(list, classes, draw.material.alpha == ALPHA_BLEND);
    draw.shader = (struct shader_key){ROLE_PASS, state->effect, index, draw.shader.features};
    draw.cull = effect_evaluate(state->effect, pass->cull, &state->inputs) != 0;
    end_draw(list, draw);
}

static void add_untouched(struct draw_list *list, struct draw draw,
                          const struct classification *classes)
{
    for (uint32_t i = draw.first_index; i < draw.first_index + draw.index_count; i += 3)
        if (classes[i / 3].kept >= 0 && !classes[i / 3].passes)
            add_indices(list, (uint32_t[]){i, i + 1, i + 2}, 3);
    end_draw(list, draw);
}

static bool check_cells(const struct frame_state *state, const struct mesh_info *info,
                        struct error *err)
{
    double count = state->cell_size > 0 ? cells_estimate(info, state->cell_size) : 0;
    double most = (double)state->context->max_emitted / CELL_COST;
    return count <= most ||
           fail(err, ERR_LIMIT,
                "the surface would have about %.0f cells, past the limit of %.0f (a tenth of "
                "--max-emitted)",
                count, most);
}

static bool check_emitted(const struct draw_list *list, struct error *err)
{
    int64_t most = list->state->context->max_emitted;
    return list->emitted <= most ||
           fail(err, ERR_LIMIT,
                "the effect would emit %" PRId64 " triangles, past the limit of %" PRId64
                " (--max-emitted)",
                list->emitted, most);
}

static bool add_pieces(struct draw_list *list, struct error *err)
{
    const struct frame_state *state = list->state;
    if (state->effect->pass_count == 0)
        return true;
    if (!check_cells(state, &list->chunk->instance->rest, err))
        return false;
    const struct geometry *pieces = chunk_pieces(list->chunk);
    if (pieces->vertex_count == 0)
        return true;
    const struct classification *classes = classify(list, pieces, err);
    if (!classes)
        return false;
    for (size_t i = 0; i < pieces->batch_count; i++) {
        struct draw draw = plain_draw(list, pieces, &pieces->batches[i]);
        draw.opened = state->surface == SURFACE_CUT && pieces->batches[i].closed;
        draw.cull = draw.cull && !draw.opened;
        if (pieces_are_surface(state))
            add_untouched(list, draw, classes);
        for (size_t pass = 0; pass < state->effect->pass_count; pass++)
            add_pass(list, draw, pass, classes);
    }
    geometry_unmap_classes();
    return check_emitted(list, err);
}

/* A matcap is too coarse for a sharp reflection. It is also looked up by normals turned toward the
 * eye at each vertex, which holds across a large triangle only if the eye is well away. */
static bool suits_matcap(const struct frame_state *state, const struct draw *draw)
{
    const struct effect_pass *pass = shader_key_pass(&draw->shader);
    return !environment_is_used(state->scene) &&
           draw->material.roughness >= 0.3 + 0.2 * draw->material.metallic &&
           (state->view.orthographic || vec_length(state->view.eye) > state->view.radius + 0.9) &&
           !(pass && pass->faceted);
}

/* Every matcap of a frame must fit at once, and baking many would cost more than it saves. */
static bool find_matcap(const struct frame_state *state, struct draw *draw, struct error *err)
{
    const struct mesh_material *material = &draw->material;
    if (draw->shader.features || shader_key_is_shaded(&draw->shader) ||
        material->alpha != ALPHA_OPAQUE ||
        draw->instance->asset->material_count > MATCAP_COUNT / SCENE_MAX_MESHES ||
        !suits_matcap(state, draw))
        return true;
    const float *color = material->base_color;
    struct matcap_key key = {{color[0], color[1], color[2]},
                             material->metallic,
                             material->roughness,
                             (float)state->scene->exposure};
    draw->matcap = matcaps_get(&state->context->matcaps, &state->context->programs, &key, err);
    return draw->matcap;
}

/* Opaque draws come first, then blended pieces, then blended surfaces from far to near. */
static int compare_draws(const void *first, const void *second)
{
    const struct draw *a = first, *b = second;
    int layers = (a->material.alpha == ALPHA_BLEND) + a->sorted -
                 (b->material.alpha == ALPHA_BLEND) - b->sorted;
    if (layers == 0 && a->view_depth != b->view_depth)
        return a->view_depth < b->view_depth ? -1 : 1;
    return layers ? layers : a->number - b->number;
}

static bool order_draws(struct draw_list *list, struct error *err)
{
    struct draw *draws = BUFFER_ITEMS(&list->draws, struct draw);
    size_t count = BUFFER_COUNT(&list->draws, struct draw);
    for (size_t i = 0; i < count; i++) {
        draws[i].number = (int)i;
        if (list->state->is_picture && !find_matcap(list->state, &draws[i], err))
            return false;
    }
    if (count > 1)
        qsort(draws, count, sizeof *draws, compare_draws);
    return true;
}

/* Makes the draws of the list's chunks. */
static bool fill(struct draw_list *list, struct error *err)
{
    bool ok = true;
    glGenBuffers(1, &list->element_buffer);
    for (list->chunk = list->chunks; ok && list->chunk < list->chunks + list->chunk_count;
         list->chunk++)
        ok = add_surface(list, err) && add_pieces(list, err);
    if (ok) {
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, list->element_buffer);
        glBufferData(GL_ELEMENT_ARRAY_BUFFER, (GLsizeiptr)list->indices.size, list->indices.data,
                     GL_STREAM_DRAW);
    }
    buffer_finish(&list->indices);
    return ok && order_draws(list, err);
}

static void list_finish(struct draw_list *list)
{
    for (size_t i = 0; i < list->chunk_count; i++)
        chunk_finish(&list->chunks[i]);
    glDeleteBuffers(1, &list->element_buffer);
    buffer_finish(&list->draws);
}

bool draw_list_begin(struct frame_state *state, struct error *err)
{
    struct draw_list *list = state->draws = NEW(struct draw_list);
    list->state = state;
    list->chunk_count = state->instance_count;
    for (size_t i = 0; i < state->instance_count; i++)
        list->chunks[i] = (struct chunk){state, .instance = &state->instances[i]};
    return fill(list, err);
}

void draw_list_end(struct frame_state *state)
{
    list_finish(state->draws);
    free(state->draws);
    state->draws = NULL;
}

/* One run through a frame's opaque draws, or through its blended ones. */
struct sweep {
    const struct frame_state *state;
    bool blended;
    draw_visitor *visit;
    void *context;
    struct error *err;
    int64_t emitted;
    bool met_blended; /* A later chunk has had a blended draw. */
};

static bool sweep_list(const struct sweep *sweep, const struct draw_list *list)
{
    const struct draw *draws = BUFFER_ITEMS(&list->draws, struct draw);
    for (size_t i = 0; i < BUFFER_COUNT(&list->draws, struct draw); i++)
        if ((draws[i].material.alpha == ALPHA_BLEND) == sweep->blended &&
            !sweep->visit(sweep->context, &draws[i], sweep->err))
            return false;
    return true;
}

static bool sweep_chunk(struct sweep *sweep, const struct instance *instance, uint32_t index)
{
    struct draw_list list = {
        sweep->state, {{sweep->state, instance, .index = index}}, 1, .emitted = sweep->emitted};
    bool ok = fill(&list, sweep->err) && sweep_list(sweep, &list);
    size_t count = BUFFER_COUNT(&list.draws, struct draw);
    sweep->met_blended |=
        count > 0 &&
        BUFFER_ITEMS(&list.draws, struct draw)[count - 1].material.alpha == ALPHA_BLEND;
    sweep->emitted = list.emitted;
    list_finish(&list);
    return ok;
}

/* Blended chunks go from far to near, and opaque ones the other way, to hide more. */
static bool sweep_later_chunks(struct sweep *sweep, const struct instance *instance)
{
    size_t count = instance->asset->chunk_count - 1;
    if (count == 0)
        return true;
    struct vec toward_eye = basis_leave(&instance->upright, sweep->state->view.axes.z);
    double scale =
        sweep->state->is_picture ? (sweep->blended ? 1 : -1) / sweep->state->view.radius : 0;
    uint32_t *order = memory_alloc(count, sizeof *order);
    float *depths = memory_alloc(count, sizeof *depths);
    for (uint32_t i = 0; i < count; i++) {
        struct vec centre =
            vec_sub(measure_chunk_centre(&instance->pose, i + 1), instance->space.centre);
        order[i] = i + 1;
        depths[i] = clamp_finite(
            (float)(scale * vec_dot(centre, toward_eye) / instance->space.radius), -1, 1);
    }
    depth_sort_by(depths, MESH_POINTS, order, count);

    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = sweep_chunk(sweep, instance, order[i]);
    free(depths);
    free(order);
    return ok;
}

bool draw_list_visit(const struct frame_state *state, draw_visitor *visit, void *context,
                     struct error *err)
{
    struct sweep sweep = {state, false, visit, context, err, .emitted = state->draws->emitted};
    bool ok = sweep_list(&sweep, state->draws);
    for (size_t i = 0; ok && i < state->instance_count; i++)
        ok = sweep_later_chunks(&sweep, &state->instances[i]);

    sweep.blended = true;
    sweep.emitted = state->draws->emitted;
    for (size_t i = 0; ok && sweep.met_blended && i < state->instance_count; i++)
        ok = sweep_later_chunks(&sweep, &state->instances[i]);
    return ok && sweep_list(&sweep, state->draws);
}
