/* A folder that others write to, as a source of a model's files. Only what lies inside the folder
 * is opened: links are followed, and one that ends outside counts as missing. Paths are relative to
 * `root`. */
#pragma once

#include "import/side_files/broker.h"

/* Set `root`, which is borrowed, and leave the rest zero. */
struct folder {
    const char *root;
    struct buffer stamps; /* The state of each path that was read, missed or listed. */
};

void folder_finish(struct folder *folder);

/* Its listing leaves out hidden files, and the deepest parts of a huge tree. */
struct broker_backend folder_backend(struct folder *folder);

/* Whether the path is a plain file inside the folder, readable or not. */
bool folder_has_file(const char *root, const char *path);

/* Whether every path is still as `stamps` recorded it. Reads no file. */
bool folder_is_unchanged(const char *root, const struct buffer *stamps);
