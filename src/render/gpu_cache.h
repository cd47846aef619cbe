/* The buffers and textures that a worker keeps in GL. The least recently used are dropped first. */
#pragma once

#include "render/geometry.h"
#include "render/textures.h"

/* Starts zeroed, but for the budget. */
struct gpu_cache {
    size_t budget_bytes;
    struct gpu_cache_entry *newest;
};

/* These upload on first use. What they return lasts until gpu_cache_trim or gpu_cache_forget.
 * `drawn` is left pointing at the vertices and indices that the geometry holds. */
const struct geometry *gpu_cache_mesh(struct gpu_cache *cache, uint64_t id, const struct mesh *mesh,
                                      size_t level, const struct mesh **drawn);
const struct geometry *gpu_cache_pieces(struct gpu_cache *cache, uint64_t id,
                                        const struct mesh *mesh, double cell_size, bool folds);
struct textures *gpu_cache_textures(struct gpu_cache *cache, uint64_t id);

/* Drops the oldest until the rest are within the budget. */
void gpu_cache_trim(struct gpu_cache *cache);
void gpu_cache_forget(struct gpu_cache *cache, uint64_t id);
void gpu_cache_finish(struct gpu_cache *cache);
