#include "asset/scene_graph.h"

#include <inttypes.h>
#include <stdlib.h>

#include "asset/builder_state.h"
#include "base/memory.h"

/* Merging makes a scene quick to draw, but each copy of a mesh then takes its own memory. Copies
 * are merged up to this many primitives in all. */
enum { MAX_COPIED_PRIMITIVES = 500000 };

enum { NODES_PER_PRIMITIVE = 2 };

struct node {
    struct graph_node given;
    uint32_t parent; /* The first one; NO_INDEX for none. */
    bool moves, attached;
    struct attachment attachment; /* Its own coordinates by way of `parent`, once `attached`. */
};

struct root {
    uint32_t node;
    const char *name;
    uint32_t plate;
};

/* Until scene_graph_build, the builder's joints, cameras and channels name the graph's nodes. */
struct scene_graph {
    struct builder *builder;
    struct builder_tables *tables;
    struct hierarchy hierarchy;
    struct buffer nodes, roots;
    double *primitives; /* In and under each node, from scene_graph_check. */
};

static struct node *node_at(const struct scene_graph *graph, uint32_t index)
{
    return &BUFFER_ITEMS(&graph->nodes, struct node)[index];
}

struct scene_graph *scene_graph_create(struct builder *builder, const char *title,
                                       unsigned max_depth)
{
    struct scene_graph *graph = NEW(struct scene_graph);
    *graph = (struct scene_graph){builder, &builder->tables,
                                  .hierarchy = {.title = title, .max_depth = max_depth}};
    return graph;
}

void scene_graph_destroy(struct scene_graph *graph)
{
    if (!graph)
        return;
    hierarchy_finish(&graph->hierarchy);
    buffer_finish(&graph->nodes);
    buffer_finish(&graph->roots);
    free(graph->primitives);
    free(graph);
}

uint32_t scene_graph_add_node(struct scene_graph *graph)
{
    *BUFFER_PUSH(&graph->nodes, struct node) = (struct node){
        .given = {transform_identity, trs_identity, .mesh = NO_INDEX, .instances = 1},
        .parent = NO_INDEX,
    };
    return hierarchy_add(&graph->hierarchy);
}

struct graph_node *scene_graph_node(const struct scene_graph *graph, uint32_t node)
{
    return &node_at(graph, node)->given;
}

void scene_graph_link(struct scene_graph *graph, uint32_t parent, uint32_t child)
{
    if (!scene_graph_has_parent(graph, child))
        node_at(graph, child)->parent = parent;
    if (!node_at(graph, parent)->given.hidden)
        hierarchy_link(&graph->hierarchy, parent, child);
}

bool scene_graph_has_parent(const struct scene_graph *graph, uint32_t node)
{
    return node_at(graph, node)->parent != NO_INDEX;
}

bool scene_graph_add_root(struct scene_graph *graph, uint32_t node, const char *name,
                          struct error *err)
{
    *BUFFER_PUSH(&graph->roots, struct root) = (struct root){node, name, 0};
    return hierarchy_visit(&graph->hierarchy, node, err);
}

void scene_graph_put_on_plate(struct scene_graph *graph, size_t root, uint32_t plate)
{
    BUFFER_ITEMS(&graph->roots, struct root)[root].plate = plate;
}

bool scene_graph_visit_all(struct scene_graph *graph, struct error *err)
{
    bool ok = true;
    for (uint32_t i = 0; ok && i < BUFFER_COUNT(&graph->nodes, struct node); i++)
        ok = hierarchy_visit(&graph->hierarchy, i, err);
    return ok;
}

uint32_t scene_graph_cycle(const struct scene_graph *graph)
{
    return graph->hierarchy.cycle ? graph->hierarchy.cycle - 1 : NO_INDEX;
}

bool scene_graph_is_drawn(const struct scene_graph *graph, uint32_t node)
{
    return hierarchy_was_visited(&graph->hierarchy, node) && !node_at(graph, node)->given.hidden;
}

uint32_t scene_graph_add_joint(struct scene_graph *graph, uint32_t node,
                               const struct transform *inverse_bind)
{
    *BUFFER_PUSH(&graph->tables->joints, struct attachment) =
        (struct attachment){*inverse_bind, node};
    return (uint32_t)BUFFER_COUNT(&graph->tables->joints, struct attachment) - 1;
}

uint32_t scene_graph_add_weights(struct scene_graph *graph, const double *weights, size_t count)
{
    uint32_t first = (uint32_t)BUFFER_COUNT(&graph->tables->weights, float);
    for (size_t i = 0; i < count; i++)
        *BUFFER_PUSH(&graph->tables->weights, float) =
            clamp_finite((float)weights[i], -MAX_FACTOR, MAX_FACTOR);
    return first;
}

void scene_graph_add_camera(struct scene_graph *graph, const char *name,
                            const struct asset_camera *camera)
{
    builder_name(graph->builder, LIST_CAMERAS, name);
    *BUFFER_PUSH(&graph->tables->cameras, struct asset_camera) = *camera;
}

static double sum_roots(const struct scene_graph *graph, double *counts)
{
    double total = 0;
    hierarchy_sum(&graph->hierarchy, counts);
    for (size_t i = 0; i < BUFFER_COUNT(&graph->roots, struct root); i++)
        total += counts[BUFFER_ITEMS(&graph->roots, struct root)[i].node];
    return fmin(total, 1e18);
}

bool scene_graph_check(struct scene_graph *graph, struct error *err)
{
    size_t count = BUFFER_COUNT(&graph->nodes, struct node);
    graph->primitives = memory_alloc(count, sizeof *graph->primitives);
    for (uint32_t i = 0; i < count; i++) {
        const struct graph_node *node = scene_graph_node(graph, i);
        if (node->mesh != NO_INDEX && scene_graph_is_drawn(graph, i))
            graph->primitives[i] = (double)node->primitives * (double)node->instances;
    }
    if (!builder_expect(graph->builder, (uint64_t)sum_roots(graph, graph->primitives), err))
        return false;

    double *steps = memory_alloc(count, sizeof *steps);
    for (size_t i = 0; i < count; i++)
        steps[i] = graph->primitives[i] > 0;
    double total = sum_roots(graph, steps);
    free(steps);
    uint64_t most = NODES_PER_PRIMITIVE * graph->builder->limit;
    return total <= (double)(most + count) ||
           fail(err, ERR_LIMIT,
                "the model places more than %" PRIu64
                " nodes; flatten its hierarchy, or raise --max-triangles",
                most);
}

bool scene_graph_is_empty(const struct scene_graph *graph)
{
    for (size_t i = 0; i < BUFFER_COUNT(&graph->roots, struct root); i++)
        if (graph->primitives[BUFFER_ITEMS(&graph->roots, struct root)[i].node] > 0)
            return false;
    return true;
}

void scene_graph_add_clip(struct scene_graph *graph, const char *name, double duration)
{
    builder_name(graph->builder, LIST_CLIPS, name);
    *BUFFER_PUSH(&graph->tables->clips, struct asset_clip) = (struct asset_clip){
        clamp_finite((float)duration, 0, MAX_FACTOR),
        {(uint32_t)BUFFER_COUNT(&graph->tables->channels, struct asset_channel), 0},
    };
}

static bool keys_are_valid(const struct asset_channel *channel, const float *keys)
{
    bool ok = channel->key_count > 0;
    for (size_t i = 0; i < channel_size(channel); i++)
        ok &= isfinite(keys[i]) && (i == 0 || i >= channel->key_count || keys[i] >= keys[i - 1]);
    return ok;
}

void scene_graph_add_channel(struct scene_graph *graph, struct asset_channel channel,
                             const float *keys)
{
    struct builder_tables *tables = graph->tables;
    size_t index = BUFFER_COUNT(&tables->clips, struct asset_clip) - 1;
    struct asset_clip *clip = &BUFFER_ITEMS(&tables->clips, struct asset_clip)[index];
    if (!keys_are_valid(&channel, keys)) {
        builder_warn(
            graph->builder,
            "part of animation %zu is left out: its keys are missing, out of order or not finite",
            index);
        return;
    }
    clip->duration = fmax(clip->duration, keys[channel.key_count - 1]);
    clip->channels.count++;

    struct node *node = node_at(graph, channel.target);
    if (channel.path == PATH_WEIGHTS)
        channel.target = node->given.weights.first;
    else
        node->moves = true;
    channel.first_key = (uint32_t)BUFFER_COUNT(&tables->keys, float);
    buffer_append(&tables->keys, keys, channel_size(&channel) * sizeof *keys);
    *BUFFER_PUSH(&tables->channels, struct asset_channel) = channel;
}

static struct attachment attach(const struct attachment *parent, const struct transform *local)
{
    return (struct attachment){transform_compose(&parent->transform, local), parent->node};
}

/* Sets the node's attachment, and adds the moving nodes on the way to it to the asset. */
static bool resolve_node(struct scene_graph *graph, uint32_t index, unsigned depth,
                         struct error *err)
{
    struct node *node = node_at(graph, index);
    struct attachment parent = {transform_identity, NO_INDEX};
    if (node->attached)
        return true;
    if (depth > graph->hierarchy.max_depth)
        return hierarchy_refuse_depth(&graph->hierarchy, err);
    if (node->parent != NO_INDEX) {
        if (!resolve_node(graph, node->parent, depth + 1, err))
            return false;
        parent = node_at(graph, node->parent)->attachment;
    }

    struct buffer *nodes = &graph->tables->nodes;
    node->attached = true;
    node->attachment = attach(&parent, &node->given.local);
    if (node->moves) {
        node->attachment = (struct attachment){transform_identity,
                                               (uint32_t)BUFFER_COUNT(nodes, struct asset_node)};
        *BUFFER_PUSH(nodes, struct asset_node) =
            (struct asset_node){parent, node->given.local, node->given.trs};
    }
    return true;
}

/* Takes an attachment from the graph's nodes to the asset's. */
static bool resolve(struct scene_graph *graph, struct attachment *attachment, struct error *err)
{
    if (!resolve_node(graph, attachment->node, 0, err))
        return false;
    *attachment = attach(&node_at(graph, attachment->node)->attachment, &attachment->transform);
    return true;
}

static bool resolve_tables(struct scene_graph *graph, struct error *err)
{
    struct builder_tables *tables = graph->tables;
    bool ok = true;
    for (size_t i = 0; ok && i < BUFFER_COUNT(&tables->joints, struct attachment); i++)
        ok = resolve(graph, &BUFFER_ITEMS(&tables->joints, struct attachment)[i], err);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&tables->cameras, struct asset_camera); i++)
        ok =
            resolve(graph, &BUFFER_ITEMS(&tables->cameras, struct asset_camera)[i].attachment, err);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&tables->channels, struct asset_channel); i++) {
        struct asset_channel *channel = &BUFFER_ITEMS(&tables->channels, struct asset_channel)[i];
        if (channel->path == PATH_WEIGHTS)
            continue;
        ok = resolve_node(graph, channel->target, 0, err);
        channel->target = node_at(graph, channel->target)->attachment.node;
    }
    return ok;
}

/* What the placements of one of the reader's meshes have in common. */
struct usage {
    uint64_t primitives, copies;
    bool bends, repeated, built;
    uint32_t mesh; /* In the asset, once built. */
};

struct assembly {
    struct scene_graph *graph;
    const struct mesh_source *source;
    struct error *err;
    struct usage *usages;
    struct buffer placements; /* They name the reader's meshes. */
    uint32_t part;
};

static bool bends(const struct placement *placement)
{
    return placement->joints.count > 0 || placement->weights.count > 0;
}

static void list_instances(struct assembly *assembly, const struct graph_node *node,
                           const struct attachment *attachment)
{
    struct placement placement = {*attachment, node->mesh, assembly->part, .joints = node->joints,
                                  .weights = node->weights};
    struct usage *usage = &assembly->usages[node->mesh];
    usage->primitives = node->primitives;
    usage->copies += node->instances;
    usage->bends |= bends(&placement);
    for (uint64_t i = 0; i < node->instances; i++) {
        if (node->instancing) {
            struct transform local = assembly->source->instance(node->instancing, i);
            placement.attachment = attach(attachment, &local);
        }
        *BUFFER_PUSH(&assembly->placements, struct placement) = placement;
    }
}

/* Only a node's first path follows clips. A format that has them gives a node no second one. */
static bool list_placements(struct assembly *assembly, uint32_t index,
                            const struct attachment *parent, bool first_path)
{
    struct scene_graph *graph = assembly->graph;
    const struct node *node = node_at(graph, index);
    if (graph->primitives[index] == 0)
        return true;
    if (first_path && !resolve_node(graph, index, 0, assembly->err))
        return false;
    struct attachment attachment =
        first_path ? node->attachment : attach(parent, &node->given.local);
    if (node->given.mesh != NO_INDEX && node->given.primitives > 0)
        list_instances(assembly, &node->given, &attachment);
    for (uint32_t link = 0, child; hierarchy_next_child(&graph->hierarchy, index, &link, &child);)
        if (!list_placements(assembly, child, &attachment,
                             first_path && node_at(graph, child)->parent == index))
            return false;
    return true;
}

static bool list_parts(struct assembly *assembly)
{
    struct scene_graph *graph = assembly->graph;
    for (size_t i = 0; i < BUFFER_COUNT(&graph->roots, struct root); i++) {
        struct root root = BUFFER_ITEMS(&graph->roots, struct root)[i];
        if (graph->primitives[root.node] == 0)
            continue;
        assembly->part = builder_name(graph->builder, LIST_PARTS, root.name);
        builder_put_on_plate(graph->builder, assembly->part, root.plate);
        if (!list_placements(assembly, root.node,
                             &(struct attachment){transform_identity, NO_INDEX},
                             !scene_graph_has_parent(graph, root.node)))
            return false;
    }
    return true;
}

static uint64_t copied_primitives(const struct usage *usage)
{
    return usage->primitives * (MAX(usage->copies, 1) - 1);
}

static int by_copied_primitives(const void *first, const void *second)
{
    const struct usage *a = *(struct usage *const *)first, *b = *(struct usage *const *)second;
    if (copied_primitives(a) != copied_primitives(b))
        return copied_primitives(a) < copied_primitives(b) ? -1 : 1;
    return a < b ? -1 : 1;
}

/* The meshes whose copies cost most are the ones that stay unexpanded. */
static void choose_repeated(struct usage *usages, size_t count)
{
    struct usage **order = memory_alloc(count, sizeof(struct usage *));
    for (size_t i = 0; i < count; i++)
        order[i] = &usages[i];
    qsort(order, count, sizeof(struct usage *), by_copied_primitives);
    uint64_t copied = 0;
    for (size_t i = 0; i < count; i++) {
        copied += copied_primitives(order[i]);
        order[i]->repeated = copied > MAX_COPIED_PRIMITIVES;
    }
    free(order);
}

static bool is_merged(const struct assembly *assembly, const struct placement *placement)
{
    return placement->attachment.node == NO_INDEX && !bends(placement) &&
           !assembly->usages[placement->mesh].repeated;
}

static double mean_scale(const struct transform *t)
{
    return (vec_length(t->x) + vec_length(t->y) + vec_length(t->z)) / 3;
}

static double scale_at_rest(const struct scene_graph *graph, const struct attachment *attachment)
{
    double scale = mean_scale(&attachment->transform);
    while (attachment->node != NO_INDEX) {
        const struct asset_node *node =
            &BUFFER_ITEMS(&graph->tables->nodes, struct asset_node)[attachment->node];
        attachment = &node->parent;
        scale *= mean_scale(&node->rest) * mean_scale(&attachment->transform);
    }
    return scale;
}

static bool add_merged(struct assembly *assembly, const struct placement *placement)
{
    struct builder *builder = assembly->graph->builder;
    builder_set_part(builder, placement->part);
    builder->node_scale = scale_at_rest(assembly->graph, &placement->attachment);
    builder_set_transform(builder, &placement->attachment.transform);
    return assembly->source->add_mesh(assembly->source->context, placement->mesh, false,
                                      assembly->err);
}

static bool is_finite(const struct transform *transform)
{
    return mesh_can_hold(transform->x) && mesh_can_hold(transform->y) &&
           mesh_can_hold(transform->z) && mesh_can_hold(transform->origin);
}

/* A mesh is built once, but each placement counts toward the limit with what it really holds. */
static bool add_separate(struct assembly *assembly, struct placement placement)
{
    struct builder *builder = assembly->graph->builder;
    struct usage *usage = &assembly->usages[placement.mesh];
    if (!usage->built) {
        uint64_t before = builder->offered;
        builder->node_scale = scale_at_rest(assembly->graph, &placement.attachment);
        if (!assembly->source->add_mesh(assembly->source->context, placement.mesh, usage->bends,
                                        assembly->err))
            return false;
        usage->built = true;
        usage->mesh = builder_end_mesh(builder);
        usage->primitives = builder->offered - before;
    } else if (builder_expect(builder, usage->primitives, assembly->err)) {
        builder->offered += usage->primitives;
    } else {
        return false;
    }

    placement.mesh = usage->mesh;
    if (!is_finite(&placement.attachment.transform))
        builder->not_finite += usage->primitives;
    else if (placement.mesh != NO_INDEX)
        builder_place(builder, placement, usage->repeated);
    return true;
}

bool scene_graph_build(struct scene_graph *graph, const struct mesh_source *source,
                       struct error *err)
{
    struct assembly assembly = {graph, source, err,
                                .usages = memory_alloc(source->mesh_count, sizeof(struct usage))};
    bool ok = resolve_tables(graph, err) && list_parts(&assembly);
    choose_repeated(assembly.usages, source->mesh_count);

    const struct placement *placements = BUFFER_ITEMS(&assembly.placements, struct placement);
    size_t count = BUFFER_COUNT(&assembly.placements, struct placement);
    for (size_t i = 0; ok && i < count; i++)
        ok = !is_merged(&assembly, &placements[i]) || add_merged(&assembly, &placements[i]);
    if (ok)
        builder_end_merged(graph->builder);
    for (size_t i = 0; ok && i < count; i++)
        ok = is_merged(&assembly, &placements[i]) || add_separate(&assembly, placements[i]);

    buffer_finish(&assembly.placements);
    free(assembly.usages);
    return ok;
}
