/* A model as the command line names it: a demo, "-" for standard input, a pipe, or a file with the
 * side files from its folder. */
#pragma once

#include <limits.h>

#include "store/folder.h"

/* It must stay where it is, and needs input_finish even after a failure. */
struct input {
    const struct upload *upload; /* NULL for a demo. It can be imported once. */
    size_t demo;                 /* The index of the demo. */

    char root[PATH_MAX]; /* A file's folder. When the file is a link, it is the target's. */
    struct folder folder;
    struct broker broker; /* Has the names of the side files, after the import. */

    struct {
        struct upload upload;
        struct upload_file file;
        struct blob bytes;
    } stream;
};

/* `max_mb` is --max-model-mb. */
bool input_init(struct input *input, const char *path, int64_t max_mb, struct error *err);
void input_finish(struct input *input);

/* Whether the path is standard input or a pipe, which can be read only once. */
bool input_is_stream(const char *path);

/* Its name without folders and extension: "fox" for "zoo/fox.glb", "knot" for "demo:knot". */
void input_name(const char *path, char name[NAME_MAX + 1]);
