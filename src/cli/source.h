/* A model as the command line names it: a demo, "-" for standard input, a pipe, or a file with the
 * side files from its folder. */
#pragma once

#include <limits.h>

#include "store/gather.h"

/* It must stay where it is, and needs source_finish even after a failure. */
struct source {
    const struct upload *upload; /* NULL for a demo. */
    size_t demo;                 /* Its index, for one. */
    char folder[PATH_MAX];       /* That the upload's names start from; empty for a stream. */
    struct gather gather;
};

/* `max_mb` is --max-model-mb. */
bool source_init(struct source *source, const char *path, int64_t max_mb, struct error *err);
void source_finish(struct source *source);

/* Whether reading it uses it up. */
bool source_is_stream(const char *path);

/* Its name without folders and extension: "fox" for "zoo/fox.glb", "knot" for "demo:knot". */
void source_name(const char *path, char name[NAME_MAX + 1]);
