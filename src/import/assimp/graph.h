/* Adds up a scene's instances without expanding them, for files that Assimp would expand. */
#pragma once

#include "import/reader.h"
#include "mesh/set.h"

enum { GRAPH_MAX_DEPTH = 512 };

/* A scene, node or mesh. The counts are its own until graph_check adds those of all that it uses.
 */
struct graph_part {
    double primitives, nodes;
    uint32_t last_use; /* One more than an index. */
    enum { PART_UNSEEN, PART_OPEN, PART_SUMMED } state;
    unsigned height;
};

/* A zeroed graph is empty. The first part is the root. */
struct graph {
    struct set keys;
    struct buffer parts, uses;
};

void graph_finish(struct graph *graph);

/* The index of the part with this key, which is added if there is none. */
uint32_t graph_find(struct graph *graph, uint64_t key);

/* Valid until a part is added. */
struct graph_part *graph_part(const struct graph *graph, uint32_t index);

void graph_use(struct graph *graph, uint32_t user, uint32_t used);

/* Refuses cycles, deep nesting, and too many triangles or nodes. `title` names the format. */
bool graph_check(struct graph *graph, const char *title, const struct source *source,
                 const struct builder *builder, struct error *err);

/* Always false. */
bool graph_refuse_depth(const char *title, struct error *err);
