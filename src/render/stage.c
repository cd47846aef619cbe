#include "render/stage.h"

#include <stdlib.h>

#include "render/casting.h"
#include "render/detail.h"

static struct actor actor_of(const struct stage *stage, const struct mesh *mesh, uint64_t id)
{
    const struct scene *scene = stage->scene;
    const struct mesh_info *info = mesh->info;
    struct basis upright = view_upright(scene, info);
    struct vec extent = vec_abs(basis_enter(&upright, mesh_extent(info)));
    return (struct actor){mesh, id, detail_level(scene, &stage->view, mesh, extent), upright,
                          extent};
}

static void recolor(struct mesh_material *material, struct color color)
{
    vec_to_floats((struct vec){color.r, color.g, color.b}, material->base_color);
    vec_to_floats((struct vec){0}, material->emissive);
    material->base_color[3] = (float)color.a;
    material->alpha = color.a < 1 ? ALPHA_BLEND : ALPHA_OPAQUE;
    material->flags &= ~(uint32_t)MATERIAL_UNLIT;
    material->maps[MAP_BASE_COLOR].texture = material->maps[MAP_EMISSIVE].texture = 0;
}

static struct mesh_material overridden(struct mesh_material material, const struct scene *scene)
{
    const struct material_override *wanted = &scene->material;
    if (!isnan(wanted->color.r))
        recolor(&material, wanted->color);
    material.metallic = isnan(wanted->metallic) ? material.metallic : (float)wanted->metallic;
    material.roughness = isnan(wanted->roughness) ? material.roughness : (float)wanted->roughness;
    if (scene->lighting == LIGHTING_UNLIT)
        material.flags |= MATERIAL_UNLIT;
    if (material.flags & MATERIAL_UNLIT)
        material.maps[MAP_METALLIC_ROUGHNESS].texture = material.maps[MAP_NORMAL].texture =
            material.maps[MAP_OCCLUSION].texture = 0;
    return material;
}

static unsigned features_of(const struct mesh_material *material, const struct mesh_batch *batch)
{
    unsigned features = material->alpha == ALPHA_MASK ? FEATURE_MASK : 0;
    for (unsigned kind = 0; kind < MAP_COUNT; kind++)
        features |= material->maps[kind].texture ? (unsigned)FEATURE_FIRST_MAP << kind : 0;
    features |= material->flags & MATERIAL_UNLIT ? FEATURE_UNLIT : 0;
    features |= vec_length(vec_from_floats(material->emissive)) > 0 ? FEATURE_EMISSIVE : 0;
    if (batch->primitive != MESH_TRIANGLES)
        features |= batch->primitive == MESH_POINTS ? FEATURE_POINTS : FEATURE_LINES;
    return features;
}

struct draw stage_plain_draw(const struct stage *stage, const struct actor *actor,
                             const struct geometry *geometry, const struct mesh_batch *batch)
{
    struct mesh_material material =
        overridden(actor->mesh->materials[batch->material], stage->scene);
    bool colors = actor->mesh->colors && isnan(stage->scene->material.color.r);
    return (struct draw){
        .recipe = {.role = ROLE_SURFACE,
                   .features = features_of(&material, batch) | (colors ? FEATURE_COLORS : 0)},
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

/* A swatch is too coarse for a sharp reflection. It is also looked up by normals turned toward the
 * eye at each vertex, which holds across a large triangle only if the eye is well away. */
static bool suits_swatch(const struct stage *stage, const struct draw *draw)
{
    const struct effect_pass *pass = glsl_pass(&draw->recipe);
    return draw->material.roughness >= 0.3 + 0.2 * draw->material.metallic &&
           (stage->view.orthographic || vec_length(stage->view.eye) > 1.9) &&
           !(pass && pass->faceted);
}

/* Every swatch of a frame must fit at once, and painting many would cost more than it saves. */
static bool find_swatch(struct stage *stage, struct draw *draw, struct error *err)
{
    const struct mesh_material *material = &draw->material;
    if (draw->recipe.features || glsl_is_shaded(&draw->recipe) || material->alpha != ALPHA_OPAQUE ||
        draw->actor->mesh->material_count > SWATCH_COUNT / SCENE_MAX_MESHES ||
        !suits_swatch(stage, draw))
        return true;
    const float *color = material->base_color;
    struct swatch_look look = {{color[0], color[1], color[2]},
                               material->metallic,
                               material->roughness,
                               (float)stage->scene->exposure};
    draw->swatch = swatches_get(&stage->studio->swatches, &stage->studio->programs, &look, err);
    return draw->swatch;
}

/* Opaque draws, then blended pieces, which hide each other, then blended surface, far to near. */
static int compare_draws(const void *first, const void *second)
{
    const struct draw *a = first, *b = second;
    int layers = (a->material.alpha == ALPHA_BLEND) + a->sorted -
                 (b->material.alpha == ALPHA_BLEND) - b->sorted;
    if (layers == 0 && a->nearness != b->nearness)
        return a->nearness < b->nearness ? -1 : 1;
    return layers ? layers : a->number - b->number;
}

bool stage_init(struct stage *stage, struct studio *studio, const struct effect *effect,
                const struct frame *frame, const struct mesh *meshes, struct error *err)
{
    *stage = (struct stage){.studio = studio,
                            .scene = &frame->scene,
                            .effect = effect,
                            .inputs = scene_effect_inputs(&frame->scene, meshes[0].info),
                            .view = view_of(&frame->scene, meshes[0].info),
                            .actor_count = frame->mesh_count};
    stage->cell_size = effect_cell_size(effect, &stage->inputs);
    stage->surface = effect_evaluate(effect, effect->hidden, &stage->inputs) != 0 ? SURFACE_NONE
                                                                                  : effect->surface;
    for (size_t i = 0; i < frame->mesh_count; i++)
        stage->actors[i] = actor_of(stage, &meshes[i], frame->mesh_ids[i]);
    if (!casting_run(stage, err))
        return false;

    struct draw *draws = BUFFER_ITEMS(&stage->draws, struct draw);
    size_t count = BUFFER_COUNT(&stage->draws, struct draw);
    bool pictured = !frame->survey && !scene_exports_geometry(stage->scene);
    for (size_t i = 0; i < count; i++) {
        draws[i].number = (int)i;
        if (pictured && !find_swatch(stage, &draws[i], err))
            return false;
    }
    if (count > 1)
        qsort(draws, count, sizeof *draws, compare_draws);
    return true;
}

void stage_finish(struct stage *stage)
{
    buffer_finish(&stage->draws);
}
