#include "scene/selection.h"

#include <inttypes.h>
#include <string.h>

#include "asset/pose.h"
#include "base/text.h"
#include "param/fields.h"
#include "scene/view.h"

static const char *const field_names[LIST_COUNT] = {
    [LIST_PARTS] = "part",
    [LIST_CLIPS] = "clip",
    [LIST_CAMERAS] = "camera.name",
    [LIST_VARIANTS] = "variant",
    [LIST_MATERIALS] = "material.only",
};

static bool refuse_name(const struct asset *asset, enum asset_list list, const char *name,
                        struct error *err)
{
    struct name_list known = {0};
    char digits[ASSET_INDEX_SIZE];
    size_t length = asset_list_length(asset, list);
    for (size_t i = 0; i < length; i++)
        if (!name_list_add(&known, asset_label(asset, list, i, digits)))
            break;
    error_record(err, ERR_BAD_VALUE,
                 length ? "%s \"%.80s\" is not in the model; the model's %s are %s"
                        : "%s \"%.80s\" is not in the model; the model has no %s%s",
                 field_names[list], name, asset_list_titles[list], name_list_end(&known, length));
    return fields_blame(err, field_names[list]);
}

static bool plate_is_empty(const struct asset *asset, uint32_t plate)
{
    for (size_t i = 0; i < asset->part_count; i++)
        if (asset->part_plates[i] == plate && asset->part_triangles[i] > 0)
            return false;
    return true;
}

/* A part is drawn whichever plate it is on. */
static bool bind_plate(struct scene *scene, const struct asset *asset, struct error *err)
{
    uint32_t plate = (uint32_t)scene->plate, count = asset->info->plates;
    if (plate > MAX(count, 1))
        return (count ? fail(err, ERR_BAD_VALUE,
                             "plate %" PRIu32 " is not in the model; its plates are 1 to %" PRIu32
                             ", or 0 for all",
                             plate, count)
                      : fail(err, ERR_BAD_VALUE,
                             "plate %" PRIu32 " is not in the model, which is no slicer project",
                             plate)) ||
               fields_blame(err, "plate");
    if (plate == 1 || scene->names[LIST_PARTS][0])
        return true;
    if (plate > 0 && plate_is_empty(asset, plate))
        return fail(err, ERR_MODEL_EMPTY, "plate %" PRIu32 " has nothing to draw; choose another",
                    plate) ||
               fields_blame(err, "plate");
    if (asset->info->default_plate && plate != asset->info->default_plate)
        scene->chosen[LIST_PARTS] = CHOOSE_PLATE + plate;
    return true;
}

bool selection_bind(struct scene *scene, const struct asset *asset, struct error *err)
{
    for (enum asset_list list = 0; list < LIST_COUNT; list++) {
        const char *name = scene->names[list];
        scene->chosen[list] = *name ? asset_find(asset, list, name) : NO_INDEX;
        if (*name && scene->chosen[list] == NO_INDEX)
            return refuse_name(asset, list, name, err);
    }
    /* The only part is the whole model, which the asset has ready. */
    if (asset->part_count == 1)
        scene->chosen[LIST_PARTS] = NO_INDEX;
    return bind_plate(scene, asset, err);
}

/* Returns a field of the request that needs a shape, or NULL. */
static const char *field_needing_shape(const struct timeline *timeline)
{
    static const char *const names[] = {"camera.yaw",    "camera.pitch",  "camera.roll",
                                        "camera.eye",    "camera.target", "up",
                                        "material.color"};
    const struct scene *scene = &timeline->scene;
    struct scene usual;
    scene_init(&usual);
    const bool asked[LENGTH(names)] = {scene->camera.yaw != usual.camera.yaw,
                                       scene->camera.pitch != usual.camera.pitch,
                                       scene->camera.roll != 0,
                                       !isnan(scene->camera.eye.x),
                                       !isnan(scene->camera.target.x),
                                       scene->up != UP_AUTO,
                                       !isnan(scene->material.color.r)};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (asked[i])
            return names[i];
    if (scene->effect != usual.effect)
        return "effect";
    if (scene_exports_geometry(scene))
        return "format";
    if (scene->channels)
        return "channels";
    if (scene->chosen[LIST_PARTS] == CHOOSE_PLATE)
        return "plate";
    return timeline->is_sequence ? "sequence" : NULL;
}

bool selection_show_picture(struct timeline *timeline, const struct asset *asset, struct error *err)
{
    const char *field = field_needing_shape(timeline);
    if (field)
        return fail(err, ERR_MODEL_EMPTY,
                    "this 3MF is a sliced print job, with a picture of each plate and no mesh; "
                    "leave out %s, or send the slicer's project file",
                    field) ||
               fields_blame(err, field);
    struct scene *scene = &timeline->scene;
    struct vec half = asset->info->whole.max;
    double half_height = fmax(half.y, half.x * (double)scene->height / (double)scene->width);
    scene->camera.projection = PROJECTION_ORTHOGRAPHIC;
    scene->camera.fov = 30;
    scene->camera.eye = (struct vec){0, 0, half_height / tan(radians(scene->camera.fov / 2))};
    scene->shadow = scene->occlusion = 0;
    timeline->has_camera = true;
    return true;
}

static struct transform place_camera(const struct scene *scene, const struct asset *asset,
                                     const struct asset_camera *camera)
{
    struct pose pose;
    pose_init(&pose, asset, scene->chosen[LIST_CLIPS], scene->time);
    struct transform world = pose_transform(&pose, &camera->attachment);
    pose_finish(&pose);
    if (!mesh_can_hold(world.origin))
        world.origin = (struct vec){0};
    if (!mesh_can_hold(world.y) || !mesh_can_hold(world.z) || vec_length(world.z) == 0)
        return (struct transform){.y = {0, 1, 0}, .z = {0, 0, 1}, .origin = world.origin};
    return world;
}

void selection_aim_camera(struct scene *scene, const struct asset *asset,
                          const struct mesh_info *rest)
{
    const struct asset_camera *own = &asset->cameras[scene->chosen[LIST_CAMERAS]];
    struct camera *camera = &scene->camera;
    struct transform world = place_camera(scene, asset, own);
    double half_height = fmin(fmax(fabs(own->half_height), 1e-9), 1e9);
    double distance = fmax(vec_length(vec_sub(rest->centre, world.origin)), 0.1 * rest->radius);
    if (own->orthographic)
        camera->projection = PROJECTION_ORTHOGRAPHIC;

    /* The target is as far away as the model, since `turns` orbits it. Zoom makes up for a field of
     * view that camera.fov cannot hold. */
    const struct param *field = param_find(scene_fields, "camera.fov");
    double slope = own->orthographic ? half_height / distance : half_height;
    double fov = 2 * degrees(atan(slope));
    camera->fov = CLAMP(fov, field->min, field->max);
    camera->zoom *= camera->fov == fov ? 1 : tan(radians(camera->fov / 2)) / slope;
    camera->eye = world.origin;
    camera->target = vec_sub(world.origin, vec_scale(vec_unit(world.z), distance));

    struct basis upright = view_upright(scene, rest), level = view_of(scene, rest).axes;
    struct vec right = basis_enter(&upright, vec_cross(world.y, world.z));
    camera->roll = degrees(atan2(vec_dot(right, level.y), vec_dot(right, level.x)));
}

const struct material_override *selection_override(const struct scene *scene,
                                                   const struct asset *asset,
                                                   const struct mesh_material *material)
{
    static const struct material_override nothing = {{NAN, NAN, NAN, NAN}, NAN, NAN};
    uint32_t only = scene->chosen[LIST_MATERIALS];
    if (only == NO_INDEX || material->name == only + 1)
        return &scene->material;
    const char *name = material->name ? asset_name(asset, LIST_MATERIALS, material->name - 1) : "";
    return strcmp(name, scene->names[LIST_MATERIALS]) == 0 ? &scene->material : &nothing;
}
