/* The effects of --effects-dir, kept up to date with the folder.
 *
 * The folder is read whenever its effects are needed, and compared by content. That costs a few
 * system calls a file, and unlike a watch it works on every file system and is never late. A file
 * that changes becomes a new effect with a new id, so whatever holds the old one is not disturbed.
 */
#pragma once

#include <limits.h>
#include <pthread.h>

#include "base/buffer.h"
#include "effect/catalog.h"

struct effects_dir {
    char path[PATH_MAX]; /* Empty when there is no folder. */

    /* Is told of each effect that has been changed or removed; may be NULL. */
    void (*retire)(void *context, const struct effect *effect);
    void *context;

    pthread_mutex_t lock;   /* Guards the rest. */
    struct buffer files;    /* As they were last read. */
    struct catalog catalog; /* The built-in effects, then those of `files`. */
    int next_id;
};

/* Fails if the folder cannot be read, but not for a broken file, which becomes an effect with a
 * problem. Needs effects_dir_finish even after a failure. */
bool effects_dir_init(struct effects_dir *dir, const char *path, struct error *err);
void effects_dir_finish(struct effects_dir *dir);

/* Makes a catalog of the effects as they are now. For any thread. After a change, it first waits a
 * moment for the editor to finish saving. */
void effects_dir_read(struct effects_dir *dir, struct catalog *catalog);
