/* A mesh as a reader gives it, before it is repaired.
 *
 * Add values to get their ids, then add primitives whose corners name those ids. Equal positions
 * get the same id, which is what welds a mesh.
 *
 * Triangle t has the corners 3t, 3t + 1 and 3t + 2. Edge c runs from corner c to the next. */
#pragma once

#include "mesh/mesh.h"
#include "mesh/set.h"
#include "mesh/value_table.h"

/* Apart from the position, 0 means that the corner has none. */
struct corner {
    uint32_t position, normal, color, uv, binding, tangent;
};

/* How normals are made for faces that come without. Any other value is a smoothing group: faces
 * of one group blend at any angle. */
#define SMOOTH_BY_ANGLE 0u
#define SMOOTH_NEVER UINT32_MAX

/* Zeroed, it is a face of which the file says nothing. */
struct face_style {
    uint32_t material;
    uint32_t smoothing;
};

/* What building a mesh needs to know of a material. */
enum material_trait {
    TRAIT_ONE_SIDED = 1,
    TRAIT_TRANSLUCENT = 2,
    TRAIT_MAPPED = 4,   /* It has a use for texture coordinates. */
    TRAIT_TANGENTS = 8, /* It has a use for tangents. */
    TRAIT_VOLUME = 16,  /* It has a thickness. */
};

/* A number for each corner or triangle, 0 unless set. What a format lacks takes no memory. */
struct column {
    struct buffer values;
};

/* An end of a line, or a point. */
struct loose_corner {
    struct corner corner;
    uint32_t material, part;
};

/* Each value is stored as struct mesh stores it. */
enum {
    DRAFT_NORMAL_SIZE = sizeof(float[3]),
    DRAFT_COLOR_SIZE = sizeof(uint16_t[4]),
    DRAFT_UV_SIZE = sizeof(float[4]),
    DRAFT_TANGENT_SIZE = sizeof(int16_t[4]),
};

/* Starts zeroed, but for `traits`. */
struct draft {
    const struct buffer *traits; /* Borrowed; a uint8_t of enum material_trait for each material. */
    uint32_t part;               /* Of the primitives that are added from now on. */

    struct mesh_info info; /* Counts what was kept. */
    uint32_t dropped_triangles, polygon_count;
    uint64_t not_finite; /* Primitives that were left out for their coordinates. */
    bool overlaps;       /* A polygon was too intricate to fill exactly. */

    struct set positions; /* struct vec; an id is its index. */
    struct value_table normals, colors, uvs, tangents;

    struct buffer corners; /* uint32_t: the position of each. */
    struct column corner_normals, corner_colors, corner_uvs, corner_bindings, corner_tangents;
    struct column face_materials, face_smoothing, face_parts;
    struct column face_polygons; /* Shared by the triangles of one polygon. */
    struct column face_gaps;     /* How many triangles before it were dropped. */

    struct buffer lines, points; /* struct loose_corner */
};

void draft_finish(struct draft *draft);

/* Makes room for that many more triangles, and for the positions of a closed surface of them. */
void draft_reserve(struct draft *draft, size_t triangles);

/* NO_INDEX for a position that is not finite. Primitives on it are left out. */
uint32_t draft_add_position(struct draft *draft, struct vec position);

/* The same for many, and faster. */
void draft_add_positions(struct draft *draft, const struct vec *positions, size_t count,
                         uint32_t *ids);

/* Any length. A normal or a tangent without a direction gets the id 0. */
uint32_t draft_add_normal(struct draft *draft, struct vec normal);
uint32_t draft_add_tangent(struct draft *draft, struct vec direction, bool negative);
uint32_t draft_add_color(struct draft *draft, const float rgba[4]);
uint32_t draft_add_uv(struct draft *draft, const float uv[4]);

/* A face has at least 3 corners, and may be concave. */
void draft_add_face(struct draft *draft, const struct corner *corners, size_t count,
                    struct face_style style);

/* A point has one corner, and a line two. */
void draft_add_loose(struct draft *draft, const struct corner *corners, size_t count,
                     uint32_t material);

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
        size_t skipped = index * sizeof value - values->size;
        void *added = buffer_extend(values, skipped + sizeof value);
        if (skipped)
            memset(added, 0, skipped);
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

static inline uint32_t *draft_corners(const struct draft *draft)
{
    return BUFFER_ITEMS(&draft->corners, uint32_t);
}

static inline struct vec draft_position(const struct draft *draft, size_t corner)
{
    return SET_ITEMS(&draft->positions, struct vec)[draft_corners(draft)[corner]];
}

static inline unsigned draft_traits(const struct draft *draft, uint32_t material)
{
    return draft->traits->data[material];
}

static inline struct vec draft_cross(const struct draft *draft, size_t triangle)
{
    return triangle_cross(draft_position(draft, 3 * triangle),
                          draft_position(draft, 3 * triangle + 1),
                          draft_position(draft, 3 * triangle + 2));
}
