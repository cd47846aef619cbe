#include "import/gltf/scene.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/gltf/animation.h"
#include "import/gltf/primitive.h"

enum { MAX_DEPTH = 1024 };

/* Zeroed until a node draws it. */
struct mesh_facts {
    uint64_t primitives;
    size_t target_count;
    struct gltf_bends bends;
};

/* EXT_mesh_gpu_instancing. Any of these may have no elements. */
struct instancing {
    struct accessor translations, rotations, scales;
};

struct scene {
    struct gltf *gltf;
    const json_t *nodes;
    struct scene_graph *graph; /* Its nodes have the file's indices. */
    struct mesh_facts *meshes;
    struct range *skins; /* Empty until a node uses it. */
    const bool *morphing;
};

static void read_transform(const json_t *json, struct graph_node *node)
{
    double matrix[16] = {[0] = 1, [5] = 1, [10] = 1};
    gltf_numbers(json, "matrix", matrix, 16);
    gltf_numbers(json, "translation", node->trs.translation, 3);
    gltf_numbers(json, "rotation", node->trs.rotation, 4);
    gltf_numbers(json, "scale", node->trs.scale, 3);
    node->local = transform_from_trs(&node->trs);
    if (json_object_get(json, "matrix")) {
        node->local = transform_from_columns(matrix);
        node->trs = transform_to_trs(&node->local);
    }
}

static bool find_node(struct scene *scene, const json_t *list, size_t place, uint32_t *node)
{
    json_t *json;
    size_t index;
    if (!gltf_follow(scene->gltf, "nodes", json_array_get(list, place), &json, &index))
        return false;
    *node = (uint32_t)index;
    return true;
}

static bool add_nodes(struct scene *scene)
{
    for (size_t i = 0; i < json_array_size(scene->nodes); i++) {
        const json_t *json = json_array_get(scene->nodes, i);
        struct graph_node *node =
            scene_graph_node(scene->graph, scene_graph_add_node(scene->graph));
        read_transform(json, node);
        node->hidden =
            json_is_false(json_object_get(gltf_extension(json, "KHR_node_visibility"), "visible"));
    }
    for (uint32_t i = 0, child; i < json_array_size(scene->nodes); i++) {
        const json_t *children = json_object_get(json_array_get(scene->nodes, i), "children");
        for (size_t k = 0; k < json_array_size(children); k++) {
            if (!find_node(scene, children, k, &child))
                return false;
            scene_graph_link(scene->graph, i, child);
        }
    }
    return true;
}

static bool add_root(struct scene *scene, uint32_t node)
{
    const char *name = gltf_text(json_array_get(scene->nodes, node), "name");
    return scene_graph_add_root(scene->graph, node, name, scene->gltf->err);
}

static bool add_orphans(struct scene *scene)
{
    for (uint32_t i = 0; i < json_array_size(scene->nodes); i++)
        if (!scene_graph_has_parent(scene->graph, i) && !add_root(scene, i))
            return false;
    return scene_graph_visit_all(scene->graph, scene->gltf->err);
}

/* The default scene's nodes, or the first scene's, or else all that have no parent. */
static bool add_roots(struct scene *scene)
{
    const json_t *reference = json_object_get(scene->gltf->root, "scene");
    json_t *chosen = json_array_get(json_object_get(scene->gltf->root, "scenes"), 0);
    if (!chosen)
        return add_orphans(scene);
    if (reference && !gltf_follow(scene->gltf, "scenes", reference, &chosen, NULL))
        return false;
    const json_t *roots = json_object_get(chosen, "nodes");
    for (uint32_t i = 0, root; i < json_array_size(roots); i++)
        if (!find_node(scene, roots, i, &root) || !add_root(scene, root))
            return false;
    return true;
}

/* An empty primitive counts as one, so that the limit also bounds the time spent on those. */
static bool count_mesh(struct gltf *gltf, const json_t *mesh, struct mesh_facts *facts)
{
    const json_t *primitives = json_object_get(mesh, "primitives");
    for (size_t i = 0; i < json_array_size(primitives); i++) {
        const json_t *primitive = json_array_get(primitives, i);
        uint64_t shapes;
        if (!primitive_count(gltf, primitive, &shapes))
            return false;
        facts->primitives = MIN(facts->primitives + MAX(shapes, 1), GLTF_MAX_SIZE);
        facts->target_count =
            MAX(facts->target_count, json_array_size(json_object_get(primitive, "targets")));
    }
    return true;
}

/* All of the attributes have the same count, and a file's own may be the only one. */
static bool count_instances(struct gltf *gltf, const json_t *attributes, struct graph_node *node)
{
    void *first = json_object_iter((json_t *)attributes);
    json_t *accessor;
    if (!first)
        return true;
    if (!gltf_follow(gltf, "accessors", json_object_iter_value(first), &accessor, NULL))
        return false;
    node->instances = gltf_size(accessor, "count");
    return true;
}

static const json_t *instance_attributes(const json_t *node)
{
    return json_object_get(gltf_extension(node, "EXT_mesh_gpu_instancing"), "attributes");
}

static bool count_node(struct scene *scene, const json_t *json, uint32_t index)
{
    struct graph_node *node = scene_graph_node(scene->graph, index);
    json_t *mesh;
    size_t number;
    if (!gltf_follow(scene->gltf, "meshes", json_object_get(json, "mesh"), &mesh, &number) ||
        (scene->meshes[number].primitives == 0 &&
         !count_mesh(scene->gltf, mesh, &scene->meshes[number])))
        return false;
    node->mesh = (uint32_t)number;
    node->primitives = scene->meshes[number].primitives;
    return count_instances(scene->gltf, instance_attributes(json), node);
}

static bool open_instances(struct gltf *gltf, const json_t *attributes, struct graph_node *node)
{
    struct instancing *instancing = gltf_alloc(gltf, 1, sizeof *instancing);
    node->instancing = instancing;
    return accessor_open(gltf, json_object_get(attributes, "TRANSLATION"),
                         &instancing->translations) &&
           accessor_open(gltf, json_object_get(attributes, "ROTATION"), &instancing->rotations) &&
           accessor_open(gltf, json_object_get(attributes, "SCALE"), &instancing->scales);
}

static struct transform read_instance(const void *context, uint64_t index)
{
    const struct instancing *instancing = context;
    struct trs trs = trs_identity;
    accessor_read(&instancing->translations, index, trs.translation, 3);
    accessor_read(&instancing->rotations, index, trs.rotation, 4);
    accessor_read(&instancing->scales, index, trs.scale, 3);
    return transform_from_trs(&trs);
}

static bool add_joints(struct scene *scene, const json_t *skin, struct range *range)
{
    const json_t *joints = json_object_get(skin, "joints");
    struct accessor matrices;
    if (!accessor_open(scene->gltf, json_object_get(skin, "inverseBindMatrices"), &matrices))
        return false;
    for (uint32_t node; range->count < json_array_size(joints); range->count++) {
        double matrix[16] = {[0] = 1, [5] = 1, [10] = 1};
        accessor_read(&matrices, range->count, matrix, 16);
        struct transform inverse_bind = transform_from_columns(matrix);
        if (!find_node(scene, joints, range->count, &node))
            return false;
        range->first = scene_graph_add_joint(scene->graph, node, &inverse_bind) - range->count;
    }
    return true;
}

static bool find_skin(struct scene *scene, const json_t *reference, struct graph_node *node)
{
    json_t *skin;
    size_t index;
    if (!gltf_follow(scene->gltf, "skins", reference, &skin, &index) ||
        (scene->skins[index].count == 0 && !add_joints(scene, skin, &scene->skins[index])))
        return false;
    node->joints = scene->skins[index];
    scene->meshes[node->mesh].bends.skin = true;
    return true;
}

/* Morph targets are read only if some weight is not always zero. */
static void add_weights(struct scene *scene, const json_t *json, bool animated,
                        struct graph_node *node)
{
    struct mesh_facts *facts = &scene->meshes[node->mesh];
    const json_t *holder =
        json_object_get(json, "weights")
            ? json
            : json_array_get(json_object_get(scene->gltf->root, "meshes"), node->mesh);
    double *weights = memory_alloc(facts->target_count, sizeof *weights);
    gltf_numbers(holder, "weights", weights, facts->target_count);
    bool used = false;
    for (size_t i = 0; i < facts->target_count; i++)
        used |= animated || weights[i] != 0;
    if (used)
        node->weights =
            (struct range){scene_graph_add_weights(scene->graph, weights, facts->target_count),
                           (uint32_t)facts->target_count};
    facts->bends.morphs |= used;
    free(weights);
}

static bool open_node(struct scene *scene, const json_t *json, uint32_t index)
{
    struct graph_node *node = scene_graph_node(scene->graph, index);
    const json_t *skin = json_object_get(json, "skin"), *attributes = instance_attributes(json);
    if (node->primitives == 0 || node->instances == 0)
        return true;
    add_weights(scene, json, scene->morphing[index], node);
    return (!skin || find_skin(scene, skin, node)) &&
           (!attributes || open_instances(scene->gltf, attributes, node));
}

static bool for_each_drawn(struct scene *scene,
                           bool (*step)(struct scene *, const json_t *, uint32_t))
{
    for (uint32_t i = 0; i < json_array_size(scene->nodes); i++) {
        const json_t *json = json_array_get(scene->nodes, i);
        if (json_object_get(json, "mesh") && scene_graph_is_drawn(scene->graph, i) &&
            !step(scene, json, i))
            return false;
    }
    return true;
}

static void add_camera(struct scene *scene, const json_t *json, uint32_t node)
{
    struct asset_camera camera = {{transform_identity, node},
                                  .orthographic =
                                      strcmp(gltf_text(json, "type"), "orthographic") == 0};
    camera.half_height =
        camera.orthographic ? gltf_number(json_object_get(json, "orthographic"), "ymag", 1)
                            : tan(gltf_number(json_object_get(json, "perspective"), "yfov", 1) / 2);
    const char *name = gltf_text(json, "name");
    scene_graph_add_camera(scene->graph,
                           *name ? name : gltf_text(json_array_get(scene->nodes, node), "name"),
                           &camera);
}

/* The cameras that the scene holds, in the file's order, each on the first node that has it. */
static void add_cameras(struct scene *scene)
{
    const json_t *cameras = json_object_get(scene->gltf->root, "cameras");
    uint32_t *holders = gltf_alloc_each(scene->gltf, "cameras", sizeof *holders); /* Plus 1. */
    for (uint32_t i = 0; i < json_array_size(scene->nodes); i++) {
        const json_t *json = json_array_get(scene->nodes, i);
        uint64_t camera = gltf_size(json, "camera");
        if (json_object_get(json, "camera") && camera < json_array_size(cameras) &&
            !holders[camera] && scene_graph_is_drawn(scene->graph, i))
            holders[camera] = i + 1;
    }
    for (size_t i = 0; i < json_array_size(cameras); i++)
        if (holders[i])
            add_camera(scene, json_array_get(cameras, i), holders[i] - 1);
}

static bool add_mesh(void *context, uint32_t mesh, bool bends, struct error *err)
{
    const struct scene *scene = context;
    const json_t *json = json_array_get(json_object_get(scene->gltf->root, "meshes"), mesh);
    const json_t *primitives = json_object_get(json, "primitives");
    (void)err; /* It is the document's own. */
    for (size_t i = 0; i < json_array_size(primitives); i++)
        if (!primitive_add(scene->gltf, json_array_get(primitives, i),
                           bends ? &scene->meshes[mesh].bends : NULL))
            return false;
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

bool gltf_scene_read(struct gltf *gltf)
{
    supply_nodes(gltf->root);
    struct scene scene = {
        .gltf = gltf,
        .nodes = json_object_get(gltf->root, "nodes"),
        .graph = scene_graph_create(gltf->builder, "glTF", MAX_DEPTH),
        .meshes = gltf_alloc_each(gltf, "meshes", sizeof *scene.meshes),
        .skins = gltf_alloc_each(gltf, "skins", sizeof *scene.skins),
        .morphing = gltf_find_morphing_nodes(gltf),
    };
    struct mesh_source source = {json_array_size(json_object_get(gltf->root, "meshes")), add_mesh,
                                 &scene, read_instance};
    bool ok = add_nodes(&scene) && add_roots(&scene) && for_each_drawn(&scene, count_node) &&
              scene_graph_check(scene.graph, gltf->err) && for_each_drawn(&scene, open_node);
    if (ok) {
        add_cameras(&scene);
        gltf_add_clips(gltf, scene.graph);
        ok = scene_graph_build(scene.graph, &source, gltf->err);
    }
    scene_graph_destroy(scene.graph);
    return ok;
}
