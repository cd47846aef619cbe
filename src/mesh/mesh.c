#include "mesh/mesh.h"

#include <stdlib.h>

void mesh_finish(struct mesh *mesh)
{
#define X(member, count) free((void *)mesh->member);
    MESH_ARRAYS(X, mesh)
#undef X
    *mesh = (struct mesh){0};
}

size_t mesh_bytes(const struct mesh *mesh)
{
    size_t bytes = 0;
#define X(member, count) bytes += mesh->member ? (count) * sizeof *mesh->member : 0;
    MESH_ARRAYS(X, mesh)
#undef X
    return bytes;
}

void mesh_set_bounds(struct mesh_info *info, struct box box)
{
    if (box.min.x > box.max.x)
        box = (struct box){0};
    info->min = box.min;
    info->max = box.max;
    info->centre = vec_scale(vec_add(box.min, box.max), 0.5);
    /* From the rounded centre, so that unit space holds even a box a few roundings wide. */
    double radius =
        vec_length(vec_max(vec_sub(box.max, info->centre), vec_sub(info->centre, box.min)));
    info->radius = radius > MESH_MIN_RADIUS ? radius : 1;
}

void mesh_set_surface(struct mesh_info *info, const struct surface_sums *sums)
{
    info->piece_radius = fmin(sqrt(sums->reach_squared) / info->radius, 2);
    info->area = fmin(sums->area / info->radius / info->radius, 2.0 * info->triangles);
}

struct vec mesh_extent(const struct mesh_info *info)
{
    struct vec half = vec_scale(vec_sub(info->max, info->min), 0.5 / info->radius);
    return vec_min(vec_abs(half), (struct vec){1, 1, 1});
}

struct basis mesh_upright(enum mesh_axis up)
{
    static const struct basis by_up[AXIS_COUNT] = {
        [AXIS_X] = {{0, -1, 0}, {1, 0, 0}, {0, 0, 1}},
        [AXIS_Y] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
        [AXIS_Z] = {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
        [AXIS_MINUS_X] = {{0, 1, 0}, {-1, 0, 0}, {0, 0, 1}},
        [AXIS_MINUS_Y] = {{1, 0, 0}, {0, -1, 0}, {0, 0, -1}},
        [AXIS_MINUS_Z] = {{1, 0, 0}, {0, 0, -1}, {0, 1, 0}},
    };
    return by_up[up];
}
