/* What a worker keeps of its meshes, in GL and beside it. The least recently used are dropped
 * first. */
#pragma once

#include "render/geometry.h"
#include "render/textures.h"

/* Starts zeroed, but for the budget. */
struct gpu_cache {
    size_t budget_bytes;
    struct gpu_cache_entry *newest;
};

enum gpu_cache_kind {
    CACHED_REST,    /* mesh: a chunk at rest. */
    CACHED_POSE,    /* mesh: the first chunk in its latest pose; geometry, once it is cut. */
    CACHED_SURFACE, /* mesh, if it is a level of detail; geometry, once it is cut. */
    CACHED_PIECES,  /* pieces at rest; without a clip, their geometry too. */
    CACHED_FOLDED_PIECES,
    CACHED_TEXTURES,
};

struct gpu_cache_key {
    uint64_t id;
    enum gpu_cache_kind kind;
    uint32_t part, clip, chunk;
    double size; /* The level of detail, or the size of the cells. */
};

/* It owns what its kind has. The rest is empty. */
struct gpu_cache_entry {
    struct gpu_cache_key key;
    struct geometry geometry;
    struct mesh mesh;
    struct pieces pieces;
    struct textures textures;
    bool is_in_use; /* It has been asked for since the last trim. */
    struct gpu_cache_entry *older;
};

/* Finds an entry, or adds an empty one for the caller to fill, and then sets `added`. It lasts
 * until gpu_cache_trim or gpu_cache_forget. */
struct gpu_cache_entry *gpu_cache_get(struct gpu_cache *cache, struct gpu_cache_key key,
                                      bool *added);

/* Drops the oldest until the rest are within the budget. The next frame is likely to need the
 * same as the last, so that frame's entries stay whatever their size. So does the latest entry that
 * is larger than the whole budget. */
void gpu_cache_trim(struct gpu_cache *cache);

/* Returns the bytes that it has freed. */
size_t gpu_cache_forget(struct gpu_cache *cache, uint64_t id);
size_t gpu_cache_bytes(const struct gpu_cache *cache);
void gpu_cache_finish(struct gpu_cache *cache);
