/* The rule that takes a path, as an exporter wrote it, to a file. It is the same for every source
 * of files, and does not depend on the order in which a source lists them.
 *
 * A path is first tried as it stands, from the folder of the file that names it. Only when that
 * fails is the source listed and searched, so a source that cannot list finds correct paths. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

enum { PATH_SIZE = 1024 };

struct path {
    char text[PATH_SIZE];
};

/* Joins the parts with single forward slashes, and resolves "." and "..". The result is relative,
 * and never leads above its start. */
struct path path_normalize(const char *path);

/* These point into `path`, which has forward slashes. An extension has its dot, or is empty. */
const char *path_name(const char *path);
const char *path_extension(const char *path);

/* Whether it is of the kind that file managers and version control leave in a folder. */
bool path_is_hidden(const char *path);

enum lookup_kind {
    LOOKUP_PATH,
    /* `path` is an extension. Finds the file that is named like `from` but has that extension;
     * or else the only file that has it, provided that no other file has the extension of `from`.
     */
    LOOKUP_COMPANION,
};

/* What a reader asks for. It holds no pointers, so it travels between processes as it is. */
struct lookup {
    uint32_t kind;    /* enum lookup_kind */
    struct path from; /* The file that names the other. */
    struct path path;
};

/* A source of files. Set the first three members, and leave the rest zero. */
struct matcher {
    /* Returns the source's own handle for the file with exactly this path, or NULL. */
    const void *(*open)(void *context, const char *path);
    /* Appends the path of each file, with its terminating zero. Called at most once. */
    void (*list)(void *context, struct buffer *paths);
    void *context;

    bool listed;
    struct buffer paths, entries;
};

/* Returns what `open` gave for the file that the lookup means, or NULL. */
const void *matcher_find(struct matcher *matcher, const struct lookup *lookup);

void matcher_finish(struct matcher *matcher);
