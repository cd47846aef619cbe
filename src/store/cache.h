/* The models that the daemon keeps ready, by hash; the least recently used go first.
 * Every function is for any thread, and a model that one returns is a new reference. */
#pragma once

#include "store/model.h"

struct cache_desc {
    uint64_t max_bytes;
    int max_loads;    /* At once. Each holds a copy of an upload. */
    double timeout_s; /* For a load's wait for its turn. */
};

struct cache;

struct cache *cache_create(const struct cache_desc *desc);
void cache_destroy(struct cache *cache);

/* `name` is what the model goes by at the moment, for cache_review. */
struct model *cache_find(struct cache *cache, const char *hash, const char *name);

/* Retains the model. Of those that alone are past the budget, the latest is kept, outside it. */
void cache_add(struct cache *cache, struct model *model, const char *name);

/* Calls `load`, which must not call this, and adds its model. Those who come with the same `key`
 * meanwhile wait, and share the outcome. */
struct model *cache_load(struct cache *cache, const char *key, const char *name,
                         struct model *(*load)(void *context, struct error *err), void *context,
                         struct error *err);

/* Drops the models that last went by `name`. */
void cache_forget(struct cache *cache, const char *name);

/* Drops the models that are no longer what their names stand for. */
void cache_review(struct cache *cache,
                  bool (*is_current)(void *context, const char *name, const char *hash),
                  void *context);

uint64_t cache_bytes(struct cache *cache);
