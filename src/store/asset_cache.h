/* The assets of stored meshes, kept in the data folder so that they need not be imported again.
 * docs/store.md has the layout. Nothing depends on these files: one that is missing, cut short or
 * wrong is a miss, and a write that fails is dropped. So nothing here syncs or takes the folder's
 * lock. Every function is for any thread. */
#pragma once

#include "store/model.h"

/* Borrows the folder and the observer. */
struct asset_cache_desc {
    int root;           /* The data folder. */
    uint64_t max_bytes; /* --asset-cache-mb */
    struct import_limits limits;
    const struct model_observer *observer;
};

struct asset_cache;

struct asset_cache *asset_cache_create(const struct asset_cache_desc *desc);
void asset_cache_destroy(struct asset_cache *cache);

/* Returns a reference to the model of the content with this hash, or NULL without an error for a
 * miss. It may wait for memory as an import does, and fails if that takes too long. */
struct model *asset_cache_load(struct asset_cache *cache, const char *hash, struct error *err);

/* Writes the asset of content that is in the folder, if there is room. `store_room` is what the
 * uploads leave of --store-mb, which bounds the cache too. */
void asset_cache_save(struct asset_cache *cache, const struct model *model, uint64_t store_room);

/* Removes assets if the disk would otherwise have no room for an upload of this size. */
void asset_cache_give_way(struct asset_cache *cache, uint64_t upload_bytes);

/* Removes what is past the bounds, and the assets of content that is gone. It does nothing until a
 * few minutes after the last time. */
void asset_cache_clean(struct asset_cache *cache, uint64_t store_room);
