#include "asset/hierarchy.h"

#include <math.h>

#include "base/macros.h"

/* Sums stop here, far above any limit and within 64 bits. */
#define MAX_SUM 1e18

/* Links count from 1, and 0 is none. */
struct node {
    uint32_t first_link, last_link;
    unsigned height;
    enum { UNSEEN, OPEN, VISITED } state;
};

struct link {
    uint32_t child, next;
};

static struct node *node_at(const struct hierarchy *hierarchy, uint32_t index)
{
    return &BUFFER_ITEMS(&hierarchy->nodes, struct node)[index];
}

static struct link *link_at(const struct hierarchy *hierarchy, uint32_t number)
{
    return &BUFFER_ITEMS(&hierarchy->links, struct link)[number - 1];
}

void hierarchy_finish(struct hierarchy *hierarchy)
{
    buffer_finish(&hierarchy->nodes);
    buffer_finish(&hierarchy->links);
    buffer_finish(&hierarchy->order);
}

uint32_t hierarchy_add(struct hierarchy *hierarchy)
{
    *BUFFER_PUSH(&hierarchy->nodes, struct node) = (struct node){0};
    return (uint32_t)BUFFER_COUNT(&hierarchy->nodes, struct node) - 1;
}

void hierarchy_link(struct hierarchy *hierarchy, uint32_t parent, uint32_t child)
{
    *BUFFER_PUSH(&hierarchy->links, struct link) = (struct link){child, 0};
    uint32_t number = (uint32_t)BUFFER_COUNT(&hierarchy->links, struct link);
    struct node *node = node_at(hierarchy, parent);
    *(node->last_link ? &link_at(hierarchy, node->last_link)->next : &node->first_link) = number;
    node->last_link = number;
}

bool hierarchy_next_child(const struct hierarchy *hierarchy, uint32_t node, uint32_t *link,
                          uint32_t *child)
{
    *link = *link ? link_at(hierarchy, *link)->next : node_at(hierarchy, node)->first_link;
    if (*link)
        *child = link_at(hierarchy, *link)->child;
    return *link;
}

bool hierarchy_refuse_depth(const struct hierarchy *hierarchy, struct error *err)
{
    return fail(err, ERR_LIMIT, "the %s file is nested more than %u levels deep; flatten its nodes",
                hierarchy->title, hierarchy->max_depth);
}

static bool visit(struct hierarchy *hierarchy, uint32_t index, unsigned depth, struct error *err)
{
    struct node *node = node_at(hierarchy, index);
    if (node->state == OPEN) {
        hierarchy->cycle = index + 1;
        return fail(err, ERR_MODEL_UNREADABLE,
                    "the nodes of the %s file form a cycle: one is inside itself; export it again",
                    hierarchy->title);
    }
    if (depth + node->height >= hierarchy->max_depth)
        return hierarchy_refuse_depth(hierarchy, err);
    if (node->state == VISITED)
        return true;

    node->state = OPEN;
    for (uint32_t link = 0, child; hierarchy_next_child(hierarchy, index, &link, &child);) {
        if (!visit(hierarchy, child, depth + 1, err))
            return false;
        node->height = MAX(node->height, node_at(hierarchy, child)->height + 1);
    }
    node->state = VISITED;
    *BUFFER_PUSH(&hierarchy->order, uint32_t) = index;
    return true;
}

bool hierarchy_visit(struct hierarchy *hierarchy, uint32_t root, struct error *err)
{
    return visit(hierarchy, root, 0, err);
}

bool hierarchy_was_visited(const struct hierarchy *hierarchy, uint32_t node)
{
    return node_at(hierarchy, node)->state == VISITED;
}

void hierarchy_sum(const struct hierarchy *hierarchy, double *counts)
{
    for (size_t i = 0; i < BUFFER_COUNT(&hierarchy->order, uint32_t); i++) {
        uint32_t node = BUFFER_ITEMS(&hierarchy->order, uint32_t)[i];
        for (uint32_t link = 0, child; hierarchy_next_child(hierarchy, node, &link, &child);)
            counts[node] += counts[child];
        counts[node] = fmin(counts[node], MAX_SUM);
    }
}
