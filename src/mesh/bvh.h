/* A bounding volume hierarchy: finds the items whose boxes a box or a ray meets. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/vec.h"

struct box {
    struct vec min, max;
};

/* Holds nothing, and is where a union starts. */
#define BOX_EMPTY ((struct box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline struct box box_join(struct box a, struct box b)
{
    return (struct box){vec_min(a.min, b.min), vec_max(a.max, b.max)};
}

static inline struct box box_of_points(const struct vec *points, size_t count)
{
    struct box box = BOX_EMPTY;
    for (size_t i = 0; i < count; i++)
        box = box_join(box, (struct box){points[i], points[i]});
    return box;
}

static inline struct box box_grow(struct box box, double margin)
{
    struct vec step = {margin, margin, margin};
    return (struct box){vec_sub(box.min, step), vec_add(box.max, step)};
}

static inline bool box_meets(struct box a, struct box b)
{
    return a.min.x <= b.max.x && b.min.x <= a.max.x && a.min.y <= b.max.y && b.min.y <= a.max.y &&
           a.min.z <= b.max.z && b.min.z <= a.max.z;
}

static inline struct vec box_size(struct box box)
{
    return vec_sub(box.max, box.min);
}

static inline struct vec box_centre(struct box box)
{
    return vec_mix(box.min, box.max, 0.5);
}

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
