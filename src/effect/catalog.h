/* Every effect that a request can name. Read-only once made, so any thread may use it. */
#pragma once

#include "base/blob.h"
#include "effect/effect.h"

enum { CATALOG_MAX_EFFECTS = 128 };

struct catalog {
    struct effect *effects; /* The first is "none". */
    size_t count;
    const char *names[CATALOG_MAX_EFFECTS + 1]; /* NULL-terminated. */
};

/* Reads each NAME.glsl of an operator's folder, which may be empty, into one sealed blob. Workers
 * are started from that, so they agree with the daemon whatever happens to the folder later. */
bool catalog_pack(const char *folder, struct blob *pack, struct error *err);

/* The built-in effects, then the pack's, if there is one. Needs catalog_finish even after a
 * failure. */
bool catalog_init(struct catalog *catalog, const struct blob *pack, struct error *err);
void catalog_finish(struct catalog *catalog);

/* {"effects": [...]}, as /v1/effects sends it. New reference. */
json_t *catalog_describe(const struct catalog *catalog);
