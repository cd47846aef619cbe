/* What a worker keeps in GL between frames, least recently used first to go. */
#pragma once

#include "render/geometry.h"
#include "render/textures.h"

/* Starts zeroed, but for the budget. */
struct residents {
    size_t budget_bytes;
    struct resident *newest;
};

/* These upload on first use. What they return lasts until residents_trim or residents_forget.
 * `drawn` is left pointing at the vertices and indices that the geometry holds. */
const struct geometry *residents_mesh(struct residents *residents, uint64_t id,
                                      const struct mesh *mesh, size_t level,
                                      const struct mesh **drawn);
const struct geometry *residents_pieces(struct residents *residents, uint64_t id,
                                        const struct mesh *mesh, double cell_size, bool folds);
struct textures *residents_textures(struct residents *residents, uint64_t id);

/* Drops the oldest until the rest are within the budget. */
void residents_trim(struct residents *residents);
void residents_forget(struct residents *residents, uint64_t id);
void residents_finish(struct residents *residents);
