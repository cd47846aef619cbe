/* --mesh-dir: the models at the top of a read-only folder, by file name. The result of each import
 * is remembered until one of the model's files changes. Any thread may call these. */
#pragma once

#include "store/cache.h"
#include "store/record.h"

/* Borrows all but the path. */
struct mesh_dir_desc {
    const char *path;
    uint64_t max_model_bytes;
    struct importer *importer;
    const struct model_observer *observer;
    struct cache *cache;
};

struct mesh_dir;

struct mesh_dir *mesh_dir_create(const struct mesh_dir_desc *desc, struct error *err);
void mesh_dir_destroy(struct mesh_dir *dir);

/* Accepts any text as a name, and NULL as an empty folder. The functions below need a name that the
 * folder has. */
bool mesh_dir_has(const struct mesh_dir *dir, const char *name);

/* Returns a new reference, or NULL on failure. */
struct model *mesh_dir_acquire(struct mesh_dir *dir, const char *name, struct error *err);

/* As store_describe. Imports only a model that is new or has changed. */
json_t *mesh_dir_describe(struct mesh_dir *dir, const char *name, struct error *err);

/* Whether the model is known to have this hash still. Reads no file. */
bool mesh_dir_is_current(struct mesh_dir *dir, const char *name, const char *hash);

bool mesh_dir_list(const struct mesh_dir *dir, struct page *list, struct error *err);
