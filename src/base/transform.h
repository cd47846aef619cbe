/* Where a scene graph puts things: affine maps, in double precision. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

/* The columns of a 4x4 matrix whose last row is 0, 0, 0, 1: where the axes and the origin go. */
struct transform {
    struct vec x, y, z, origin;
};

extern const struct transform transform_identity;

/* A transform that scales, then turns, then moves. The rotation is a quaternion x, y, z, w of any
 * length. */
struct trs {
    double translation[3], rotation[4], scale[3];
};

extern const struct trs trs_identity;

struct transform transform_from_trs(const struct trs *trs);

/* The reverse, for a transform that does not shear. */
struct trs transform_to_trs(const struct transform *transform);

/* From the 16 numbers of a matrix, column by column. */
static inline struct transform transform_from_columns(const double m[16])
{
    return (struct transform){
        {m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}, {m[12], m[13], m[14]}};
}

/* `inner` first, then `outer`: a parent's transform is the outer one. */
struct transform transform_compose(const struct transform *outer, const struct transform *inner);

/* Whether it turns counter-clockwise faces clockwise. */
bool transform_mirrors(const struct transform *transform);

/* The map for transform_direction to take normals through. It does not keep their length. */
struct transform transform_for_normals(const struct transform *transform);

static inline struct vec transform_direction(const struct transform *transform, struct vec v)
{
    return basis_leave(&(struct basis){transform->x, transform->y, transform->z}, v);
}

static inline struct vec transform_point(const struct transform *transform, struct vec point)
{
    return vec_add(transform_direction(transform, point), transform->origin);
}
