/* The inside of a builder, for the steps that turn it into a flat mesh. For src/mesh alone.
 *
 * Triangle t has the corners 3t, 3t + 1 and 3t + 2. Edge c runs from corner c to the next. */
#pragma once

#include "mesh/builder.h"
#include "mesh/set.h"

#define NO_INDEX UINT32_MAX

/* The materials that every builder starts with. */
enum { MATERIAL_ID_DEFAULT, MATERIAL_ID_PAINTED };

/* A number for each corner or triangle, 0 unless set. What a format lacks takes no memory. */
struct column {
    struct buffer values;
};

/* An end of a line, or a point. */
struct loose_corner {
    struct corner corner;
    uint32_t material;
};

struct builder {
    struct mesh_info info; /* Counts what was kept. */
    bool with_levels;
    uint64_t limit, offered;
    uint32_t dropped_triangles, polygon_count;
    uint64_t not_finite;

    struct set positions;            /* struct vec; an id is its index. */
    struct set normals, colors, uvs; /* float[3], uint16_t[4], float[4]; an id is its index + 1. */
    struct buffer materials, textures, texels;

    struct buffer corners; /* uint32_t: the position of each. */
    struct column corner_normals, corner_colors, corner_uvs;
    struct column face_materials, face_smoothing;
    struct column face_polygons; /* Shared by the triangles of one polygon. */
    struct column face_gaps;     /* How many triangles before it were dropped. */

    struct buffer lines, points; /* struct loose_corner */
};

static inline uint32_t column_get(const struct column *column, size_t index)
{
    const struct buffer *values = &column->values;
    return index < BUFFER_COUNT(values, uint32_t) ? BUFFER_ITEMS(values, uint32_t)[index] : 0;
}

static inline void column_set(struct column *column, size_t index, uint32_t value)
{
    struct buffer *values = &column->values;
    if (index >= BUFFER_COUNT(values, uint32_t)) {
        if (value == 0)
            return;
        size_t missing = (index + 1) * sizeof value - values->size;
        memset(buffer_extend(values, missing), 0, missing);
    }
    BUFFER_ITEMS(values, uint32_t)[index] = value;
}

static inline uint32_t corner_next(uint32_t corner)
{
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline uint32_t corner_previous(uint32_t corner)
{
    return corner % 3 == 0 ? corner + 2 : corner - 1;
}

static inline uint32_t *draft_corners(const struct builder *draft)
{
    return BUFFER_ITEMS(&draft->corners, uint32_t);
}

static inline struct vec draft_position(const struct builder *draft, size_t corner)
{
    return SET_ITEMS(&draft->positions, struct vec)[draft_corners(draft)[corner]];
}

static inline const struct mesh_material *draft_material(const struct builder *draft, uint32_t id)
{
    return &BUFFER_ITEMS(&draft->materials, struct mesh_material)[id];
}

/* The triangle's normal, at twice the length of its area. */
static inline struct vec draft_cross(const struct builder *draft, size_t triangle)
{
    struct vec a = draft_position(draft, 3 * triangle);
    return vec_cross(vec_sub(draft_position(draft, 3 * triangle + 1), a),
                     vec_sub(draft_position(draft, 3 * triangle + 2), a));
}
