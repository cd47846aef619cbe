/* Stores values of one size under ids that count from 1. Unlike a set, it recognises only the
 * values that it was given lately, and so never waits for a large hash table. Equal values may
 * therefore have different ids. A zeroed table is empty. The size is a multiple of 4, as in a set.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "mesh/set.h"

enum { VALUE_TABLE_RECENT = 2048 };

struct value_table {
    struct buffer values;
    uint32_t count;
    uint32_t *recent; /* The id of the latest value with each hash, or 0. */
};

/* `id` is not 0. */
static inline const void *value_table_get(const struct value_table *table, uint32_t id, size_t size)
{
    return table->values.data + (id - 1) * size;
}

/* A value that is added twice running gets the same id. */
static inline uint32_t value_table_add(struct value_table *table, const void *value, size_t size)
{
    if (!table->recent)
        table->recent = memory_alloc(VALUE_TABLE_RECENT, sizeof *table->recent);
    uint32_t *recent = &table->recent[set_hash(value, size) % VALUE_TABLE_RECENT];
    if (!*recent || memcmp(value_table_get(table, *recent, size), value, size) != 0) {
        memcpy(buffer_extend(&table->values, size), value, size);
        *recent = ++table->count;
    }
    return *recent;
}

/* Whether two ids stand for equal values, or are both 0. */
static inline bool value_table_same(const struct value_table *table, uint32_t a, uint32_t b,
                                    size_t size)
{
    return a == b ||
           (a && b &&
            memcmp(value_table_get(table, a, size), value_table_get(table, b, size), size) == 0);
}

static inline void value_table_finish(struct value_table *table)
{
    buffer_finish(&table->values);
    free(table->recent);
    *table = (struct value_table){0};
}
