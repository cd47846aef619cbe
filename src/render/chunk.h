/* One chunk of an instance: its surface, and the pieces that an effect runs on.
 *
 * The first chunk comes from the cache. Posed pieces, and the expanded copies of a repeated mesh,
 * are made for this frame and belong to the chunk. */
#pragma once

#include "mesh/sphere_split.h"
#include "render/frame_state.h"

/* Starts zeroed, but for the first three members. */
struct chunk {
    const struct frame_state *state;
    const struct instance *instance;
    uint32_t index;

    struct mesh rest, drawn;
    bool has_rest, has_drawn;
    struct gpu_cache_entry *cached_surface;
    struct mesh_side affected, untouched; /* From chunk_split. */
    struct pieces made, moved;
    struct geometry surface, pieces;
};

void chunk_finish(struct chunk *chunk);

/* Call each of these once at most. The first gives the mesh at its level of detail, and the second
 * puts that mesh, or the affected side of it, in GL buffers. */
const struct mesh *chunk_surface(struct chunk *chunk);
const struct geometry *chunk_surface_geometry(struct chunk *chunk, const struct mesh *surface);
const struct geometry *chunk_pieces(struct chunk *chunk, const struct pieces **pieces);

/* Where the vertices of that mesh, or of a side of it, are at rest. */
const float (*chunk_rest_positions(struct chunk *chunk, const struct mesh *surface))[3];

/* Splits that mesh into the side that is deeper than `depth` in the frame's region, and the rest.
 */
void chunk_split(struct chunk *chunk, const struct mesh *surface, double depth);
