/* A file that a command writes, which appears whole or not at all: it has a temporary name until
 * output_commit, and a signal that ends the program removes it. "-" is standard output, and a pipe
 * or a device is written as it is. An open output must stay where it is. A zeroed one is closed. */
#pragma once

#include <limits.h>
#include <stdio.h>
#include <sys/queue.h>

#include "image/image.h"

struct output {
    FILE *file;
    const char *name;      /* Borrowed: as the user gave it. */
    char target[PATH_MAX]; /* What the temporary file replaces; empty when there is none. */
    char temporary[PATH_MAX];
    LIST_ENTRY(output) link;
};

/* Refuses a terminal. Needs output_finish even after a failure. */
bool output_init(struct output *output, const char *path, struct error *err);
bool output_write(struct output *output, const void *data, size_t size, struct error *err);
bool output_commit(struct output *output, struct error *err);

/* Discards what was not committed. */
void output_finish(struct output *output);

/* These write a whole file in one call. The picture must be opaque. */
bool output_save(const char *path, const void *data, size_t size, struct error *err);
bool output_save_png(const char *path, const struct image *picture, struct error *err);

/* Makes the missing folders of a file's path. A failure shows when the file is opened. */
void output_make_folders(const char *path);

enum { OUTPUT_FILE_ID_SIZE = 40 };

/* Writes a file's device and inode as text, which is the same for all its names. "-" stands for
 * `standard`. Returns false for anything but a plain file. */
bool output_file_id(const char *path, FILE *standard, char file_id[OUTPUT_FILE_ID_SIZE]);

/* Fails when writing `path` would replace the file `input`, by whatever name. Either may be "-". */
bool output_check_overwrite(const char *path, const char *input, struct error *err);
