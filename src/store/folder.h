/* A folder that others write to, as a source of a model's files. Only what lies inside the folder
 * is opened: links are followed, and one that ends outside counts as missing. Paths are relative to
 * `root`. */
#pragma once

#include "import/side_files/broker.h"

/* Set `root` and `model`, which are borrowed, and leave the rest zero. */
struct folder {
    const char *root;
    const char *model;    /* Its path. Only a listing needs it. */
    struct buffer stamps; /* The state of each path that was read, missed or listed. */
};

void folder_finish(struct folder *folder);

/* It lists only what is under the model's own folder, because a file of the right name elsewhere
 * is likely to be another model's. It leaves out hidden files, and the deepest parts of a huge
 * tree. */
struct broker_backend folder_backend(struct folder *folder);

/* Whether the path is a plain file inside the folder, readable or not. */
bool folder_has_file(const char *root, const char *path);

/* Whether every path is still as `stamps` recorded it. Reads no file. */
bool folder_is_unchanged(const char *root, const struct buffer *stamps);

struct folder_visitor {
    /* Says whether to list a folder, whose path is empty or ends in a slash. */
    bool (*enter)(void *context, const char *path);
    void (*file)(void *context, const char *path);
    void *context;
};

/* Visits the files under the subfolder `start`, shallow ones first, until it has read `max_entries`
 * entries. It leaves out what is hidden, and paths of UPLOAD_NAME_SIZE bytes or more. */
void folder_walk(const char *root, const char *start, size_t max_entries,
                 const struct folder_visitor *visitor);
