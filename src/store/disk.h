/* Small file operations. Each fails with errno set, and leaves the wording to its caller. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/blob.h"

/* Accepts -1, and leaves errno alone. */
void disk_close(int fd);

/* Reads up to `size - 1` bytes of a file, and terminates them. */
bool disk_read_text(int at, const char *path, char *text, size_t size);

/* Puts `data` at `path` atomically, through the file `temp`. The caller syncs the folder. */
bool disk_replace(int at, const char *temp, const char *path, const void *data, size_t size);

/* Makes changes to a folder's entries outlast a power cut. */
bool disk_sync(int at, const char *folder);

/* Makes a private folder, with those above it, unless it is there. */
bool disk_make_folders(const char *path);

/* Adds up to `size` bytes of a file to a blob that has been begun. Mapping the file instead would
 * let whoever shortens it crash this process. */
bool disk_copy(int fd, uint64_t size, struct blob *blob, struct error *err);

DIR *disk_list(int at, const char *folder);

/* The next entry that is not hidden, or NULL. Accepts NULL. */
const char *disk_next(DIR *listing);
void disk_close_list(DIR *listing);
