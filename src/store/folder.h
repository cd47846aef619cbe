/* A folder that others write to, as a source of a model's files. Only what lies inside the folder
 * is opened: links are followed, and one that ends outside counts as missing. Paths are relative to
 * `root`. */
#pragma once

#include "import/side_files/broker.h"

/* Set `root`, which is borrowed, and perhaps `searched`. Leave the rest zero. */
struct folder {
    const char *root;
    /* The subfolder, with its final slash, under which a wrong path is searched for; or empty. */
    char searched[UPLOAD_NAME_SIZE];
    struct buffer stamps; /* The state of each path that was read, missed or listed. */
};

void folder_finish(struct folder *folder);

/* Its listing leaves out hidden files, and the deepest parts of a huge tree. */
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
