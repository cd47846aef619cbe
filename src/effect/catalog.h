/* The effects that a request can name. Any thread may read a catalog that none is changing. */
#pragma once

#include "effect/effect.h"

enum { CATALOG_MAX_EFFECTS = 128 };

/* Holds a reference to each effect. A zeroed catalog is empty. */
struct catalog {
    const struct effect *effects[CATALOG_MAX_EFFECTS]; /* The first is "none". */
    const char *names[CATALOG_MAX_EFFECTS + 1];        /* NULL-terminated. */
    size_t count;
};

/* The built-in effects, whose ids are their indices. Needs catalog_finish even after a failure. */
bool catalog_init(struct catalog *catalog, struct error *err);
void catalog_init_copy(struct catalog *copy, const struct catalog *catalog);
void catalog_finish(struct catalog *catalog);

/* Takes over the caller's reference. The catalog must have room. */
void catalog_add(struct catalog *catalog, const struct effect *effect);
void catalog_remove(struct catalog *catalog, const struct effect *effect);

/* NULL when there is none. */
const struct effect *catalog_find(const struct catalog *catalog, const char *name);
const struct effect *catalog_find_id(const struct catalog *catalog, int id);

/* {"effects": [...]}, as /v1/effects sends it. New reference. */
json_t *catalog_describe(const struct catalog *catalog);
