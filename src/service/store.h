/* Meshes by name, the demos among them, held in memory. Every function is for any thread. */
#pragma once

#include "base/buffer.h"
#include "param/param.h"
#include "service/model.h"

/* Borrows the importer and the pool. */
struct store_desc {
    struct importer *importer;
    struct pool *pool;
    uint64_t max_bytes; /* --store-mb */
};

struct store_entry {
    char name[MESH_NAME_SIZE];
    char hash[DIGEST_SIZE];
    struct mesh_info info;
};

struct store;

struct store *store_create(const struct store_desc *desc, struct error *err);
void store_destroy(struct store *store);

/* Imports an upload and keeps it under `name`, or under its hash when that is NULL. A failure
 * leaves what had the name before. */
bool store_put(struct store *store, const char *name, const struct upload *upload,
               struct store_entry *entry, bool *created, struct error *err);

/* Returns a reference. */
struct model *store_acquire(struct store *store, const char *name, struct error *err);

bool store_describe(struct store *store, const char *name, struct store_entry *entry,
                    struct error *err);
bool store_delete(struct store *store, const char *name, struct error *err);

/* Appends up to `limit` store_entry in the order of their names, from the first past `after`.
 * Demos are left out. */
void store_list(struct store *store, const char *after, size_t limit, struct buffer *entries);
