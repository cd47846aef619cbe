/* A mesh: vertices, and the triangles, lines and points on them, in batches by material.
 *
 * Positions are in unit space: the file's axes, centred on the bounding box and divided by the
 * radius, half the box's diagonal. They are worked out in double precision, then rounded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"
#include "base/vec.h"
#include "mesh/box.h"

/* Keeps every point that a request can name finite in unit space. */
#define MESH_MIN_RADIUS 1e-100

/* Past this, the square of an area overflows. */
#define MESH_MAX_COORDINATE 1e60

/* The bound on the numbers of materials and texture coordinates, which shaders multiply. */
#define MAX_FACTOR 1e9f

#define NO_INDEX UINT32_MAX

enum mesh_axis { AXIS_X, AXIS_Y, AXIS_Z, AXIS_MINUS_X, AXIS_MINUS_Y, AXIS_MINUS_Z, AXIS_COUNT };

/* The right, top and front of a model with that up axis, in its own coordinates. */
struct basis mesh_upright(enum mesh_axis up);

/* What the default view needs to know of a model or a part, in its unit space. See shape.h. */
struct mesh_shape {
    /* The cube that holds all but a few stray primitives. The radius is 0 when none strays. */
    float core_centre[3], core_radius;
    float facing[3]; /* The mean normal by area, in which two-sided faces count as zero. */
    float long_axis[3], thin_axis[3];
    float width, thickness; /* As shares of the length, and of the width. */
    float padding;          /* Structs that hold this one are compared by their bytes. */
};

/* The counts and measures of a mesh, or of several that are drawn together. */
struct mesh_info {
    uint32_t up; /* enum mesh_axis: what the file declares, or its format's default. */
    uint32_t triangles, lines, points;
    uint32_t watertight;  /* 1 when every triangle is on a closed shell. */
    uint32_t joins_parts; /* 1 when a closed shell lies in several parts, each of them open. */
    struct vec min, max;  /* In the file's coordinates. */
    struct vec centre;    /* file = centre + radius * unit */
    double radius;        /* At least MESH_MIN_RADIUS, even for a lone point. */
    double piece_radius;  /* The farthest any corner is from its triangle's centre; unit space. */
    double area, volume;  /* In unit space. The volume is negative when faces point inward. */
    struct mesh_shape shape; /* Only of a whole model or part; see measure_shape. */
};

/* The value is the number of indices that one takes. */
enum mesh_primitive { MESH_POINTS = 1, MESH_LINES = 2, MESH_TRIANGLES = 3 };

/* A run of indices drawn with one material. Batches tile the indices in order, triangles first. */
struct mesh_batch {
    uint32_t primitive; /* enum mesh_primitive */
    uint32_t material;
    uint32_t closed; /* 1 on closed shells wound outward: no back shows from outside. */
    uint32_t first_index, index_count;
};

/* How far a level of detail is from the mesh, on all but a very small share of its area. */
struct mesh_errors {
    float distance; /* In unit space. */
    float texture;  /* How far textures slide over the surface, in unit space. */
    float normal;   /* Radians. */
    float color;    /* Of vertex colours, about as sRGB from 0 to 1. */
    float outline;  /* The mean of distance times curvature: about the share of its picture that
                       moves in or out, which is the same at any size. */
};

/* Fewer triangles on the same vertices, in the same batches. Lines and points stay as they are. */
struct mesh_level {
    uint32_t first_index; /* In level_indices. */
    struct mesh_errors errors;
};

/* The arrays are borrowed from an asset, or owned and freed by mesh_finish. A zeroed mesh is empty.
 */
struct mesh {
    struct mesh_info info;

    size_t vertex_count;
    const float (*positions)[3];
    const float (*normals)[3];   /* Unit length, or zero where the vertex has none. */
    const uint16_t (*colors)[4]; /* Linear RGBA, 65535 being 1. NULL when there are none. */
    const float (*uvs)[4];       /* Two sets. NULL when no material has a use for them. */
    /* The file's tangents: x, y and z of unit length, 32767 being 1, then 32767 or -32767. The
     * bitangent is cross(normal, tangent) with that sign. All zero where the vertex has none, and
     * NULL when the file has none or no material has a use for them. */
    const int16_t (*tangents)[4];
    const uint32_t *bindings; /* Indices of the asset's bindings; NULL unless it deforms. */
    const uint32_t *groups;   /* Vertices of different groups move apart; NULL if none does. */

    size_t index_count;
    const uint32_t *indices;
    const uint32_t *ranks; /* Each triangle's place in the file; NULL if the same as here. */
    const uint32_t *parts; /* The part of each primitive; NULL when all are of the first. */

    size_t batch_count;
    const struct mesh_batch *batches;

    /* Vertices that stand for all the others when a clip is framed. NULL if all are needed. */
    size_t sample_count;
    const uint32_t *samples;

    /* From fine to coarse. Sizes are the index counts of each level's batches, and 0 for those of
     * lines and points. */
    size_t level_count, level_index_count, level_size_count;
    const struct mesh_level *levels;
    const uint32_t *level_indices, *level_sizes;
};

/* This bit of a group is set when a skin or a morph bends it. */
enum { MESH_GROUP_BENDS = 1 };

/* Each array of a mesh, and what counts its items. */
#define MESH_ARRAYS(X, mesh)                    \
    X(positions, (mesh)->vertex_count)          \
    X(normals, (mesh)->vertex_count)            \
    X(colors, (mesh)->vertex_count)             \
    X(uvs, (mesh)->vertex_count)                \
    X(tangents, (mesh)->vertex_count)           \
    X(bindings, (mesh)->vertex_count)           \
    X(groups, (mesh)->vertex_count)             \
    X(indices, (mesh)->index_count)             \
    X(ranks, (mesh)->info.triangles)            \
    X(parts, mesh_primitives(&(mesh)->info))    \
    X(batches, (mesh)->batch_count)             \
    X(samples, (mesh)->sample_count)            \
    X(levels, (mesh)->level_count)              \
    X(level_indices, (mesh)->level_index_count) \
    X(level_sizes, (mesh)->level_size_count)

/* Frees the arrays of a mesh that owns them. */
void mesh_finish(struct mesh *mesh);

/* The size of its arrays. */
size_t mesh_bytes(const struct mesh *mesh);

/* Sets the bounding box, and from it the centre and radius. BOX_EMPTY becomes the origin. */
void mesh_set_bounds(struct mesh_info *info, struct box box);

/* The triangle's normal, at twice the length of its area. */
static inline struct vec triangle_cross(struct vec a, struct vec b, struct vec c)
{
    return vec_cross(vec_sub(b, a), vec_sub(c, a));
}

static inline bool triangle_has_area(struct vec a, struct vec b, struct vec c)
{
    struct vec u = vec_sub(b, a), v = vec_sub(c, a), cross = vec_cross(u, v);
    return vec_dot(cross, cross) > 1e-28 * vec_dot(u, u) * vec_dot(v, v);
}

/* 1 when a ray leaves through the triangle's front, -1 when it enters there, and 0 when it misses.
 */
static inline int triangle_crossing(const struct vec corners[3], struct vec from,
                                    struct vec direction)
{
    struct vec a = vec_sub(corners[0], from), b = vec_sub(corners[1], from),
               c = vec_sub(corners[2], from);
    bool enters = vec_dot(a, vec_cross(b, c)) < 0;
    bool meets = (vec_dot(direction, vec_cross(a, b)) < 0) == enters &&
                 (vec_dot(direction, vec_cross(b, c)) < 0) == enters &&
                 (vec_dot(direction, vec_cross(c, a)) < 0) == enters;
    return !meets ? 0 : enters ? -1 : 1;
}

/* Sums that go into a mesh_info, in the file's units. Starts zeroed. */
struct surface_sums {
    double area, reach_squared;
};

static inline void surface_sums_add(struct surface_sums *sums, struct vec a, struct vec b,
                                    struct vec c)
{
    struct vec u = vec_sub(b, a), v = vec_sub(c, a), centre = vec_scale(vec_add(u, v), 1.0 / 3);
    sums->area += vec_length(vec_cross(u, v)) / 2;
    u = vec_sub(u, centre);
    v = vec_sub(v, centre);
    double to_a = vec_dot(centre, centre), to_b = vec_dot(u, u), to_c = vec_dot(v, v);
    sums->reach_squared = MAX(sums->reach_squared, MAX(to_a, MAX(to_b, to_c)));
}

/* Sets the area and the piece radius. Needs the bounds and the count of triangles. */
void mesh_set_surface(struct mesh_info *info, const struct surface_sums *sums);

/* The bounding box runs from minus this to this, in unit space. */
struct vec mesh_extent(const struct mesh_info *info);

static inline size_t mesh_primitives(const struct mesh_info *info)
{
    return (size_t)info->triangles + info->lines + info->points;
}

/* The number of a batch's first primitive, among all of the mesh's. */
static inline size_t mesh_first_primitive(const struct mesh *mesh, const struct mesh_batch *batch)
{
    size_t of_triangles = MIN(batch->first_index, 3 * (size_t)mesh->info.triangles);
    size_t of_lines = MIN(batch->first_index - of_triangles, 2 * (size_t)mesh->info.lines);
    return of_triangles / 3 + of_lines / 2 + (batch->first_index - of_triangles - of_lines);
}

static inline size_t mesh_indices(const struct mesh_info *info)
{
    return 3 * (size_t)info->triangles + 2 * (size_t)info->lines + info->points;
}

/* Adds to the count of that kind of primitive. */
static inline void mesh_count(struct mesh_info *info, enum mesh_primitive primitive, size_t count)
{
    *(primitive == MESH_TRIANGLES ? &info->triangles
      : primitive == MESH_LINES   ? &info->lines
                                  : &info->points) += (uint32_t)count;
}

/* NaN becomes 0. */
static inline float clamp_finite(float value, float low, float high)
{
    return isnan(value) ? 0 : CLAMP(value, low, high);
}

static inline void clamp_all(float *values, size_t count, float low, float high)
{
    for (size_t i = 0; i < count; i++)
        values[i] = clamp_finite(values[i], low, high);
}

/* Writes an item of mesh.tangents. The direction is of unit length, or zero for none. */
static inline void mesh_pack_tangent(const float direction[3], bool negative, int16_t tangent[4])
{
    for (size_t i = 0; i < 3; i++)
        tangent[i] = (int16_t)(direction[i] * INT16_MAX + copysignf(0.5f, direction[i]));
    tangent[3] = (int16_t)(!(tangent[0] | tangent[1] | tangent[2]) ? 0
                           : negative                              ? -INT16_MAX
                                                                   : INT16_MAX);
}

/* Whether a position in the file's coordinates is finite, and small enough to work with. */
static inline bool mesh_can_hold(struct vec position)
{
    return fabs(position.x) + fabs(position.y) + fabs(position.z) < MESH_MAX_COORDINATE;
}

static inline uint32_t mesh_rank(const struct mesh *mesh, size_t triangle)
{
    return mesh->ranks ? mesh->ranks[triangle] : (uint32_t)triangle;
}

static inline void mesh_corners(const struct mesh *mesh, const uint32_t indices[3],
                                struct vec corners[3])
{
    for (size_t k = 0; k < 3; k++)
        corners[k] = vec_from_floats(mesh->positions[indices[k]]);
}
