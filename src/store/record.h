/* A record is the file under names/ that ties a name to its content and holds its description.
 * `root` is the data folder. */
#pragma once

#include "store/description.h"
#include "store/page.h"

/* A name counts as its record's size against --store-mb, and as at least this. */
enum { RECORD_MIN_USAGE = 4096 };

/* What a record says, without its description. */
struct record {
    char hash[DIGEST_SIZE];
    bool is_stale;     /* Another version of the importer made the description. */
    bool has_warnings; /* Says nothing when the record is stale. */
    uint64_t usage;    /* What the name counts as against --store-mb, in bytes. */
};

/* Records ERR_MESH_NOT_FOUND. Always false. */
bool record_refuse_missing(const char *name, struct error *err);

/* Takes any text as a name, and needs no lock. Its cost does not grow with the description. A
 * record that is there but makes no sense is ERR_MESH_DAMAGED. */
bool record_read(int root, const char *name, struct record *record, struct error *err);

/* The same, but it also returns the description, which the caller owns. Only the origin and the
 * hash of a stale one can be relied on. */
json_t *record_load(int root, const char *name, struct record *record, struct error *err);

/* When the mesh was stored, in nanoseconds since 1970; 0 if it has no record. */
int64_t record_time_ns(int root, const char *name);

/* The `usage` that the record of this description would have. */
uint64_t record_usage(json_t *description);

/* These need the folder's lock, and have synced when they return. */
bool record_write(int root, json_t *description, struct error *err);
bool record_remove(int root, const char *name, struct error *err);

/* The name that a file under names/ is the record of. False for a stray file. */
bool record_name_of(const char *file, char name[MESH_NAME_SIZE]);

bool record_list(int root, struct page *page, struct error *err);
