/* Stores values of one size under ids that count from 1. Unlike a set, it recognises only the
 * values that it was given lately, and so never waits for a large hash table. Equal values may
 * therefore have different ids. A zeroed pool is empty. The size is a multiple of 4, as in a set.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "mesh/set.h"

enum { POOL_RECENT = 2048 };

struct pool {
    struct buffer values;
    uint32_t count;
    uint32_t *recent; /* The id of the latest value with each hash, or 0. */
};

/* `id` is not 0. */
static inline const void *pool_get(const struct pool *pool, uint32_t id, size_t size)
{
    return pool->values.data + (id - 1) * size;
}

/* A value that is added twice running gets the same id. */
static inline uint32_t pool_add(struct pool *pool, const void *value, size_t size)
{
    if (!pool->recent)
        pool->recent = memory_alloc(POOL_RECENT, sizeof *pool->recent);
    uint32_t *recent = &pool->recent[set_hash(value, size) % POOL_RECENT];
    if (!*recent || memcmp(pool_get(pool, *recent, size), value, size) != 0) {
        memcpy(buffer_extend(&pool->values, size), value, size);
        *recent = ++pool->count;
    }
    return *recent;
}

/* Whether two ids stand for equal values, or are both 0. */
static inline bool pool_same(const struct pool *pool, uint32_t a, uint32_t b, size_t size)
{
    return a == b ||
           (a && b && memcmp(pool_get(pool, a, size), pool_get(pool, b, size), size) == 0);
}

static inline void pool_finish(struct pool *pool)
{
    buffer_finish(&pool->values);
    free(pool->recent);
    *pool = (struct pool){0};
}
