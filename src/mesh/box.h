/* Axis-aligned bounding boxes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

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

static inline struct box box_add(struct box box, struct vec point)
{
    return box_join(box, (struct box){point, point});
}

static inline struct box box_of_points(const struct vec *points, size_t count)
{
    struct box box = BOX_EMPTY;
    for (size_t i = 0; i < count; i++)
        box = box_add(box, points[i]);
    return box;
}

static inline struct box box_of_triangle(struct vec a, struct vec b, struct vec c)
{
    return (struct box){vec_min(a, vec_min(b, c)), vec_max(a, vec_max(b, c))};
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
