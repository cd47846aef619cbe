/* The models that the daemon keeps ready, by hash; the least recently used go first,
 * also when an import waits for their memory.
 * Every function is for any thread, and a model that one returns is a new reference. */
#pragma once

#include "store/model.h"

struct cache_desc {
    uint64_t max_bytes;
    int max_loads;    /* How many loads run at once. Each holds a copy of an upload. */
    double timeout_s; /* How long a load may wait to start. */
};

struct cache;

struct cache *cache_create(const struct cache_desc *desc);
void cache_destroy(struct cache *cache);

/* `name` is the model's current name, which cache_drop_outdated checks. */
struct model *cache_find(struct cache *cache, const char *hash, const char *name);

/* Retains the model. Of the models that are larger than the whole budget only the latest is kept,
 * and it does not count against the budget. */
void cache_add(struct cache *cache, struct model *model, const char *name);

/* Calls `load`, which must not call this, and adds its model, if any. Callers that pass the same
 * `key` meanwhile wait, and share the result. */
struct model *cache_share_load(struct cache *cache, const char *key, const char *name,
                               struct model *(*load)(void *context, struct error *err),
                               void *context, struct error *err);

/* A load holds one of `max_loads` slots while it has a model's files in memory. */
bool cache_take_load_slot(struct cache *cache, struct error *err);
void cache_return_load_slot(struct cache *cache);

/* Drops the models that were last used under `name`. */
void cache_forget(struct cache *cache, const char *name);

/* Drops the models whose names now refer to other content, or to none. */
void cache_drop_outdated(struct cache *cache,
                         bool (*is_current)(void *context, const char *name, const char *hash),
                         void *context);

uint64_t cache_bytes(struct cache *cache);
