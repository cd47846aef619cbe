/* One chunk of an instance in GL buffers: its surface, and the pieces that an effect runs on.
 *
 * The first chunk comes from the cache. Posed pieces, and the expanded copies of a repeated mesh,
 * are made for this frame and belong to the chunk. */
#pragma once

#include "render/frame_state.h"

/* Starts zeroed, but for the first three members. */
struct chunk {
    const struct frame_state *state;
    const struct instance *instance;
    uint32_t index;

    struct mesh rest, drawn;
    bool has_rest, has_drawn;
    struct geometry surface, pieces;
};

void chunk_finish(struct chunk *chunk);

/* Call each of these once at most. `mesh` is left pointing at what the geometry holds. */
const struct geometry *chunk_surface(struct chunk *chunk, const struct mesh **mesh);
const struct geometry *chunk_pieces(struct chunk *chunk);
