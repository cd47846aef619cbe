/* Steps through the placements of a posed asset, each with the mesh that stands for it. */
#pragma once

#include "asset/skinning.h"
#include "base/buffer.h"

/* Starts zeroed, but for the first three members. */
struct walk {
    const struct pose *pose;
    uint32_t part;     /* What to take; see CHOOSE_PLATE. */
    struct range left; /* The placements still to come. */

    const struct placement *placement;
    const struct mesh *mesh; /* It lasts as long as the walk. */
    struct buffer subsets;   /* struct mesh *: all that the walk has made. */
    struct buffer positions;
};

/* A walk through all chunks. */
struct walk walk_all(const struct pose *pose, uint32_t part);
void walk_finish(struct walk *walk);

/* Moves to the next placement that has something of the part, and returns whether there was one. */
bool walk_next(struct walk *walk, bool with_hidden);

/* An empty mesh for the caller to fill, which the walk finishes. */
struct mesh *walk_add_subset(struct walk *walk);

/* The current mesh's posed positions, which last until the next call. */
const float (*walk_positions(struct walk *walk, struct local_space *space))[3];

/* The box, in the file's coordinates, that holds positions of a local space. */
struct box local_box(struct local_space space, const float (*positions)[3], size_t count);

/* Takes positions, in place, to the unit space of `info`. */
void local_to_unit(struct local_space space, float (*positions)[3], size_t count,
                   const struct mesh_info *info);

/* What `count` indices of triangles enclose, in the units of the positions. */
double local_volume(const float (*positions)[3], const uint32_t *indices, size_t count);
