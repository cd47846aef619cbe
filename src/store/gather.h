/* A model file and the side files that it names, read from its folder as an upload.
 * Nothing outside that folder is read, and inside it only files that the model seems to mention. */
#pragma once

#include "store/folder.h"

/* It must stay where it is, and needs gather_finish even after a failure. */
struct gather {
    struct upload upload;  /* `to_keep` is the caller's to set. */
    struct buffer watches; /* For folder_is_unchanged: all that the outcome depends on. */
    struct blob bytes;
    struct buffer files;
};

/* The model is the file `name` in `root`. `max_bytes` is --max-model-mb. */
bool gather_init(struct gather *gather, const char *root, const char *name, uint64_t max_bytes,
                 struct error *err);

/* The same for a path that a user typed. Where that is a link, the folder is its target's. */
bool gather_init_path(struct gather *gather, const char *path, uint64_t max_bytes,
                      struct error *err);

void gather_finish(struct gather *gather);
