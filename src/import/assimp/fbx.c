/* Reads FBX. Assimp gives the meshes, the materials and the nodes at rest. Bind matrices and
 * cameras come from the file itself, because each version of Assimp changes them in its own way. */
#include <stdlib.h>

#include "import/assimp/fbx_animation.h"
#include "import/assimp/fbx_preflight.h"
#include "import/assimp/fbx_visibility.h"
#include "import/assimp/parse.h"
#include "import/assimp/scene.h"
#include "import/assimp/unread.h"

enum { OLDEST_VERSION = 7100 };

/* Values of a camera's ApertureMode and GateFit. */
enum { APERTURE_BOTH, APERTURE_HORIZONTAL, APERTURE_VERTICAL, APERTURE_FOCAL_LENGTH };
enum { GATE_FIT_HORIZONTAL = 2 };

#define MM_PER_INCH 25.4

static void read_settings(const struct fbx *fbx, struct builder *builder)
{
    const struct element *settings = element_child(fbx->root, "globalsettings");
    double axis = fbx_property(fbx, settings, "upaxis", 0, AXIS_Y);
    enum mesh_axis first =
        fbx_property(fbx, settings, "upaxissign", 0, 1) < 0 ? AXIS_MINUS_X : AXIS_X;
    builder_set_format(builder, "fbx",
                       axis >= AXIS_X && axis <= AXIS_Z ? first + (int)axis : AXIS_Y);
    builder_set_unit(builder, fbx_property(fbx, settings, "unitscalefactor", 0, 0) / 100);
}

/* Assimp takes off the class only when it is "Model", so this compares the ends. */
static bool is_named(const struct fbx *fbx, const struct element *model,
                     const struct aiString *name)
{
    struct word own = fbx_name(fbx, model);
    if (own.length > name->length)
        return false;
    size_t start = name->length - own.length;
    return (start == 0 || name->data[start - 1] == ':') &&
           memcmp(name->data + start, own.text, own.length) == 0;
}

/* Names repeat, so objects are matched by their place. Assimp keeps the order of a node's children,
 * but leaves out a few kinds. */
static void identify_objects(const struct fbx *fbx, struct assimp_scene *scene)
{
    for (size_t i = 0; i < scene->object_count; i++) {
        const struct object *parent = &scene->objects[i];
        struct object *child = &scene->objects[parent->children.first],
                      *end = child + parent->children.count;
        struct fbx_children models = fbx_children(fbx, i ? parent->element : fbx->root, "model");
        while (child < end && fbx_next(&models))
            if (models.property.length == 0 && (child->from->mName.length == 0 ||
                                                is_named(fbx, models.child, &child->from->mName)))
                assimp_scene_identify(scene, child++, models.child);
    }
}

/* A cluster's Transform takes the mesh's node to the bone, as they stood when it was bound. */
static void bind_bone(const struct fbx *fbx, struct assimp_scene *scene,
                      const struct object *object, unsigned mesh, unsigned bone,
                      const struct element *cluster)
{
    const struct object *joint =
        assimp_scene_next_copy(scene, fbx_child(fbx, cluster, "model"), NULL);
    const struct element *record = element_child(cluster, "transform");
    if (!joint || fbx_array_length(fbx, record) != 16)
        return;
    double *matrix = fbx_array(fbx, record);
    struct transform to_bone = transform_from_columns(matrix);
    free(matrix);
    to_bone = transform_compose(&to_bone, &object->geometric);
    assimp_scene_bind(scene, mesh, bone, joint, &to_bone);
}

/* Assimp makes a bone of each cluster that it can read, in order. Of several skins it takes the
 * last. */
static void add_skins(const struct fbx *fbx, struct assimp_scene *scene,
                      const struct object *object)
{
    const struct element *skin = NULL, *geometry = fbx_child(fbx, object->element, "mesh");
    for (struct fbx_children skins = fbx_children(fbx, geometry, "skin"); fbx_next(&skins);)
        skin = skins.child;
    for (unsigned k = 0; k < object->from->mNumMeshes; k++) {
        unsigned index = object->from->mMeshes[k], bone = 0;
        const struct aiMesh *mesh = scene->model.scene->mMeshes[index];
        if (scene->meshes[index].joints.count > 0)
            continue;
        for (struct fbx_children clusters = fbx_children(fbx, skin, "cluster");
             bone < mesh->mNumBones && fbx_next(&clusters);) {
            const struct element *model = fbx_child(fbx, clusters.child, "model");
            if (model && is_named(fbx, model, &mesh->mBones[bone]->mName))
                bind_bone(fbx, scene, object, index, bone++, clusters.child);
        }
    }
}

/* The tangent of half the vertical field of view. Defaults are those of the FBX SDK. */
static double half_height(const struct fbx *fbx, const struct element *camera)
{
    double mode = fbx_property(fbx, camera, "aperturemode", 0, APERTURE_VERTICAL);
    double width = fbx_property(fbx, camera, "filmwidth", 0, 0.816),
           height = fbx_property(fbx, camera, "filmheight", 0, 0.612);
    if (fbx_property(fbx, camera, "gatefit", 0, 0) == GATE_FIT_HORIZONTAL)
        height = width * fbx_property(fbx, camera, "aspectheight", 0, 200) /
                 fbx_property(fbx, camera, "aspectwidth", 0, 320);
    if (mode == APERTURE_FOCAL_LENGTH)
        return height * MM_PER_INCH / 2 / fbx_property(fbx, camera, "focallength", 0, 34.89);
    double degrees = mode == APERTURE_BOTH ? fbx_property(fbx, camera, "fieldofviewy", 0, 40)
                                           : fbx_property(fbx, camera, "fieldofview", 0, 25.115);
    return tan(degrees * M_PI / 360) * (mode == APERTURE_HORIZONTAL ? height / width : 1);
}

static bool has_target(const struct fbx *fbx, const struct element *model)
{
    for (struct fbx_children models = fbx_children(fbx, model, "model"); fbx_next(&models);)
        if (word_is(models.property, "lookatproperty"))
            return true;
    return false;
}

/* An FBX camera looks down its +X axis. Exporters disagree on the size of an orthographic one. */
static void add_camera(const struct fbx *fbx, struct assimp_scene *scene,
                       const struct object *object)
{
    static const struct transform turn = {.x = {0, 0, 1}, .y = {0, 1, 0}, .z = {-1, 0, 0}};
    const struct element *camera = fbx_child(fbx, object->element, "camera");
    if (!camera || fbx_property(fbx, camera, "cameraprojectiontype", 0, 0) != 0 ||
        has_target(fbx, object->element))
        return;
    scene_graph_add_camera(
        scene->graph, object->name,
        &(struct asset_camera){{turn, object->node}, .half_height = half_height(fbx, camera)});
}

/* Assimp takes a byte-order mark for part of the first name. */
static struct bytes skip_bom(struct bytes bytes)
{
    size_t mark = (size_t)(scanner_start(bytes).start - (const char *)bytes.data);
    return (struct bytes){bytes.data + mark, bytes.size - mark};
}

static bool read_scene(const struct fbx *fbx, const struct source *source, struct builder *builder,
                       struct error *err)
{
    struct buffer copy = {0};
    struct assimp_input input = {"FBX", "model.fbx",
                                 skip_bom(fbx_without_new_types(fbx, source->model.bytes, &copy))};
    struct assimp_model model = {assimp_parse(input, err), source, builder, .is_fbx = true,
                                 .linear_colors = true};
    buffer_finish(&copy);
    if (!model.scene)
        return false;
    struct assimp_scene scene;
    bool ok = assimp_scene_init(&scene, model, "FBX", fbx->root, err);
    if (ok) {
        read_settings(fbx, builder);
        if (find_in_head(source->model.bytes, "SketchUp"))
            builder_expect_two_sides(builder);
        identify_objects(fbx, &scene);
        fbx_hide_objects(fbx, &scene);
        for (size_t i = 0; i < scene.object_count; i++) {
            add_skins(fbx, &scene, &scene.objects[i]);
            add_camera(fbx, &scene, &scene.objects[i]);
        }
        fbx_add_animations(fbx, &scene);
        unread_warn_fbx(fbx, builder);
        ok = assimp_scene_build(&scene, err);
    }
    assimp_scene_finish(&scene);
    return ok;
}

static bool read_fbx(const struct source *source, struct builder *builder, struct error *err)
{
    int64_t version = fbx_version(source->model.bytes);
    if (version > 0 && version < OLDEST_VERSION)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the file is FBX %d.%d, which is too old; export it as FBX 7.1 (2011) or "
                    "later, or as glTF",
                    (int)version / 1000, (int)version / 100 % 10);
    struct fbx fbx;
    bool ok = fbx_init(&fbx, source->model.bytes, err) &&
              fbx_preflight(&fbx, source, builder, err) && read_scene(&fbx, source, builder, err);
    fbx_finish(&fbx);
    return ok;
}

/* Text FBX is comments, then the header. */
static enum match match_fbx(struct bytes bytes)
{
    struct scanner text = scanner_start(bytes);
    while (scanner_skip_space(&text), text.at < text.end && *text.at == ';')
        scanner_rest(&text);
    return fbx_is_binary(bytes) || word_is(scanner_word(&text), "fbxheaderextension:")
               ? MATCH_CERTAIN
               : MATCH_NONE;
}

const struct reader fbx_reader = {"fbx", "FBX", AXIS_Y, match_fbx, read_fbx};
