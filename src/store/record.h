/* A mesh's description, and the file under names/ that holds it. `root` is the data folder. */
#pragma once

#include <jansson.h>

#include "store/model.h"
#include "store/page.h"

struct store_entry {
    char name[MESH_NAME_SIZE];
    char hash[DIGEST_SIZE];
    struct mesh_info info; /* Only what record_describe shows; the rest may be zero. */
};

struct store_entry record_of(const char *name, const struct model *model);

/* The same in replies and on disk. */
json_t *record_describe(const struct store_entry *entry);

/* Records ERR_MESH_NOT_FOUND. Always false. */
bool record_refuse_missing(const char *name, struct error *err);

/* Takes any text as a name, and needs no lock. A record that is there but makes no sense is
 * ERR_MESH_DAMAGED. */
bool record_read(int root, const char *name, struct store_entry *entry, struct error *err);

/* These need the folder's lock, and have synced when they return. */
bool record_write(int root, const struct store_entry *entry, struct error *err);
bool record_remove(int root, const char *name, struct error *err);

/* The name that a file under names/ is the record of. False for a stray file. */
bool record_name_of(const char *file, char name[MESH_NAME_SIZE]);

bool record_list(int root, struct page *page, struct error *err);
