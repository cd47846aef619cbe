#include "render/detail.h"

#include "mesh/levels.h"
#include "mesh/shape.h"
#include "scene/selection.h"

/* With the limits of levels.h, these keep the share of covered pixels that change by over 24/255
 * under 1%. */
#define SHAPE_PIXELS 0.8
#define TEXTURE_PIXELS 0.25
#define MIRROR_RADIANS 0.022

/* As a share of the radius. In a thumbnail nearly every pixel lies on an edge of the texture, where
 * the size of the triangles shows in the filtering, so larger pixels allow no coarser level. */
#define MAX_TEXTURE_SLIP 0.0009

/* From nearer, one patch fills the picture, and errors over the whole surface say little of it. */
#define CLOSE_UP 0.25

/* From 0 for a matte surface to 1 for a mirror. */
static double gloss_of_layer(double metallic, double roughness)
{
    return fmin(fmax(1.3 - roughness / (0.3 + 0.35 * metallic), 0), 1);
}

/* A roughness map counts as the glossiest. Glass bends what lies behind it as a mirror does. */
static double gloss_of(const struct material_override *wanted, const struct mesh_material *material)
{
    const struct mesh_layers *layers = &material->layers;
    double metallic = isnan(wanted->metallic) ? material->metallic : wanted->metallic;
    double roughness = !isnan(wanted->roughness)                        ? wanted->roughness
                       : material->maps[MAP_METALLIC_ROUGHNESS].texture ? 0
                                                                        : material->roughness;
    double coat_roughness =
        material->maps[MAP_CLEARCOAT_ROUGHNESS].texture ? 0 : layers->clearcoat_roughness;
    return fmax(gloss_of_layer(layers->transmission > 0 ? 1 : metallic, roughness),
                layers->clearcoat > 0 ? gloss_of_layer(0, coat_roughness) : 0);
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

/* The model in effect space: a box, and the radius of the sphere about it. */
struct bounds {
    struct vec centre, extent;
    double radius;
};

/* Far strays put the eye inside the model's box. The core then stands for the model, as long as the
 * eye is nearer to it than to any stray triangle. */
static struct bounds bounds_for(const struct scene *scene, const struct view *view,
                                const struct mesh_info *rest)
{
    struct basis upright = view_upright(scene, rest);
    struct vec centre = basis_enter(&upright, vec_from_floats(rest->shape.core_centre));
    double half = rest->shape.core_radius;
    if (vec_length(vec_sub(view->eye, centre)) < SHAPE_PART_REACH / 2 * half)
        return (struct bounds){centre, {half, half, half}, sqrt(3) * half};
    return (struct bounds){{0, 0, 0}, vec_abs(basis_enter(&upright, mesh_extent(rest))), 1};
}

bool detail_tolerance(const struct scene *scene, struct view view, const struct mesh_info *rest,
                      double gloss, struct mesh_errors *tolerated)
{
    struct bounds bounds = bounds_for(scene, &view, rest);
    view.eye = vec_sub(view.eye, bounds.centre);
    if (scene->detail == DETAIL_FULL || scene_exports_geometry(scene) ||
        (!view.orthographic && view_distance_to(&view, bounds.extent) < CLOSE_UP * bounds.radius))
        return false;
    double depth = view.orthographic ? 1 : fmax(vec_length(view.eye) - 0.7 * bounds.radius, 0);
    double pixel = 2 * view.half_height * depth / (double)scene->height;
    double radians = LEVELS_MAX_NORMAL_ERROR * pow(MIRROR_RADIANS / LEVELS_MAX_NORMAL_ERROR, gloss);
    double gain = sqrt(fmax(scene->exposure, 1));
    *tolerated = (struct mesh_errors){
        .distance = (float)(SHAPE_PIXELS * pixel),
        .texture = (float)fmin(TEXTURE_PIXELS * pixel, MAX_TEXTURE_SLIP * bounds.radius),
        .normal = (float)(radians / gain),
        .color = (float)(LEVELS_MAX_COLOR_ERROR / gain),
        .outline = (float)(LEVELS_MAX_OUTLINE_ERROR / (1 + 2 * gloss)),
    };
    return true;
}
