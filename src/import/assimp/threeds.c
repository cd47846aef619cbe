/* Reads 3D Studio's 3DS format. Assimp gives the meshes and materials, and any instances. */
#include <stdlib.h>

#include "import/assimp/parse.h"
#include "import/assimp/scene.h"
#include "import/assimp/threeds_preflight.h"

/* Assimp makes a mesh for each material of an object, and names it by the object's number. */
static const struct threeds_object *object_of(const struct threeds *file, const struct aiMesh *mesh)
{
    size_t index = strtoul(mesh->mName.data, NULL, 10);
    return index < BUFFER_COUNT(&file->objects, struct threeds_object)
               ? &BUFFER_ITEMS(&file->objects, struct threeds_object)[index]
               : NULL;
}

/* Assimp blends a face that has no smoothing group with all of its neighbours. A normal of zero has
 * the builder make one by the angle between faces instead. */
static void clear_wrong_normals(const struct threeds *file, const struct aiScene *scene)
{
    for (unsigned i = 0; i < scene->mNumMeshes; i++) {
        struct aiMesh *mesh = scene->mMeshes[i];
        const struct threeds_object *object = object_of(file, mesh);
        if (object && !object->is_smooth && mesh->mNormals)
            memset(mesh->mNormals, 0, mesh->mNumVertices * sizeof *mesh->mNormals);
    }
}

/* Without the keyframer each mesh has a node. This makes one named part of an object's meshes. */
static void join_meshes(const struct threeds *file, struct assimp_scene *scene)
{
    const struct threeds_object *previous = NULL;
    uint32_t part = 0;
    for (size_t i = 1; i < scene->object_count; i++) {
        struct object *node = &scene->objects[i];
        if (node->from->mNumMeshes == 0)
            continue;
        const struct threeds_object *object =
            object_of(file, scene->model.scene->mMeshes[node->from->mMeshes[0]]);
        if (object && object == previous) {
            scene_graph_link(scene->graph, part, node->node);
            node->top = scene_graph_add_node(scene->graph);
        } else {
            node->name = object ? object->name : "";
            part = node->node;
            previous = object;
        }
    }
}

static bool read_scene(const struct threeds *file, const struct source *source,
                       struct builder *builder, struct error *err)
{
    struct assimp_input input = {"3DS", "model.3ds", {file->copy.data, file->copy.size}};
    struct assimp_model model = {assimp_parse(input, err), source, .builder = builder};
    if (!model.scene)
        return false;
    clear_wrong_normals(file, model.scene);
    struct assimp_scene scene;
    const struct element no_elements = {0};
    bool ok = assimp_scene_init(&scene, model, "3DS", &no_elements, err);
    if (ok && !file->has_keyframer)
        join_meshes(file, &scene);
    ok = ok && assimp_scene_build(&scene, err);
    assimp_scene_finish(&scene);
    return ok;
}

static bool read_threeds(const struct source *source, struct builder *builder, struct error *err)
{
    struct threeds file = {0};
    bool ok =
        threeds_preflight(&file, source, builder, err) && read_scene(&file, source, builder, err);
    threeds_finish(&file);
    return ok;
}

const struct reader threeds_reader = {"3ds", "3DS", AXIS_Z, threeds_match, read_threeds};
