/* Merges the placements in one chunk of a posed asset into one mesh to draw. */
#pragma once

#include "asset/pose.h"

struct flatten_desc {
    const struct pose *pose;
    uint32_t part; /* What to take; see CHOOSE_PLATE. */
    size_t chunk;
    const struct mesh_info *space;       /* Gives the result its unit space. */
    const struct mesh_errors *tolerated; /* In that space, for levels of detail; may be NULL. */
    bool recentres; /* The result takes its own bounding box and centre, and only the radius. */
};

/* Makes a mesh that the caller finishes, and that may be empty. Without levels of detail, every
 * pose of one clip gives the same vertices, primitives and batches in the same order. Only whether
 * a batch is closed can differ, and a mirrored triangle has its last two indices swapped. */
void flatten(const struct flatten_desc *desc, struct mesh *mesh);

/* Makes the same result out of one for another pose of the same clip, part and chunk, and faster.
 */
void flatten_again(const struct flatten_desc *desc, struct mesh *mesh);
