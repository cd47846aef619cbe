#include "render/detail.h"

#include "scene/selection.h"

/* Together these keep the share of covered pixels that change by over 24/255 under 1%. */
#define SHAPE_PIXELS 0.8
#define TEXTURE_PIXELS 0.3
#define MATTE_RADIANS 0.17
#define MIRROR_RADIANS 0.045
#define COLOR_STEP 0.07
#define OUTLINE_SHARE 0.0014

/* From nearer, one patch fills the picture, and errors over the whole surface say little of it. */
#define CLOSE_UP 0.25

/* From 0 for a matte surface to 1 for a mirror. A roughness map counts as the glossiest. */
static double gloss_of(const struct material_override *wanted, const struct mesh_material *material)
{
    bool mapped = material->maps[MAP_METALLIC_ROUGHNESS].texture;
    double metallic = isnan(wanted->metallic) ? material->metallic : wanted->metallic;
    double roughness = !isnan(wanted->roughness) ? wanted->roughness
                       : mapped                  ? 0
                                                 : material->roughness;
    return fmin(fmax(1.3 - roughness / (0.3 + 0.35 * metallic), 0), 1);
}

double detail_gloss(const struct scene *scene, const struct asset *asset, const uint32_t *materials)
{
    double gloss = 0;
    for (const struct mesh *mesh = asset->meshes; mesh < asset->meshes + asset->mesh_count;
         mesh++) {
        for (size_t i = 0; mesh->level_count > 0 && i < mesh->batch_count; i++) {
            const struct mesh_material *material =
                &asset->materials[materials[mesh->batches[i].material]];
            gloss = fmax(gloss, gloss_of(selection_override(scene, asset, material), material));
        }
    }
    return gloss;
}

bool detail_tolerance(const struct scene *scene, const struct view *view, struct vec extent,
                      double gloss, struct mesh_errors *tolerated)
{
    if (scene->detail == DETAIL_FULL || scene_exports_geometry(scene) ||
        (!view->orthographic && view_distance_to(view, extent) < CLOSE_UP))
        return false;
    double depth = view->orthographic ? 1 : fmax(vec_length(view->eye) - 0.7, 0);
    double pixel = 2 * view->half_height * depth / (double)scene->height;
    double radians = MATTE_RADIANS * pow(MIRROR_RADIANS / MATTE_RADIANS, gloss);
    double gain = sqrt(fmax(scene->exposure, 1));
    *tolerated = (struct mesh_errors){
        .distance = (float)(SHAPE_PIXELS * pixel),
        .texture = (float)(TEXTURE_PIXELS * pixel),
        .normal = (float)(radians / gain),
        .color = (float)(COLOR_STEP / gain),
        .outline = (float)OUTLINE_SHARE,
    };
    return true;
}
