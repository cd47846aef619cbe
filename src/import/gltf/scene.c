#include "import/gltf/scene.h"

#include "base/macros.h"
#include "import/gltf/primitive.h"

enum { MAX_DEPTH = 1024 };

struct node {
    const json_t *json;
    struct transform local;
    const struct node *parent; /* Its first, for where it puts a skin. */
    enum { UNSEEN, COUNTING, COUNTED } state;
    double count; /* Primitives in and under it; a double, since sharing multiplies it. */
};

struct scene {
    struct gltf *gltf;
    size_t node_count;
    struct node *nodes;
    double *mesh_counts; /* These two are zero until they are first needed. */
    struct skin *skins;
};

static struct transform local_transform(const json_t *node)
{
    double matrix[16] = {[0] = 1, [5] = 1, [10] = 1};
    double t[3] = {0, 0, 0}, r[4] = {0, 0, 0, 1}, s[3] = {1, 1, 1};
    gltf_numbers(node, "matrix", matrix, 16);
    gltf_numbers(node, "translation", t, 3);
    gltf_numbers(node, "rotation", r, 4);
    gltf_numbers(node, "scale", s, 3);
    if (json_object_get(node, "matrix"))
        return pose_matrix(matrix);
    return transform_from_parts((struct vec){t[0], t[1], t[2]}, r, (struct vec){s[0], s[1], s[2]});
}

static bool find_node(struct scene *scene, const json_t *list, size_t place, struct node **node)
{
    json_t *json;
    size_t index;
    if (!gltf_follow(scene->gltf, "nodes", json_array_get(list, place), &json, &index))
        return false;
    *node = &scene->nodes[index];
    return true;
}

static bool link_nodes(struct scene *scene)
{
    for (size_t i = 0; i < scene->node_count; i++) {
        struct node *node = &scene->nodes[i], *child;
        node->json = json_array_get(json_object_get(scene->gltf->root, "nodes"), i);
        node->local = local_transform(node->json);
        const json_t *children = json_object_get(node->json, "children");
        for (size_t k = 0; k < json_array_size(children); k++) {
            if (!find_node(scene, children, k, &child))
                return false;
            child->parent = child->parent ? child->parent : node;
        }
    }
    return true;
}

static bool check_depth(struct scene *scene, size_t depth)
{
    return depth < MAX_DEPTH ||
           fail(scene->gltf->err, ERR_LIMIT,
                "the glTF file's nodes are nested more than %d deep; flatten its hierarchy",
                MAX_DEPTH);
}

static const json_t *instance_attributes(const struct node *node)
{
    return json_object_get(gltf_extension(node->json, "EXT_mesh_gpu_instancing"), "attributes");
}

/* All of the attributes have the same count, and a file's own may be the only one. */
static bool count_instances(struct scene *scene, const struct node *node, uint64_t *count)
{
    void *first = json_object_iter((json_t *)instance_attributes(node));
    json_t *accessor;
    *count = 1;
    if (!first)
        return true;
    if (!gltf_follow(scene->gltf, "accessors", json_object_iter_value(first), &accessor, NULL))
        return false;
    *count = gltf_size(accessor, "count");
    return true;
}

/* An empty primitive counts as one, so that the limit also bounds the time spent on those. */
static bool count_mesh(struct scene *scene, const json_t *reference, double *count)
{
    json_t *mesh;
    size_t index;
    if (!gltf_follow(scene->gltf, "meshes", reference, &mesh, &index))
        return false;
    const json_t *primitives = json_object_get(mesh, "primitives");
    bool known = scene->mesh_counts[index] > 0;
    for (size_t i = 0; !known && i < json_array_size(primitives); i++) {
        uint64_t shapes;
        if (!primitive_count(scene->gltf, json_array_get(primitives, i), &shapes))
            return false;
        scene->mesh_counts[index] += (double)MAX(shapes, 1);
    }
    *count = scene->mesh_counts[index];
    return true;
}

static bool count_nodes(struct scene *scene, const json_t *list, size_t depth, double *count);

static bool count_node(struct scene *scene, struct node *node, size_t depth)
{
    if (node->state == COUNTING)
        return gltf_fail(scene->gltf,
                         "the glTF file's nodes form a cycle: node %td is inside itself",
                         node - scene->nodes);
    if (node->state == COUNTED ||
        json_is_false(
            json_object_get(gltf_extension(node->json, "KHR_node_visibility"), "visible")))
        return true;
    node->state = COUNTING;
    const json_t *mesh = json_object_get(node->json, "mesh");
    uint64_t instances = 0;
    if (mesh &&
        !(count_mesh(scene, mesh, &node->count) && count_instances(scene, node, &instances)))
        return false;
    node->count *= (double)instances;
    if (!count_nodes(scene, json_object_get(node->json, "children"), depth + 1, &node->count))
        return false;
    node->state = COUNTED;
    return true;
}

/* Adds to `count`. */
static bool count_nodes(struct scene *scene, const json_t *list, size_t depth, double *count)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct node *node;
        if (!check_depth(scene, depth) || !find_node(scene, list, i, &node) ||
            !count_node(scene, node, depth))
            return false;
        *count = fmin(*count + node->count, (double)GLTF_MAX_SIZE);
    }
    return true;
}

static bool load_skin(struct scene *scene, const json_t *json, struct skin *skin)
{
    const json_t *list = json_object_get(json, "joints");
    struct transform *joints = gltf_alloc(scene->gltf, json_array_size(list), sizeof *joints);
    struct accessor unbind;
    if (!accessor_open(scene->gltf, json_object_get(json, "inverseBindMatrices"), &unbind))
        return false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        double matrix[16] = {[0] = 1, [5] = 1, [10] = 1};
        accessor_read(&unbind, i, matrix, 16);
        joints[i] = pose_matrix(matrix);
        struct node *joint;
        if (!find_node(scene, list, i, &joint))
            return false;
        size_t depth = 0;
        for (const struct node *node = joint; node; node = node->parent) {
            if (!check_depth(scene, depth++))
                return false;
            joints[i] = transform_compose(&node->local, &joints[i]);
        }
    }
    *skin = (struct skin){json_array_size(list), joints};
    return true;
}

static bool find_skin(struct scene *scene, const json_t *reference, struct skin *skin)
{
    json_t *json;
    size_t index;
    if (!reference)
        return true;
    if (!gltf_follow(scene->gltf, "skins", reference, &json, &index) ||
        (!scene->skins[index].joints && !load_skin(scene, json, &scene->skins[index])))
        return false;
    *skin = scene->skins[index];
    return true;
}

static bool place_mesh(struct scene *scene, const struct node *node, const struct transform *world)
{
    struct gltf *gltf = scene->gltf;
    const json_t *instances = instance_attributes(node);
    struct placement at = {.world = *world, .weights = json_object_get(node->json, "weights")};
    json_t *mesh;
    if (!gltf_follow(gltf, "meshes", json_object_get(node->json, "mesh"), &mesh, NULL) ||
        !find_skin(scene, json_object_get(node->json, "skin"), &at.skin) ||
        !count_instances(scene, node, &at.instance_count) ||
        !accessor_open(gltf, json_object_get(instances, "TRANSLATION"), &at.translations) ||
        !accessor_open(gltf, json_object_get(instances, "ROTATION"), &at.rotations) ||
        !accessor_open(gltf, json_object_get(instances, "SCALE"), &at.scales))
        return false;
    if (!at.weights)
        at.weights = json_object_get(mesh, "weights");
    const json_t *primitives = json_object_get(mesh, "primitives");
    for (size_t i = 0; at.instance_count && i < json_array_size(primitives); i++)
        if (!primitive_place(gltf, json_array_get(primitives, i), &at))
            return false;
    return true;
}

static bool place_nodes(struct scene *scene, const json_t *list, const struct transform *parent,
                        size_t depth)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct node *node;
        if (!check_depth(scene, depth) || !find_node(scene, list, i, &node))
            return false;
        if (node->count == 0)
            continue;
        struct transform world = transform_compose(parent, &node->local);
        if ((json_object_get(node->json, "mesh") && !place_mesh(scene, node, &world)) ||
            !place_nodes(scene, json_object_get(node->json, "children"), &world, depth + 1))
            return false;
    }
    return true;
}

/* A file that is only a library of meshes shows each of them once. */
static void supply_nodes(json_t *root)
{
    if (json_array_size(json_object_get(root, "nodes")))
        return;
    json_t *nodes = json_array();
    for (size_t i = 0; i < json_array_size(json_object_get(root, "meshes")); i++)
        json_array_append_new(nodes, json_pack("{sI}", "mesh", (json_int_t)i));
    json_object_set_new(root, "nodes", nodes);
}

/* Counting from every node finds the cycles, which have no root. */
static bool list_orphans(struct scene *scene, json_t *roots)
{
    for (size_t i = 0; i < scene->node_count; i++) {
        if (!count_node(scene, &scene->nodes[i], 0))
            return false;
        if (!scene->nodes[i].parent)
            json_array_append_new(roots, json_integer((json_int_t)i));
    }
    return true;
}

/* The default scene's nodes, or the first scene's, or else all that have no parent. */
static bool list_roots(struct scene *scene, json_t *roots)
{
    const json_t *scenes = json_object_get(scene->gltf->root, "scenes");
    const json_t *reference = json_object_get(scene->gltf->root, "scene");
    json_t *chosen = json_array_get(scenes, 0);
    if (!chosen)
        return list_orphans(scene, roots);
    if (reference && !gltf_follow(scene->gltf, "scenes", reference, &chosen, NULL))
        return false;
    json_array_extend(roots, json_object_get(chosen, "nodes"));
    return true;
}

bool gltf_scene_place(struct gltf *gltf)
{
    supply_nodes(gltf->root);
    struct scene scene = {
        .gltf = gltf,
        .node_count = json_array_size(json_object_get(gltf->root, "nodes")),
        .nodes = gltf_alloc_each(gltf, "nodes", sizeof *scene.nodes),
        .mesh_counts = gltf_alloc_each(gltf, "meshes", sizeof *scene.mesh_counts),
        .skins = gltf_alloc_each(gltf, "skins", sizeof *scene.skins),
    };
    json_t *roots = json_array();
    double count = 0;
    bool ok = link_nodes(&scene) && list_roots(&scene, roots) &&
              count_nodes(&scene, roots, 0, &count) &&
              builder_expect(gltf->builder, (uint64_t)count, gltf->err) &&
              place_nodes(&scene, roots, &transform_identity, 0);
    json_decref(roots);
    return ok;
}
