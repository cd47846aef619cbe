/* Reads Collada. Assimp gives the meshes, skins, materials and the nodes at rest. Names and cameras
 * come from the file itself. */
#include "base/memory.h"
#include "import/assimp/collada_animation.h"
#include "import/assimp/collada_preflight.h"
#include "import/assimp/collada_rewrite.h"
#include "import/assimp/parse.h"
#include "import/assimp/unread.h"

static const struct aiScene *parse(const struct collada *collada, struct bytes bytes,
                                   struct builder *builder, struct error *err)
{
    struct buffer copy = {0};
    bytes = collada_rewrite(collada, bytes, builder, &copy);
    const struct aiScene *scene =
        assimp_parse((struct assimp_input){"Collada", "model.dae", bytes}, err);
    buffer_finish(&copy);
    return scene;
}

/* Assimp turns the root so that the declared axis becomes Y. */
static enum mesh_axis find_up(const struct aiScene *scene)
{
    const struct aiMatrix4x4 *root = &scene->mRootNode->mTransformation;
    return root->b1 != 0 ? AXIS_X : root->b3 != 0 ? AXIS_Z : AXIS_Y;
}

static void identify_children(const struct collada *collada, struct assimp_scene *scene,
                              const struct object *parent, const struct element *element)
{
    struct object *child = &scene->objects[parent->children.first],
                  *end = child + parent->children.count;
    FOR_EACH_CHILD (node, element, "node")
        if (child < end)
            assimp_scene_identify(scene, child++, node);
    FOR_EACH_CHILD (use, element, "instance_node") {
        const struct element *node = collada_follow(collada, use, "url", "node");
        if (child < end && node && strcmp(collada_attribute(node, "id"), child->name) == 0)
            assimp_scene_identify(scene, child++, node);
    }
}

/* Assimp lists a node's own children and then those that it instances. It names each by its id, and
 * makes up a name that starts with "$" for one that has none. */
static void identify_objects(const struct collada *collada, const struct element *top,
                             struct assimp_scene *scene)
{
    const struct element *use = element_child(element_child(top, "scene"), "instance_visual_scene");
    for (size_t i = 0; i < scene->object_count; i++) {
        struct object *object = &scene->objects[i];
        identify_children(collada, scene, object,
                          i ? object->element
                            : collada_follow(collada, use, "url", "visual_scene"));
        if (*collada_name(object->element) || *object->name == '$')
            object->name = collada_name(object->element);
    }
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(const struct object *const *)a)->from->mName.data,
                  (*(const struct object *const *)b)->from->mName.data);
}

/* A bone has the name that Assimp gave its node. */
static void add_skins(struct assimp_scene *scene)
{
    const struct object **sorted = memory_alloc(scene->object_count, sizeof(void *));
    for (size_t i = 0; i < scene->object_count; i++)
        sorted[i] = &scene->objects[i];
    qsort(sorted, scene->object_count, sizeof(void *), compare_ids);
    for (unsigned i = 0; i < scene->model.scene->mNumMeshes; i++) {
        const struct aiMesh *mesh = scene->model.scene->mMeshes[i];
        for (unsigned k = 0; k < mesh->mNumBones; k++) {
            const struct object *key =
                &(struct object){.from = &(struct aiNode){.mName = mesh->mBones[k]->mName}};
            const struct object **joint =
                bsearch(&key, sorted, scene->object_count, sizeof(void *), compare_ids);
            struct transform inverse_bind = assimp_transform(&mesh->mBones[k]->mOffsetMatrix);
            if (joint)
                assimp_scene_bind(scene, i, k, *joint, &inverse_bind);
        }
    }
    free(sorted);
}

/* A camera gives its height, or its width and maybe the ratio of the two. */
static void add_camera(struct assimp_scene *scene, const struct object *object,
                       const struct element *camera)
{
    const struct element *optics =
        element_child(element_child(camera, "optics"), "technique_common");
    const struct element *flat = element_child(optics, "orthographic"),
                         *view = flat ? flat : element_child(optics, "perspective");
    double width = collada_number(element_child(view, flat ? "xmag" : "xfov")),
           height = collada_number(element_child(view, flat ? "ymag" : "yfov")),
           aspect = collada_number(element_child(view, "aspect_ratio"));
    if (!flat) {
        width = tan(width * M_PI / 360);
        height = tan(height * M_PI / 360);
    }
    height = isnan(height) ? width / (aspect > 0 ? aspect : 1) : height;
    if (height > 0)
        scene_graph_add_camera(
            scene->graph, *object->name ? object->name : collada_name(camera),
            &(struct asset_camera){{transform_identity, object->node}, flat != NULL, height});
}

static void describe(const struct collada *collada, struct assimp_scene *scene)
{
    struct builder *builder = scene->model.builder;
    const struct element *top = element_child(collada->root, "collada");
    const struct element *unit = element_child(element_child(top, "asset"), "unit");
    builder_set_format(builder, "dae", find_up(scene->model.scene));
    builder_set_unit(builder, strtod(collada_attribute(unit, "meter"), NULL));
    builder_expect_two_sides(builder);
    identify_objects(collada, top, scene);
    add_skins(scene);
    for (size_t i = 0; i < scene->object_count; i++)
        FOR_EACH_CHILD (use, scene->objects[i].element, "instance_camera")
            add_camera(scene, &scene->objects[i], collada_follow(collada, use, "url", "camera"));
    collada_add_animations(collada, scene);

    struct bytes bytes = scene->model.source->model.bytes;
    if (!collada->is_whole && memmem(bytes.data, bytes.size, "<channel", strlen("<channel")))
        builder_warn(builder, "the file's XML is not well formed, so its animations may be left "
                              "out; export it again");
}

static bool read_scene(const struct collada *collada, const struct source *source,
                       struct builder *builder, struct error *err)
{
    /* Collada names no colour space. Blender writes linear values; others, what their users see. */
    struct assimp_model model = {parse(collada, source->model.bytes, builder, err), source, builder,
                                 .linear_colors =
                                     find_in_head(source->model.bytes, "<authoring_tool>Blender")};
    if (!model.scene)
        return false;
    struct assimp_scene scene;
    bool ok = assimp_scene_init(&scene, model, "Collada", collada->root, err);
    if (ok) {
        describe(collada, &scene);
        unread_warn_collada(collada, builder);
        ok = assimp_scene_build(&scene, err);
    }
    assimp_scene_finish(&scene);
    return ok;
}

static bool read_collada(const struct source *source, struct builder *builder, struct error *err)
{
    struct collada collada;
    bool ok = collada_init(&collada, source->model.bytes, err) &&
              collada_preflight(&collada, source, builder, err) &&
              read_scene(&collada, source, builder, err);
    collada_finish(&collada);
    return ok;
}

static enum match match_collada(struct bytes bytes)
{
    struct scanner text = scanner_start(bytes);
    scanner_skip_space(&text);
    return text.at < text.end && *text.at == '<' && find_in_head(bytes, "<COLLADA") ? MATCH_CERTAIN
                                                                                    : MATCH_NONE;
}

const struct reader collada_reader = {"dae", "Collada", AXIS_Y, match_collada, read_collada};
