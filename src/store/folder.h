/* Someone else's folder: opening only what lies inside it, and telling when that has changed.
 * Paths are relative to `root`. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "import/upload.h"

struct folder_path {
    char text[UPLOAD_NAME_SIZE];
};

/* Opens a plain file (S_IFREG) or a folder (S_IFDIR) for reading. Links are followed; what turns
 * out to be outside the root, or of another type, is missing. -1 with errno set. */
int folder_open(const char *root, const char *path, mode_t type);

/* Whether folder_open finds it, readable or not. */
bool folder_has(const char *root, const char *path, mode_t type);

/* Notes the present state of a path, there or not, in `watches`. */
void folder_watch(const char *root, const char *path, struct buffer *watches);
bool folder_is_unchanged(const char *root, const struct buffer *watches);

/* Appends a folder_path for each entry that is `wanted`, nearest to the root first, and watches
 * the folders that it goes through. Hidden entries are left out, as is the far end of a huge tree.
 */
void folder_search(const char *root, bool (*wanted)(const char *name), struct buffer *paths,
                   struct buffer *watches);
