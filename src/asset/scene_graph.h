/* A file's nodes, skins, cameras and clips, in a form that every format shares. A reader describes
 * them in this order, and the graph checks the limits and decides what is merged:
 *
 *   1. Add the nodes, link them, and add the roots.
 *   2. Set the mesh of each node that is drawn, with its counts.
 *   3. Call scene_graph_check, which spends no memory on instances.
 *   4. Add joints, weights and cameras, then the clips, and call scene_graph_build. */
#pragma once

#include "asset/builder.h"
#include "asset/hierarchy.h"

struct graph_node {
    struct transform local;
    struct trs trs; /* The same transform. It matters only if a clip moves the node. */
    bool hidden;    /* With all that is under it. Set it before linking the node's children. */

    uint32_t mesh;       /* The reader's own index; NO_INDEX for none. */
    uint64_t primitives; /* What the mesh declares, or a little more. */
    uint64_t instances;  /* 1 unless `instancing` is set. */
    const void *instancing;
    struct range joints, weights;
};

/* The reader's side of scene_graph_build. */
struct mesh_source {
    size_t mesh_count;

    /* Gives a mesh to the builder in its own coordinates, maybe several times. When `bends` is set,
     * its corners come from builder_bending_corner. */
    bool (*add_mesh)(void *context, uint32_t mesh, bool bends, struct error *err);
    void *context;

    /* Where one of a node's instances is, within the node. Only for a node with `instancing`. */
    struct transform (*instance)(const void *instancing, uint64_t index);
};

struct scene_graph;

/* Borrows the builder, and the title that names the format in messages. */
struct scene_graph *scene_graph_create(struct builder *builder, const char *title,
                                       unsigned max_depth);
void scene_graph_destroy(struct scene_graph *graph);

/* Returns the index of a new node that has no transform and no mesh. */
uint32_t scene_graph_add_node(struct scene_graph *graph);

/* The pointer lasts until a node is added. */
struct graph_node *scene_graph_node(const struct scene_graph *graph, uint32_t node);
void scene_graph_link(struct scene_graph *graph, uint32_t parent, uint32_t child);
bool scene_graph_has_parent(const struct scene_graph *graph, uint32_t node);

/* Puts a node in the scene. If anything under it is drawn, that is a part with this name, which is
 * borrowed. Refuses cycles and deep nesting. */
bool scene_graph_add_root(struct scene_graph *graph, uint32_t node, const char *name,
                          struct error *err);

/* As builder_put_on_plate. Roots count from 0, in the order that they were added. */
void scene_graph_put_on_plate(struct scene_graph *graph, size_t root, uint32_t plate);

/* Refuses cycles and deep nesting anywhere, even under no root. Afterward every node counts as
 * being in the scene. */
bool scene_graph_visit_all(struct scene_graph *graph, struct error *err);

/* After one of those two has refused a cycle, the first node that it met twice; else NO_INDEX. */
uint32_t scene_graph_cycle(const struct scene_graph *graph);

/* Whether a root leads to it, and nothing on the way is hidden. */
bool scene_graph_is_drawn(const struct scene_graph *graph, uint32_t node);

/* These return the index of the first that they add, for a node's ranges. `inverse_bind` takes the
 * mesh's coordinates to the joint's. */
uint32_t scene_graph_add_joint(struct scene_graph *graph, uint32_t node,
                               const struct transform *inverse_bind);
uint32_t scene_graph_add_weights(struct scene_graph *graph, const double *weights, size_t count);

/* The camera's `attachment` names one of the graph's nodes. */
void scene_graph_add_camera(struct scene_graph *graph, const char *name,
                            const struct asset_camera *camera);

/* Refuses more primitives, or more nodes on the way to them, than the builder's limit allows. */
bool scene_graph_check(struct scene_graph *graph, struct error *err);

/* After scene_graph_check: whether no root leads to a primitive. */
bool scene_graph_is_empty(const struct scene_graph *graph);

/* Starts a clip. It lasts `duration` seconds, or until its last key if that is later. */
void scene_graph_add_clip(struct scene_graph *graph, const char *name, double duration);

/* Adds a channel to the latest clip, copying its keys: the times, then the values. `target` is one
 * of the graph's nodes, whose count of weights must be the `width` of PATH_WEIGHTS. `first_key` is
 * ignored. A channel with times out of order, or numbers that are not finite, is left out with a
 * warning. */
void scene_graph_add_channel(struct scene_graph *graph, struct asset_channel channel,
                             const float *keys);

/* Gives everything to the builder, which must have no primitives yet. */
bool scene_graph_build(struct scene_graph *graph, const struct mesh_source *source,
                       struct error *err);
