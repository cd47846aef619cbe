#include "base/transform.h"

const struct transform transform_identity = {.x = {1, 0, 0}, .y = {0, 1, 0}, .z = {0, 0, 1}};
const struct trs trs_identity = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};

static struct vec turn(const double quaternion[4], struct vec v)
{
    struct vec axis = {quaternion[0], quaternion[1], quaternion[2]};
    double w = quaternion[3], norm = vec_dot(axis, axis) + w * w;
    struct vec swing = vec_cross(axis, vec_add(vec_cross(axis, v), vec_scale(v, w)));
    return norm > 0 ? vec_add(v, vec_scale(swing, 2 / norm)) : v;
}

struct transform transform_from_trs(const struct trs *trs)
{
    return (struct transform){
        turn(trs->rotation, (struct vec){trs->scale[0], 0, 0}),
        turn(trs->rotation, (struct vec){0, trs->scale[1], 0}),
        turn(trs->rotation, (struct vec){0, 0, trs->scale[2]}),
        {trs->translation[0], trs->translation[1], trs->translation[2]},
    };
}

/* Four times the products of a rotation's quaternion with itself are sums of its matrix's entries.
 * Any row of those is a multiple of the quaternion, and the largest is the most exact. */
static void find_quaternion(struct vec x, struct vec y, struct vec z, double quaternion[4])
{
    const double products[4][4] = {
        {1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
        {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
        {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
        {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z},
    };
    int row = 3;
    for (int i = 0; i < 3; i++)
        row = products[i][i] > products[row][row] ? i : row;
    for (int i = 0; i < 4; i++)
        quaternion[i] = products[row][i] / (2 * sqrt(products[row][row]));
}

struct trs transform_to_trs(const struct transform *t)
{
    double sign = transform_mirrors(t) ? -1 : 1;
    struct trs trs = {
        .translation = {t->origin.x, t->origin.y, t->origin.z},
        .scale = {sign * vec_length(t->x), vec_length(t->y), vec_length(t->z)},
    };
    find_quaternion(vec_scale(vec_unit(t->x), sign), vec_unit(t->y), vec_unit(t->z), trs.rotation);
    return trs;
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
