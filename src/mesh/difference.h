/* Subtracts solids from a solid. Each triangle is split where another solid's surface crosses it,
 * and a piece is kept if the result lies just behind it and not just before it. The pieces are then
 * welded, so that closed solids give a closed result. */
#pragma once

#include "mesh/bvh.h"

struct solid_triangle {
    struct vec corners[3];
    uint32_t label; /* The caller's. Pieces of the triangle have it too. */
};

/* Starts zeroed. Add triangles, which may all face inward, then call solid_prepare. */
struct solid {
    struct buffer triangles; /* struct solid_triangle */
    struct box box;
    struct bvh bvh;
};

void solid_prepare(struct solid *solid);
void solid_finish(struct solid *solid);

/* Appends what is left of `solid` to `result`, as struct solid_triangle. The work is taken out of
 * `steps`, of which some tens of millions take a second; false when they run out. */
bool difference_make(const struct solid *solid, const struct solid *holes, size_t hole_count,
                     int64_t *steps, struct buffer *result);
