#include "import/assimp/graph.h"

#include "base/macros.h"

/* About what Assimp spends on a node. */
enum { NODE_BYTES = 2048 };

struct use {
    uint32_t part, previous;
};

void graph_finish(struct graph *graph)
{
    set_finish(&graph->keys);
    buffer_finish(&graph->parts);
    buffer_finish(&graph->uses);
}

uint32_t graph_find(struct graph *graph, uint64_t key)
{
    uint32_t index = set_add(&graph->keys, &key, sizeof key);
    if (index == BUFFER_COUNT(&graph->parts, struct graph_part))
        *BUFFER_PUSH(&graph->parts, struct graph_part) = (struct graph_part){0};
    return index;
}

struct graph_part *graph_part(const struct graph *graph, uint32_t index)
{
    return &BUFFER_ITEMS(&graph->parts, struct graph_part)[index];
}

void graph_use(struct graph *graph, uint32_t user, uint32_t used)
{
    *BUFFER_PUSH(&graph->uses, struct use) = (struct use){used, graph_part(graph, user)->last_use};
    graph_part(graph, user)->last_use = (uint32_t)BUFFER_COUNT(&graph->uses, struct use);
}

bool graph_refuse_depth(const char *title, struct error *err)
{
    return fail(err, ERR_LIMIT, "the %s file is nested more than %d levels deep; flatten its nodes",
                title, GRAPH_MAX_DEPTH);
}

static bool sum(struct graph *graph, struct graph_part *part, unsigned depth, const char *title,
                struct error *err)
{
    if (part->state == PART_OPEN)
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the nodes of the %s file form a cycle: one is an instance of itself", title);
    if (depth + part->height > GRAPH_MAX_DEPTH)
        return graph_refuse_depth(title, err);
    if (part->state == PART_SUMMED)
        return true;
    part->state = PART_OPEN;
    for (uint32_t at = part->last_use; at;) {
        struct use use = BUFFER_ITEMS(&graph->uses, struct use)[at - 1];
        struct graph_part *used = graph_part(graph, use.part);
        if (!sum(graph, used, depth + 1, title, err))
            return false;
        part->primitives += used->primitives;
        part->nodes += used->nodes;
        part->height = MAX(part->height, used->height + 1);
        at = use.previous;
    }
    part->state = PART_SUMMED;
    return true;
}

bool graph_check(struct graph *graph, const char *title, const struct source *source,
                 const struct builder *builder, struct error *err)
{
    struct graph_part *root = graph_part(graph, 0);
    if (!sum(graph, root, 0, title, err) ||
        !builder_expect(builder, (uint64_t)fmin(root->primitives, 1e18), err))
        return false;
    return root->nodes * NODE_BYTES <= (double)source->limits->memory_mb * MIB ||
           fail(err, ERR_LIMIT,
                "the %s file has %.3g nodes, instances counted; join its meshes, or raise "
                "--import-memory-mb",
                title, root->nodes);
}
