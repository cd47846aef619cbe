#include "import/assimp/scene.h"

#include <assimp/cimport.h>

#include "base/memory.h"

/* The preflight has limited the file's own nesting. An animated Collada node becomes a chain. */
enum { MAX_GRAPH_DEPTH = 8 * MAX_NESTING };

struct transform assimp_transform(const struct aiMatrix4x4 *m)
{
    return (struct transform){
        {m->a1, m->b1, m->c1}, {m->a2, m->b2, m->c2}, {m->a3, m->b3, m->c3}, {m->a4, m->b4, m->c4}};
}

/* Assimp spreads an FBX node's transform over a chain of helpers, which alone have no metadata.
 * Returns the name of the part that a helper holds, or NULL for any other node. */
static const char *helper_part(const struct assimp_scene *scene, const struct aiNode *node)
{
    static const char tag[] = "_$AssimpFbx$_";
    const char *found = scene->model.is_fbx && !node->mMetaData && !node->mNumMeshes
                            ? strstr(node->mName.data, tag)
                            : NULL;
    return found ? found + strlen(tag) : NULL;
}

static bool is_geometric(const char *part)
{
    return part && strstr(part, "Geometric");
}

/* Skips the helpers that undo a geometric transform for the children. */
static const struct aiNode *find_children(const struct assimp_scene *scene,
                                          const struct aiNode *node)
{
    while (node->mNumChildren == 1) {
        const char *part = helper_part(scene, node->mChildren[0]);
        if (!is_geometric(part) || !strstr(part, "Inverse"))
            break;
        node = node->mChildren[0];
    }
    return node;
}

static struct object add_object(struct assimp_scene *scene, const struct aiNode *from)
{
    struct object object = {.geometric = transform_identity};
    object.top = object.node = scene_graph_add_node(scene->graph);
    struct transform *local = &scene_graph_node(scene->graph, object.node)->local;
    for (;; from = from->mChildren[0]) {
        const char *part = helper_part(scene, from);
        struct transform step = assimp_transform(&from->mTransformation);
        struct transform *whole = is_geometric(part) ? &object.geometric : local;
        if (from->mParent)
            *whole = transform_compose(whole, &step);
        if (!part || from->mNumChildren != 1)
            break;
    }
    object.from = from;
    object.name = from->mName.data;
    return object;
}

static void list_objects(struct assimp_scene *scene)
{
    struct buffer list = {0};
    *BUFFER_PUSH(&list, struct object) = add_object(scene, scene->model.scene->mRootNode);
    for (size_t i = 0; i < BUFFER_COUNT(&list, struct object); i++) {
        struct object *parent = &BUFFER_ITEMS(&list, struct object)[i];
        const struct aiNode *holder = find_children(scene, parent->from);
        parent->children =
            (struct range){(uint32_t)BUFFER_COUNT(&list, struct object), holder->mNumChildren};
        for (unsigned k = 0; k < holder->mNumChildren; k++)
            *BUFFER_PUSH(&list, struct object) = add_object(scene, holder->mChildren[k]);
    }
    scene->objects = BUFFER_ITEMS(&list, struct object);
    scene->object_count = BUFFER_COUNT(&list, struct object);
}

static bool add_mesh_nodes(struct assimp_scene *scene, struct object *object, struct error *err)
{
    for (unsigned k = 0; k < object->from->mNumMeshes; k++) {
        unsigned mesh = object->from->mMeshes[k];
        if (mesh >= scene->model.scene->mNumMeshes)
            return assimp_refuse_index(err);
        uint32_t index = scene_graph_add_node(scene->graph);
        struct graph_node *node = scene_graph_node(scene->graph, index);
        node->local = object->geometric;
        node->mesh = mesh;
        node->primitives = scene->meshes[mesh].primitives;
        object->first_mesh_node = index - k;
        scene_graph_link(scene->graph, object->node, index);
    }
    return true;
}

bool assimp_scene_init(struct assimp_scene *scene, struct assimp_model model, const char *title,
                       const struct element *root, struct error *err)
{
    *scene = (struct assimp_scene){
        .model = model,
        .graph = scene_graph_create(model.builder, title, MAX_GRAPH_DEPTH),
        .meshes = memory_alloc(model.scene->mNumMeshes, sizeof *scene->meshes),
        .root = root,
        .first_copies = memory_alloc(root->descendants + 1, sizeof *scene->first_copies),
        .material_names = memory_alloc(model.scene->mNumMaterials, sizeof *scene->material_names),
        .materials = memory_alloc(model.scene->mNumMaterials, sizeof *scene->materials),
    };
    for (unsigned i = 0; i < model.scene->mNumMeshes; i++)
        scene->meshes[i].primitives = assimp_count_primitives(model.scene->mMeshes[i]);
    list_objects(scene);
    bool ok = true;
    for (size_t i = 0; ok && i < scene->object_count; i++)
        ok = add_mesh_nodes(scene, &scene->objects[i], err);
    return ok;
}

void assimp_scene_finish(struct assimp_scene *scene)
{
    for (unsigned i = 0; i < scene->model.scene->mNumMeshes; i++) {
        free(scene->meshes[i].bends.joints);
        free(scene->meshes[i].bends.targets);
    }
    free(scene->meshes);
    free(scene->objects);
    free(scene->first_copies);
    free(scene->material_names);
    free(scene->materials);
    scene_graph_destroy(scene->graph);
    aiReleaseImport(scene->model.scene);
}

void assimp_scene_identify(struct assimp_scene *scene, struct object *object,
                           const struct element *element)
{
    uint32_t *link = &scene->first_copies[element - scene->root];
    if (*link)
        link = &scene->objects[*link].next_copy;
    object->element = element;
    object->next_copy = *link;
    *link = (uint32_t)(object - scene->objects);
}

struct object *assimp_scene_next_copy(const struct assimp_scene *scene,
                                      const struct element *element, const struct object *after)
{
    if (!element)
        return NULL;
    uint32_t index = after ? after->next_copy : scene->first_copies[element - scene->root];
    return index ? &scene->objects[index] : NULL;
}

void assimp_scene_bind(struct assimp_scene *scene, unsigned mesh, unsigned bone,
                       const struct object *joint, const struct transform *inverse_bind)
{
    struct assimp_mesh *to = &scene->meshes[mesh];
    if (!to->bends.joints) {
        unsigned count = scene->model.scene->mMeshes[mesh]->mNumBones;
        to->bends.joints = memory_alloc(count, sizeof *to->bends.joints);
        for (unsigned i = 0; i < count; i++)
            to->bends.joints[i] = NO_INDEX;
    }
    to->joints.first =
        scene_graph_add_joint(scene->graph, joint->node, inverse_bind) - to->joints.count;
    to->bends.joints[bone] = to->joints.count++;
}

const struct aiAnimMesh **assimp_scene_morph(struct assimp_scene *scene,
                                             const struct object *object, unsigned slot,
                                             const double *weights, uint32_t count)
{
    struct graph_node *node = scene_graph_node(scene->graph, object->first_mesh_node + slot);
    struct assimp_bends *bends = &scene->meshes[node->mesh].bends;
    node->weights = (struct range){scene_graph_add_weights(scene->graph, weights, count), count};
    if (bends->targets)
        return NULL;
    bends->target_count = count;
    bends->targets = memory_alloc(count, sizeof(const struct aiAnimMesh *));
    return bends->targets;
}

/* The root's children are the parts. So is the root, if it has meshes of its own. */
static bool link_objects(struct assimp_scene *scene, struct error *err)
{
    for (size_t i = 0; i < scene->object_count; i++) {
        const struct object *object = &scene->objects[i];
        for (unsigned k = 0; k < object->from->mNumMeshes; k++) {
            struct graph_node *node = scene_graph_node(scene->graph, object->first_mesh_node + k);
            node->joints = scene->meshes[node->mesh].joints;
            node->mesh = object->hidden ? NO_INDEX : node->mesh;
            node->primitives = object->hidden ? 0 : node->primitives;
        }
        for (uint32_t k = 0; i > 0 && k < object->children.count; k++)
            scene_graph_link(scene->graph, object->node,
                             scene->objects[object->children.first + k].top);
    }
    bool ok = true;
    for (size_t i = 0; ok && i <= scene->objects[0].children.count; i++)
        ok = scene_graph_add_root(scene->graph, scene->objects[i].top, scene->objects[i].name, err);
    return ok;
}

static bool add_mesh(void *context, uint32_t index, bool bends, struct error *err)
{
    struct assimp_scene *scene = context;
    const struct aiMesh *mesh = scene->model.scene->mMeshes[index];
    unsigned material = mesh->mMaterialIndex;
    if (material >= scene->model.scene->mNumMaterials)
        return assimp_refuse_index(err);
    bool painted = assimp_is_painted(&scene->model, mesh);
    uint32_t *known = &scene->materials[material][painted];
    if (!*known) {
        if (!assimp_material(&scene->model, material, scene->material_names[material], painted,
                             known, err))
            return false;
        ++*known;
    }
    return assimp_add_mesh(scene->model.builder, mesh, bends ? &scene->meshes[index].bends : NULL,
                           painted, *known - 1, err);
}

bool assimp_scene_build(struct assimp_scene *scene, struct error *err)
{
    struct mesh_source source = {scene->model.scene->mNumMeshes, add_mesh, scene, NULL};
    assimp_check_precision(&scene->model);
    assimp_name_materials(&scene->model, scene->material_names);
    return link_objects(scene, err) && scene_graph_check(scene->graph, err) &&
           assimp_expect_textures(&scene->model, err) &&
           scene_graph_build(scene->graph, &source, err);
}
