/* Nodes and their children. A node may have several parents, which is how formats instance, so the
 * tree that it stands for can be vast. Nothing here expands it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Starts zeroed, but for the first two members. */
struct hierarchy {
    const char *title; /* Names the format in messages. */
    unsigned max_depth;

    struct buffer nodes, links;
    struct buffer order; /* uint32_t: the nodes visited so far, each after its children. */
    uint32_t cycle;      /* One more than a node that a visit found inside itself, or 0. */
};

void hierarchy_finish(struct hierarchy *hierarchy);

/* Returns the new node's index. */
uint32_t hierarchy_add(struct hierarchy *hierarchy);
void hierarchy_link(struct hierarchy *hierarchy, uint32_t parent, uint32_t child);

/* Steps through a node's children in the order that they were linked. `link` starts at 0. */
bool hierarchy_next_child(const struct hierarchy *hierarchy, uint32_t node, uint32_t *link,
                          uint32_t *child);

/* Visits a node and all that is under it, and refuses cycles and nesting past `max_depth`. */
bool hierarchy_visit(struct hierarchy *hierarchy, uint32_t root, struct error *err);
bool hierarchy_was_visited(const struct hierarchy *hierarchy, uint32_t node);

/* `counts` has a number for each node. Adds to that of each visited node those of its descendants,
 * once for every path to them. */
void hierarchy_sum(const struct hierarchy *hierarchy, double *counts);

/* Always false. */
bool hierarchy_refuse_depth(const struct hierarchy *hierarchy, struct error *err);
