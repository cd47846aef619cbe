/* Models that others keep and may change, as in --mesh-dir or under --mesh-url. The result of each
 * import is remembered until one of the model's files changes. Any thread may call these. */
#pragma once

#include "import/side_files/broker.h"
#include "store/cache.h"
#include "store/record.h"

/* One load of one model. Requests for that name that arrive meanwhile share it. */
struct source_load {
    const char *name;
    /* The stamps of the last result, if finding them unchanged would end this load; else NULL. */
    const struct buffer *last_stamps;
    struct load_state *state; /* Private. */
};

/* What differs between sources. Stamps are a source's own record of the files that it has read. */
struct source_driver {
    /* Whether the stamps, last confirmed `age_ms` ago, can be trusted now. It must be quick.
     * The age is -INFINITY when it should not count. */
    bool (*is_current)(void *context, const struct buffer *stamps, double age_ms);
    /* Returns what source_load_read or source_load_renew does, unless it fails before either. */
    struct model *(*load)(void *context, const struct source_load *load, struct error *err);
    void *context;
};

/* Borrows everything. */
struct mesh_source_desc {
    uint64_t max_model_bytes;
    struct importer *importer;
    const struct model_observer *observer;
    struct cache *cache;
};

struct mesh_source;

struct mesh_source *mesh_source_create(const struct mesh_source_desc *desc,
                                       struct source_driver driver);
void mesh_source_destroy(struct mesh_source *source);

/* Returns a new reference, or NULL on failure. */
struct model *mesh_source_acquire(struct mesh_source *source, const char *name, struct error *err);

/* As store_describe. Imports only a model that is new or has changed. */
json_t *mesh_source_describe(struct mesh_source *source, const char *name, struct error *err);

/* Whether the model has this hash, as far as is known without reading or fetching a file. */
bool mesh_source_has_hash(struct mesh_source *source, const char *name, const char *hash);

/* The rest are for a driver's `load`. */

/* Reads the model through the backend, and saves the result with the `stamps` that the backend has
 * left by then. `modified` is the time of the model's file. */
struct model *source_load_read(const struct source_load *load, struct broker_backend backend,
                               const struct buffer *stamps, time_t modified, struct error *err);

/* Keeps the last result, whose stamps have been found unchanged. Returns NULL without an error when
 * its model is no longer in memory. */
struct model *source_load_renew(const struct source_load *load, struct error *err);

/* Asks the backend for each side file that the model names, without importing the model. */
void source_load_find_files(const struct source_load *load, struct broker_backend backend);
