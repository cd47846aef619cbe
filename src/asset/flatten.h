/* Puts the placements of a posed asset together: as one mesh to draw, or only to measure them.
 * `part` is the one part to take, or NO_INDEX for all. */
#pragma once

#include "asset/pose.h"
#include "mesh/set.h"

struct flatten_desc {
    const struct pose *pose;
    uint32_t part;
    size_t chunk;
    const struct mesh_info *space;       /* Gives the result its unit space. */
    const struct mesh_errors *tolerated; /* In that space, for levels of detail; may be NULL. */
};

/* Makes a mesh that the caller finishes, and that may be empty. Without levels of detail, every
 * pose of one clip gives the same vertices, primitives and batches in the same order. Only whether
 * a batch is closed can differ, and a mirrored triangle has its last two indices swapped. */
void flatten(const struct flatten_desc *desc, struct mesh *mesh);

/* About the middle of a chunk, in the file's coordinates. */
struct vec flatten_centre(const struct pose *pose, size_t chunk);

/* Every count and measure of all chunks together. */
struct mesh_info flatten_measure(const struct pose *pose, uint32_t part);

/* Their bounding box alone, with its centre and radius, in less time. */
struct mesh_info flatten_bounds(const struct pose *pose, uint32_t part);

/* Adds to the count of each part's triangles. */
void flatten_count_parts(const struct pose *pose, uint32_t *triangles);

/* hull_extend, for the vertices of all chunks in the unit space of `space`. */
void flatten_hull(const struct pose *pose, uint32_t part, const struct mesh_info *space,
                  struct set *hull);
