/* The folder of uploaded meshes, which replicas may share; docs/store.md has its layout.
 * Whatever changes it holds one lock, across threads, processes and machines. Readers take none.
 * Every function is for any thread. */
#pragma once

#include "store/precondition.h"
#include "store/record.h"

struct data_dir_desc {
    const char *path;   /* Empty for the user's state folder. */
    uint64_t max_bytes; /* --store-mb */
    double timeout_s;   /* How long to wait for the lock. */
};

struct data_dir;

/* Makes the folder if need be. One of another format is refused, and left as it is. */
struct data_dir *data_dir_create(const struct data_dir_desc *desc, struct error *err);
void data_dir_destroy(struct data_dir *dir);

/* A borrowed descriptor, for reading records and content. */
int data_dir_root(const struct data_dir *dir);

/* What the uploads left of --store-mb when this daemon last held the lock. */
uint64_t data_dir_room(const struct data_dir *dir);

/* Stores an upload under its description's name, and has synced when it succeeds. If the name had
 * the same content already, the description takes over the earlier `created`. Here and for a
 * deletion, the condition is checked under the lock, so it holds when the change is made. */
bool data_dir_put(struct data_dir *dir, json_t *description, const struct upload *upload,
                  const struct precondition *condition, bool *is_new, struct error *err);

/* Has synced when it succeeds. */
bool data_dir_delete(struct data_dir *dir, const char *name, const struct precondition *condition,
                     struct error *err);

/* Replaces a stale record with this description, but for the origin, which the record keeps. It
 * changes nothing if the name has been deleted or replaced since. Returns false, after a short wait
 * at most, when the folder is busy, full or cannot be written. */
bool data_dir_refresh(struct data_dir *dir, json_t *description);

/* Removes what killed daemons have left. Does nothing when the folder is busy. */
void data_dir_clean(struct data_dir *dir);
