#include "render/stage.h"

#include <inttypes.h>

#include "base/macros.h"
#include "render/device.h"
#include "render/uniforms.h"

/* A stage while its draws are being chosen. */
struct casting {
    struct stage *stage;
    struct buffer indices; /* uint32_t, for studio->chosen */
    int64_t emitted;
};

static struct actor actor_of(const struct scene *scene, const struct mesh *mesh, uint64_t id)
{
    const struct mesh_info *info = mesh->info;
    struct basis upright = view_upright(scene, info);
    struct vec half = basis_enter(&upright, vec_scale(vec_sub(info->max, info->min), 0.5));
    half = vec_scale(vec_max(half, vec_scale(half, -1)), 1 / info->radius);
    return (struct actor){mesh, id, upright, half};
}

static struct mesh_material overridden(struct mesh_material material, const struct scene *scene)
{
    const struct material_override *wanted = &scene->material;
    if (!isnan(wanted->color.r)) {
        vec_to_floats((struct vec){wanted->color.r, wanted->color.g, wanted->color.b},
                      material.base_color);
        material.base_color[3] = (float)wanted->color.a;
        material.alpha = wanted->color.a < 1 ? ALPHA_BLEND : ALPHA_OPAQUE;
    }
    material.metallic = isnan(wanted->metallic) ? material.metallic : (float)wanted->metallic;
    material.roughness = isnan(wanted->roughness) ? material.roughness : (float)wanted->roughness;
    material.flags |= scene->lighting == LIGHTING_UNLIT ? MATERIAL_UNLIT : 0;
    return material;
}

/* A draw of a whole batch, plainly and from both sides unless its material has one. */
static struct draw draw_of(const struct stage *stage, const struct actor *actor,
                           const struct geometry *geometry, const struct mesh_batch *batch)
{
    struct mesh_material material =
        overridden(actor->mesh->materials[batch->material], stage->scene);
    bool colors = actor->mesh->colors && isnan(stage->scene->material.color.r);
    return (struct draw){
        .recipe = {.role = ROLE_SURFACE, .features = colors ? FEATURE_COLORS : 0},
        .actor = actor,
        .geometry = geometry,
        .material = material,
        .primitive = (enum mesh_primitive)batch->primitive,
        .cull = material.flags & MATERIAL_ONE_SIDED,
        .indices = geometry->indices,
        .first_index = batch->first_index,
        .index_count = batch->index_count,
    };
}

static bool seen_from_outside(const struct stage *stage, const struct actor *actor)
{
    const struct view *view = &stage->view;
    if (!view->orthographic)
        return view_clearance(view, actor->extent) > 0.01;
    struct vec z = view->axes.z;
    return vec_dot(z, view->eye) > vec_dot(vec_max(z, vec_scale(z, -1)), actor->extent);
}

static void add_whole(struct stage *stage, const struct actor *actor)
{
    const struct geometry *geometry =
        residents_mesh(&stage->studio->residents, actor->id, actor->mesh);
    for (size_t i = 0; i < geometry->batch_count; i++) {
        const struct mesh_batch *batch = &geometry->batches[i];
        struct draw draw = draw_of(stage, actor, geometry, batch);
        draw.cull |=
            batch->closed && draw.material.alpha == ALPHA_OPAQUE && seen_from_outside(stage, actor);
        *BUFFER_PUSH(&stage->draws, struct draw) = draw;
    }
}

static void choose(struct casting *casting, uint32_t a, uint32_t b, uint32_t c)
{
    buffer_append(&casting->indices, (uint32_t[]){a, b, c}, 3 * sizeof a);
}

/* Adds a draw of what has been chosen since the indices numbered `first`. */
static void add_chosen(struct casting *casting, struct draw draw, size_t first)
{
    draw.indices = casting->stage->studio->chosen;
    draw.first_index = first;
    draw.index_count = BUFFER_COUNT(&casting->indices, uint32_t) - first;
    if (draw.index_count > 0)
        *BUFFER_PUSH(&casting->stage->draws, struct draw) = draw;
}

static const struct verdict *begin_verdicts(struct stage *stage, const struct actor *actor,
                                            const struct geometry *geometry, struct error *err)
{
    struct glsl_recipe recipe = {.role = ROLE_CHOOSE, .effect = stage->effect};
    GLuint program = programs_use(&stage->studio->programs, &recipe, err);
    if (!program)
        return NULL;
    uniforms_set_stage(program, stage, actor);
    const struct verdict *verdicts = geometry_begin_verdicts(geometry);
    if (!verdicts && device_check(err))
        error_record(err, ERR_INTERNAL, "the renderer cannot map a buffer");
    return verdicts;
}

static void add_pass(struct casting *casting, struct draw draw, size_t index,
                     const struct verdict *verdicts)
{
    const struct stage *stage = casting->stage;
    const struct effect_pass *pass = &stage->effect->passes[index];
    size_t first = BUFFER_COUNT(&casting->indices, uint32_t);
    for (uint32_t i = draw.first_index; i < draw.first_index + draw.index_count; i += 3) {
        if (verdicts[i / 3].passes & 1U << index) {
            choose(casting, i, i + 1, i + 2);
            casting->emitted += pass->triangles;
        }
    }
    struct effect_inputs inputs = {.values = &stage->scene->params};
    draw.recipe = (struct glsl_recipe){ROLE_PASS, stage->effect, index, draw.recipe.features};
    draw.cull = effect_evaluate(stage->effect, pass->cull, &inputs) != 0;
    add_chosen(casting, draw, first);
}

static void add_untouched(struct casting *casting, struct draw draw, const struct verdict *verdicts)
{
    size_t first = BUFFER_COUNT(&casting->indices, uint32_t);
    for (uint32_t i = draw.first_index; i < draw.first_index + draw.index_count; i += 3)
        if (verdicts[i / 3].kept >= 0)
            choose(casting, i, i + 1, i + 2);
    add_chosen(casting, draw, first);
}

static bool add_pieces(struct casting *casting, const struct actor *actor, struct error *err)
{
    struct stage *stage = casting->stage;
    const struct effect *effect = stage->effect;
    double cell_size = effect_cell_size(effect, &stage->scene->params);
    const struct geometry *pieces =
        residents_pieces(&stage->studio->residents, actor->id, actor->mesh, cell_size);
    if (pieces->vertex_count == 0)
        return true;
    const struct verdict *verdicts = begin_verdicts(stage, actor, pieces, err);
    if (!verdicts)
        return false;
    for (size_t i = 0; i < pieces->batch_count; i++) {
        struct draw draw = draw_of(stage, actor, pieces, &pieces->batches[i]);
        if (effect->surface == SURFACE_CUT)
            add_untouched(casting, draw, verdicts);
        for (size_t pass = 0; pass < effect->pass_count; pass++)
            add_pass(casting, draw, pass, verdicts);
    }
    geometry_end_verdicts();
    return true;
}

static bool check_emitted(const struct casting *casting, struct error *err)
{
    const struct stage *stage = casting->stage;
    bool thins = param_find(effect_params(stage->effect), "density");
    return casting->emitted <= stage->studio->max_emitted ||
           fail(err, ERR_LIMIT,
                "the effect would emit %" PRId64 " triangles, past the limit of %" PRId64
                " (--max-emitted); raise params.cell_size%s",
                casting->emitted, stage->studio->max_emitted,
                thins ? " or lower params.density" : "");
}

static bool cast(struct casting *casting, struct error *err)
{
    struct stage *stage = casting->stage;
    for (const struct actor *actor = stage->actors; actor < stage->actors + stage->actor_count;
         actor++) {
        if (stage->effect->surface == SURFACE_WHOLE)
            add_whole(stage, actor);
        if (stage->effect->pass_count > 0 && !add_pieces(casting, actor, err))
            return false;
    }
    if (!check_emitted(casting, err))
        return false;
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, stage->studio->chosen);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, (GLsizeiptr)casting->indices.size, casting->indices.data,
                 GL_STREAM_DRAW);
    return true;
}

bool stage_init(struct stage *stage, struct studio *studio, const struct effect *effect,
                const struct frame *frame, const struct mesh *meshes, struct error *err)
{
    *stage = (struct stage){.studio = studio,
                            .scene = &frame->scene,
                            .effect = effect,
                            .view = view_of(&frame->scene, meshes[0].info),
                            .actor_count = frame->mesh_count};
    for (size_t i = 0; i < frame->mesh_count; i++)
        stage->actors[i] = actor_of(&frame->scene, &meshes[i], frame->mesh_ids[i]);

    struct casting casting = {.stage = stage};
    bool ok = cast(&casting, err);
    buffer_finish(&casting.indices);
    return ok;
}

void stage_finish(struct stage *stage)
{
    buffer_finish(&stage->draws);
}
