/* Meshes by name: the demos, then the models of --mesh-dir, then uploads in --data-dir, then the
 * objects under --mesh-url. The disk is read on every call, so replicas agree on it at once. Every
 * function is for any thread. */
#pragma once

#include "store/precondition.h"
#include "store/record.h"

/* Borrows the importer and the observer. */
struct store_desc {
    struct importer *importer;
    struct import_limits limits; /* The importer's. */
    const struct model_observer *observer;
    const char *data_dir; /* Empty for the default. */
    const char *mesh_dir; /* Empty for none. */
    const char *mesh_url; /* Empty for none. */
    double mesh_url_ttl_s;
    uint64_t max_bytes;         /* --store-mb */
    uint64_t asset_cache_bytes; /* --asset-cache-mb */
    uint64_t resident_bytes;    /* The daemon's share of --resident-mb. */
    uint64_t max_model_bytes;   /* --max-model-mb */
    int max_loads;
    double timeout_s;
};

struct store;

struct store *store_create(const struct store_desc *desc, struct error *err);
void store_destroy(struct store *store);

/* Fails running fetches, and those to come, with ERR_SHUTTING_DOWN. */
void store_stop(struct store *store);

/* Whether the name is looked for under --mesh-url, so that using it may wait for the network. */
bool store_is_remote(struct store *store, const char *name);

/* Imports an upload and keeps it under `name`, or under its hash when that is NULL. Returns its
 * description once it is on disk. After a failure the name keeps what it had. */
json_t *store_put(struct store *store, const char *name, const struct upload *upload,
                  const struct precondition *condition, bool *is_new, struct error *err);

/* Returns a reference. Blocks while a mesh that is not resident is loaded. */
struct model *store_acquire(struct store *store, const char *name, struct error *err);

/* Returns a reference to a description that other threads may share, so it must not be changed.
 * Imports only a model whose record is stale, or a file or object that is new or has changed. */
json_t *store_describe(struct store *store, const char *name, struct error *err);

struct store_summary {
    char hash[DIGEST_SIZE];
    bool has_warnings;
};

/* Reads two facts of the description, without parsing all of a long one. */
bool store_summarize(struct store *store, const char *name, struct store_summary *summary,
                     struct error *err);

bool store_delete(struct store *store, const char *name, const struct precondition *condition,
                  struct error *err);

enum list_order { ORDER_NAME, ORDER_NEWEST };

/* Appends up to `limit` descriptions to the array `items`, from the first past `position`, and
 * moves that to where the next page starts. Its text is empty before the first page and after the
 * last. A mesh that cannot be described gets its name and an error instead, and demos are left out.
 * A page ends early when it takes long or grows large. */
bool store_list(struct store *store, enum list_order order, struct listed_name *position,
                size_t limit, json_t *items, struct error *err);

/* The size of the assets that the daemon keeps ready. */
uint64_t store_resident_bytes(struct store *store);
