/* The moments of a posed model's surface, which say where its area lies. They do not depend on the
 * order of the triangles or on how faces are cut into them, and they see what no camera does. */
#pragma once

#include "asset/pose.h"

/* Means over the surface: of x, y and z; of xx, yy and zz; and of xy, yz and zx. */
struct moments {
    struct vec means[3];
};

/* Points are taken along `axes`, from `origin`, which is given along those, in units of `length`.
 * A model without triangles gives zeros. */
struct moments moments_of(const struct pose *pose, const struct basis *axes, struct vec origin,
                          double length);

/* The largest difference between two corresponding numbers. */
double moments_distance(const struct moments *a, const struct moments *b);
