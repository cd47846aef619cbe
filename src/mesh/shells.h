/* Which triangles touch, and which way each shell faces. A shell is a set of triangles joined by
 * edges that have exactly two, where each copy of a repeated face belongs to a shell of its own. */
#pragma once

#include "mesh/draft.h"

struct shells {
    uint32_t *twins; /* For each edge, the one other edge with the same ends, or NO_INDEX. */
    bool *closed;    /* For each triangle, whether its back is hidden from every point outside. */
    struct buffer repeats; /* struct repeat */
};

/* Flips triangles of `draft` until each shell agrees with most of its area, and closed shells
 * face outward. Cavities, and shells with a one-sided material, keep their winding. Sets what
 * the draft's info says of shells. */
void shells_init(struct shells *shells, struct draft *draft);
void shells_finish(struct shells *shells);
