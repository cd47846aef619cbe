/* A bounding volume hierarchy: finds the items whose boxes a box or a ray meets. */
#pragma once

#include "base/buffer.h"
#include "mesh/box.h"

/* Starts zeroed. Add the items, which are numbered from 0, then build it, then search it. */
struct bvh {
    struct buffer items, nodes;
};

void bvh_add(struct bvh *bvh, struct box box);
void bvh_build(struct bvh *bvh);
void bvh_finish(struct bvh *bvh);

/* The points within `margin` of `from + t * direction`, along each axis, for t from 0 to `end`. */
struct ray_segment {
    struct vec from, direction;
    double end, margin;
};

/* These replace `found` with the numbers of the items, as uint32_t, and return how many boxes they
 * tested. */
size_t bvh_find_in_box(const struct bvh *bvh, struct box box, struct buffer *found);
size_t bvh_find_on_ray(const struct bvh *bvh, const struct ray_segment *ray, struct buffer *found);
