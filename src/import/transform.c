#include "import/transform.h"

const struct transform transform_identity = {.x = {1, 0, 0}, .y = {0, 1, 0}, .z = {0, 0, 1}};

static struct vec turn(const double quaternion[4], struct vec v)
{
    struct vec axis = {quaternion[0], quaternion[1], quaternion[2]};
    double w = quaternion[3], norm = vec_dot(axis, axis) + w * w;
    struct vec swing = vec_cross(axis, vec_add(vec_cross(axis, v), vec_scale(v, w)));
    return norm > 0 ? vec_add(v, vec_scale(swing, 2 / norm)) : v;
}

struct transform transform_from_parts(struct vec translation, const double rotation[4],
                                      struct vec scale)
{
    return (struct transform){
        turn(rotation, (struct vec){scale.x, 0, 0}),
        turn(rotation, (struct vec){0, scale.y, 0}),
        turn(rotation, (struct vec){0, 0, scale.z}),
        translation,
    };
}

struct transform transform_compose(const struct transform *outer, const struct transform *inner)
{
    return (struct transform){
        transform_direction(outer, inner->x),
        transform_direction(outer, inner->y),
        transform_direction(outer, inner->z),
        transform_point(outer, inner->origin),
    };
}

bool transform_mirrors(const struct transform *transform)
{
    return vec_dot(vec_cross(transform->x, transform->y), transform->z) < 0;
}

/* Cofactors are the inverse's transpose times the determinant, and exist for a flattening too. */
struct transform transform_for_normals(const struct transform *transform)
{
    double sign = transform_mirrors(transform) ? -1 : 1;
    return (struct transform){
        .x = vec_scale(vec_cross(transform->y, transform->z), sign),
        .y = vec_scale(vec_cross(transform->z, transform->x), sign),
        .z = vec_scale(vec_cross(transform->x, transform->y), sign),
    };
}
