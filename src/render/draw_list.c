#include "render/draw_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "mesh/cells.h"
#include "render/chunk.h"
#include "render/uniforms.h"
#include "scene/selection.h"

/* Emitted vertices are visited, and their memory used again, once they take this much. */
#define VERTEX_BYTES (60 * MIB)

/* The draws of some chunks: the first of each model, or one later chunk. */
struct draw_list {
    const struct frame_state *state;
    struct chunk chunks[SCENE_MAX_MESHES];
    size_t chunk_count;
    struct buffer draws;    /* struct draw, in the order to draw them. */
    struct buffer indices;  /* uint32_t, of the draws that take only some primitives. */
    int64_t emitted;        /* Triangles, by the frame's passes so far, at most. */
    struct emitted *output; /* Where the passes' triangles go. */
    bool has_vertices;      /* They have all fitted there at once, and need not be emitted again. */

    /* The rest serves while the list is being made. */
    struct chunk *chunk;
    const struct mesh *surface; /* That chunk's mesh at its level of detail, or a side of it. */
    bool is_opened;             /* Some of that mesh is not drawn. */
    size_t used;                /* How many of the indices belong to a draw. */
};

static void recolor(struct mesh_material *material, struct color color)
{
    vec_to_floats((struct vec){color.r, color.g, color.b}, material->base_color);
    vec_to_floats((struct vec){0}, material->emissive);
    material->base_color[3] = (float)color.a;
    material->alpha = color.a < 1 ? ALPHA_BLEND : ALPHA_OPAQUE;
    material->layers.transmission = 0;
    vec_to_floats((struct vec){0}, material->layers.sheen_color);
    vec_to_floats((struct vec){1, 1, 1}, material->layers.specular_color);
    material->maps[MAP_SPECULAR_COLOR].texture = 0;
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
    if (material.flags & MATERIAL_UNLIT) {
        material.layers.transmission = 0;
        for (enum mesh_map_kind kind = 0; kind < MAP_COUNT; kind++)
            if (kind != MAP_BASE_COLOR && kind != MAP_EMISSIVE)
                material.maps[kind].texture = 0;
    }
    return material;
}

static void find_maps(const struct frame_state *state, struct draw *draw)
{
    if (!draw->vertices.uvs || !(state->is_picture || state->scene->format == FORMAT_GLB))
        return;
    struct gpu_cache_key key = {draw->instance->id, .kind = CACHED_TEXTURES};
    textures_find(&gpu_cache_get(&state->context->cache, key, &(bool){false})->textures,
                  state->context->threads, draw->instance->asset, &draw->material, draw->maps);
}

/* A draw with the batch's material, and no primitives yet. */
static struct draw empty_draw(const struct draw_list *list, struct vertex_arrays vertices,
                              const struct mesh_batch *batch)
{
    const struct scene *scene = list->state->scene;
    const struct instance *instance = list->chunk->instance;
    const struct mesh_material *own =
        &instance->asset->materials[instance->materials[batch->material]];
    struct draw draw = {.instance = instance,
                        .override = selection_override(scene, instance->asset, own),
                        .batch = batch,
                        .primitive = (enum mesh_primitive)batch->primitive,
                        .vertices = vertices};
    draw.material = overridden(*own, draw.override, scene->lighting);
    draw.vertices.colors = isnan(draw.override->color.r) ? vertices.colors : NULL;

    /* The front of a volume already accounts for all of its thickness. */
    const struct mesh_layers *layers = &draw.material.layers;
    draw.cull = draw.material.flags & MATERIAL_ONE_SIDED ||
                (batch->closed && layers->transmission > 0 && layers->thickness > 0);
    find_maps(list->state, &draw);
    return draw;
}

static struct draw surface_draw(const struct draw_list *list, const struct mesh_batch *batch)
{
    const struct mesh *mesh = list->surface;
    struct draw draw =
        empty_draw(list,
                   (struct vertex_arrays){mesh->vertex_count, mesh->positions, mesh->normals,
                                          mesh->colors, mesh->uvs, .tangents = mesh->tangents},
                   batch);
    if (list->state->region.is_set)
        draw.vertices.rest_positions = chunk_rest_positions(list->chunk, mesh);
    draw.mesh = mesh;
    draw.opened = list->is_opened && batch->closed;
    draw.cull = draw.cull && !draw.opened;
    return draw;
}

static void add_indices(struct draw_list *list, const uint32_t *indices, size_t count)
{
    buffer_append(&list->indices, indices, count * sizeof *indices);
}

/* Closes a draw of the indices added since the last one, in several parts if its pass may emit
 * much. Those indices may still move, so the draw is pointed at them later. */
static void end_draw(struct draw_list *list, struct draw draw)
{
    size_t left = (BUFFER_COUNT(&list->indices, uint32_t) - list->used) / draw.primitive;
    size_t most = draw.pass ? emitter_most_sources(list->state, &draw) : left;
    list->used = BUFFER_COUNT(&list->indices, uint32_t);
    for (; left > 0; left -= draw.source_count) {
        draw.count = draw.source_count = MIN(left, most);
        *BUFFER_PUSH(&list->draws, struct draw) = draw;
    }
}

/* Makes current the program that asks the effect about the chunk. */
static bool use_program(const struct draw_list *list, enum shader_role role, struct error *err)
{
    const struct frame_state *state = list->state;
    struct shader_key key = {role, state->effect, 0,
                             role == ROLE_CLASSIFY && state->region.is_set ? FEATURE_REGION : 0};
    GLuint program = programs_use(&state->context->programs, &key, err);
    if (program)
        uniforms_set_frame(program, state, list->chunk->instance);
    return program;
}

/* Whether the effect takes over the file's own triangles, each of them whole or not at all. */
static bool pieces_are_surface(const struct frame_state *state)
{
    bool leaves_some = state->surface == SURFACE_CUT ||
                       (state->effect->surface == SURFACE_NONE && state->region.is_set);
    return leaves_some && state->cell_size == 0 && state->effect->pass_count > 0;
}

/* Outside a region, the first mesh is untouched and a second one is absent. */
static bool is_first(const struct draw_list *list)
{
    return list->chunk->instance == list->state->instances;
}

static void add_whole(struct draw_list *list, const struct mesh_batch *batch, bool shaded)
{
    const struct frame_state *state = list->state;
    struct draw draw = surface_draw(list, batch);
    struct view view = instance_view(state, draw.instance);
    bool hides_inside = batch->closed && !draw.opened && draw.material.alpha == ALPHA_OPAQUE &&
                        draw.material.layers.transmission == 0 &&
                        view_is_outside(&view, draw.instance->extent);
    draw.shaded = shaded;
    draw.cull = !draw.shaded && (draw.cull || hides_inside);
    draw.indices = list->surface->indices + batch->first_index;
    draw.count = batch->index_count / batch->primitive;
    *BUFFER_PUSH(&list->draws, struct draw) = draw;
}

/* Draws the batch's primitives whose vertices are all kept, and appends the indices of the
 * triangles that have only some kept to `crossing`. */
static void add_kept(struct draw_list *list, const struct mesh_batch *batch, const float *kept,
                     struct buffer *crossing)
{
    const uint32_t *indices = list->surface->indices + batch->first_index;
    size_t corners = batch->primitive, run_start = 0;
    for (size_t i = 0; i < batch->index_count; i += corners) {
        size_t count = 0;
        for (size_t k = 0; k < corners; k++)
            count += kept[indices[i + k]] >= 0;
        if (count == corners)
            continue;
        if (run_start < i)
            add_indices(list, indices + run_start, i - run_start);
        run_start = i + corners;
        if (count > 0 && batch->primitive == MESH_TRIANGLES)
            buffer_append(crossing, indices + i, sizeof(uint32_t[3]));
    }
    add_indices(list, indices + run_start, batch->index_count - run_start);
    end_draw(list, surface_draw(list, batch));
}

/* The trimmed triangles come after all the whole ones, so that each kind is handled in one go. */
static void add_cut(struct draw_list *list, const struct geometry *geometry, const float *kept)
{
    const struct mesh *mesh = list->surface;
    struct buffer crossing = {0};
    size_t *starts = memory_alloc(mesh->batch_count + 1, sizeof *starts);
    for (size_t i = 0; i < mesh->batch_count; i++) {
        if (!pieces_are_surface(list->state) || mesh->batches[i].primitive != MESH_TRIANGLES)
            add_kept(list, &mesh->batches[i], kept, &crossing);
        starts[i + 1] = BUFFER_COUNT(&crossing, uint32_t);
    }
    for (size_t i = 0; i < mesh->batch_count; i++) {
        if (starts[i] == starts[i + 1])
            continue;
        struct draw draw = surface_draw(list, &mesh->batches[i]);
        draw.effect = &list->state->context->cut;
        draw.pass = draw.effect->passes;
        draw.geometry = geometry;
        add_indices(list, BUFFER_ITEMS(&crossing, uint32_t) + starts[i], starts[i + 1] - starts[i]);
        end_draw(list, draw);
    }
    free(starts);
    buffer_finish(&crossing);
}

/* Adds a mesh that is not cut. Without a surface it keeps only its lines and points. */
static void add_uncut(struct draw_list *list, const struct mesh *mesh, enum effect_surface surface)
{
    bool loose_only = surface == SURFACE_NONE || pieces_are_surface(list->state);
    list->surface = mesh;
    for (size_t i = 0; i < mesh->batch_count; i++)
        if (!loose_only || mesh->batches[i].primitive != MESH_TRIANGLES)
            add_whole(list, &mesh->batches[i], surface == SURFACE_SHADED);
}

/* Adds what the effect's kept() leaves of a mesh, unless that is all of it. `is_cut` says which. */
static bool add_if_cut(struct draw_list *list, const struct mesh *mesh, bool *is_cut,
                       struct error *err)
{
    const struct geometry *geometry = chunk_surface_geometry(list->chunk, mesh);
    const float *kept = use_program(list, ROLE_KEPT, err)
                            ? geometry_find_kept(geometry, list->state->effect->anchored, err)
                            : NULL;
    if (!kept)
        return false;
    size_t first_lost = 0;
    while (first_lost < mesh->vertex_count && kept[first_lost] >= 0)
        first_lost++;
    *is_cut = first_lost < mesh->vertex_count;
    list->is_opened |= *is_cut;
    list->surface = mesh;
    if (*is_cut)
        add_cut(list, geometry, kept);
    geometry_unmap_answers();
    return true;
}

/* The part of the chunk's mesh that the effect's `surface` applies to. */
static const struct mesh *affected_surface(const struct draw_list *list, const struct mesh *whole)
{
    const struct frame_state *state = list->state;
    const struct frame_region *region = &state->region;
    bool is_kept =
        state->surface == SURFACE_WHOLE || (state->surface == SURFACE_SHADED && !state->is_picture);
    if (!region->is_set || (is_kept && is_first(list)))
        return whole;
    /* The real surface runs on under the first cells, so that it leaves no gap. A second mesh that
     * the effect fades in by itself is made of pieces all across the soft edge. */
    double overlap = state->cell_size > 0 && state->surface != SURFACE_SHADED ? region->margin : 0;
    double second = state->effect->fade == FADE_OWN ? fmax(region->fade - overlap, 0) : 0;
    chunk_split(list->chunk, whole, is_first(list) ? overlap : second);
    return &list->chunk->affected.mesh;
}

static bool add_surface(struct draw_list *list, struct error *err)
{
    const struct frame_state *state = list->state;
    const struct mesh_info *rest = &list->chunk->instance->rest;
    bool loose_only =
        pieces_are_surface(state) || (state->surface == SURFACE_NONE && !state->region.is_set);
    if (loose_only && rest->lines == 0 && rest->points == 0)
        return true;

    const struct mesh *whole = chunk_surface(list->chunk),
                      *affected = affected_surface(list, whole);
    enum effect_surface surface = affected->index_count > 0 ? state->surface : SURFACE_WHOLE;
    bool is_split = affected != whole, is_cut = false;
    list->is_opened = is_split && (surface == SURFACE_NONE || !is_first(list));
    if (surface == SURFACE_CUT && !add_if_cut(list, affected, &is_cut, err))
        return false;

    bool is_unchanged = surface == SURFACE_WHOLE || (surface == SURFACE_CUT && !is_cut);
    if (!is_cut)
        add_uncut(list, is_unchanged && is_first(list) ? whole : affected, surface);
    if (is_split && is_first(list) && !is_unchanged)
        add_uncut(list, &list->chunk->untouched.mesh, SURFACE_WHOLE);
    return true;
}

enum { CELL_COST = 10 }; /* Making a cell takes about the time and memory of emitting this many. */

static struct draw pieces_draw(const struct draw_list *list, const struct pieces *pieces,
                               const struct mesh_batch *batch)
{
    struct vertex_arrays vertices = {pieces->corner_count, (const void *)pieces->positions,
                                     (const void *)pieces->normals, (const void *)pieces->colors,
                                     .uvs = (const void *)pieces->uvs};
    vertices.rest_positions =
        (const void *)(pieces->rest_positions ? pieces->rest_positions : pieces->positions);
    struct draw draw = empty_draw(list, vertices, batch);
    draw.pieces = pieces;
    draw.opened = list->state->surface == SURFACE_CUT && batch->closed;
    return draw;
}

/* Many translucent layers are slow to draw, and a mask is not. */
static void make_solid(struct mesh_material *material)
{
    material->layers.transmission = 0;
    if (material->alpha != ALPHA_BLEND)
        return;
    material->alpha = ALPHA_MASK;
    material->alpha_cutoff = fmaxf(material->base_color[3] / 2, 1.0f / 255);
}

static void add_pass(struct draw_list *list, struct draw draw, const struct geometry *geometry,
                     size_t index, const uint32_t *classes)
{
    const struct frame_state *state = list->state;
    const struct effect_pass *pass = &state->effect->passes[index];
    const struct mesh_batch *batch = draw.batch;
    for (uint32_t i = batch->first_index; i < batch->first_index + batch->index_count; i += 3) {
        if (classes[i / 3] & 1U << index) {
            add_indices(list, (uint32_t[]){i, i + 1, i + 2}, 3);
            list->emitted += (int64_t)pass->triangles * pass->copies;
        }
    }
    if (pass->solid)
        make_solid(&draw.material);
    draw.effect = state->effect;
    draw.pass = pass;
    draw.geometry = geometry;
    draw.shaded = pass->shaded;
    draw.cull = effect_evaluate(state->effect, pass->cull, &state->inputs) != 0;
    end_draw(list, draw);
}

static void add_untouched(struct draw_list *list, struct draw draw, const uint32_t *classes)
{
    const struct mesh_batch *batch = draw.batch;
    bool is_cut = list->state->surface == SURFACE_CUT;
    draw.opened = batch->closed;
    draw.cull = draw.cull && !draw.opened;
    for (uint32_t i = batch->first_index; i < batch->first_index + batch->index_count; i += 3)
        if (classes[i / 3] == CLASS_OUTSIDE ? is_first(list)
                                            : is_cut && classes[i / 3] == CLASS_KEPT)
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
    const struct pieces *pieces;
    const struct geometry *geometry = chunk_pieces(list->chunk, &pieces);
    if (pieces->corner_count == 0)
        return true;
    const uint32_t *classes =
        use_program(list, ROLE_CLASSIFY, err) ? geometry_classify(geometry, err) : NULL;
    if (!classes)
        return false;
    for (size_t i = 0; pieces_are_surface(state) && i < pieces->batch_count; i++)
        add_untouched(list, pieces_draw(list, pieces, &pieces->batches[i]), classes);
    for (size_t pass = 0; pass < state->effect->pass_count; pass++)
        for (size_t i = 0; i < pieces->batch_count; i++)
            add_pass(list, pieces_draw(list, pieces, &pieces->batches[i]), geometry, pass, classes);
    geometry_unmap_answers();
    return check_emitted(list, err);
}

/* Makes the draws of the list's chunks. */
static bool fill(struct draw_list *list, struct error *err)
{
    for (list->chunk = list->chunks; list->chunk < list->chunks + list->chunk_count; list->chunk++)
        if (!add_surface(list, err) || !add_pieces(list, err))
            return false;
    struct draw *draws = BUFFER_ITEMS(&list->draws, struct draw);
    for (size_t i = 0, first = 0; i < BUFFER_COUNT(&list->draws, struct draw); i++) {
        if (draws[i].source_count > 0)
            draws[i].indices = draws[i].sources = BUFFER_ITEMS(&list->indices, uint32_t) + first;
        first += draws[i].source_count * draws[i].primitive;
    }
    return true;
}

/* Runs the passes of the draws from `first` on, as far as there is room, and sets `end` there. */
static bool emit_some(struct draw_list *list, size_t first, size_t *end, struct error *err)
{
    struct draw *draws = BUFFER_ITEMS(&list->draws, struct draw);
    size_t count = BUFFER_COUNT(&list->draws, struct draw);
    struct emitted *output = list->output;
    output->vertices.size = output->indices.size = 0;
    for (*end = first; *end < count && output->vertices.size < VERTEX_BYTES;) {
        size_t taken = draws[*end].pass
                           ? emitter_run(list->state, draws + *end, count - *end, output, err)
                           : 1;
        if (taken == 0)
            return false;
        *end += taken;
    }
    for (size_t i = first, vertex = 0, index = 0; i < *end; i++) {
        if (draws[i].pass && draws[i].emitted_count > 0) {
            draws[i].emitted = BUFFER_ITEMS(&output->vertices, struct emitted_vertex) + vertex;
            draws[i].indices = BUFFER_ITEMS(&output->indices, uint32_t) + index;
            vertex += draws[i].emitted_count;
            index += 3 * draws[i].count;
        }
    }
    list->has_vertices = first == 0 && *end == count;
    return true;
}

static void list_finish(struct draw_list *list)
{
    for (size_t i = 0; i < list->chunk_count; i++)
        chunk_finish(&list->chunks[i]);
    buffer_finish(&list->indices);
    buffer_finish(&list->draws);
}

bool draw_list_begin(struct frame_state *state, struct error *err)
{
    struct draw_list *list = state->draws = NEW(struct draw_list);
    list->state = state;
    list->output = &state->context->emitter.kept;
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

/* One run through a frame's draws. */
struct sweep {
    const struct frame_state *state;
    draw_visitor *visit;
    void *context;
    struct error *err;
    int64_t emitted;
    uint64_t next_id;
    struct emitted output; /* For later chunks. */
};

static bool sweep_list(struct sweep *sweep, struct draw_list *list)
{
    struct draw *draws = BUFFER_ITEMS(&list->draws, struct draw);
    size_t count = BUFFER_COUNT(&list->draws, struct draw);
    for (size_t first = 0, end = count; first < count; first = end) {
        if (!list->has_vertices && !emit_some(list, first, &end, sweep->err))
            return false;
        for (size_t i = first; i < end; i++) {
            draws[i].first_id = (uint32_t)sweep->next_id;
            sweep->next_id += draws[i].count;
        }
        if (sweep->next_id > UINT32_MAX)
            return fail(sweep->err, ERR_LIMIT, "a frame holds at most %" PRIu32 " primitives",
                        UINT32_MAX);
        if (!sweep->visit(sweep->context, draws + first, end - first, sweep->err))
            return false;
    }
    return true;
}

static bool sweep_chunk(struct sweep *sweep, const struct instance *instance, uint32_t index)
{
    struct draw_list list = {sweep->state,
                             {{sweep->state, instance, .index = index}},
                             1,
                             .emitted = sweep->emitted,
                             .output = &sweep->output};
    bool ok = fill(&list, sweep->err) && sweep_list(sweep, &list);
    sweep->emitted = list.emitted;
    list_finish(&list);
    return ok;
}

bool draw_list_visit(const struct frame_state *state, draw_visitor *visit, void *context,
                     struct error *err)
{
    struct sweep sweep = {state, visit, context, err, state->draws->emitted, .next_id = 1};
    bool ok = sweep_list(&sweep, state->draws);
    for (const struct instance *instance = state->instances;
         instance < state->instances + state->instance_count; instance++)
        for (uint32_t index = 1; ok && index < instance->asset->chunk_count; index++)
            ok = sweep_chunk(&sweep, instance, index);
    emitted_finish(&sweep.output);
    return ok;
}
