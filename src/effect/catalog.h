/* Every effect that a request can name. Read-only once made, so any thread may use it. */
#pragma once

#include "effect/effect.h"

enum { CATALOG_MAX_EFFECTS = 128 };

struct catalog {
    struct effect *effects; /* The first is "none". */
    size_t count;
    const char *names[CATALOG_MAX_EFFECTS + 1]; /* NULL-terminated. */
};

/* Needs catalog_finish even after a failure. */
bool catalog_init(struct catalog *catalog, struct error *err);
void catalog_finish(struct catalog *catalog);
