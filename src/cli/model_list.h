/* The models that a command's operands name, where a folder stands for every model under it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct listed_model {
    char *path;
    const char *folder;   /* Borrowed: the operand that it was found under; or NULL. */
    const char *relative; /* The end of `path` that is under the folder, or else its name. */
};

/* A zeroed list is empty. */
struct model_list {
    struct listed_model *items;
    size_t count, capacity;
    size_t unread_folders; /* Each has been logged. */
};

/* Adds the files under the folder that have a model's extension, in the byte order of their
 * relative paths. It follows links, and leaves out hidden files and folders. */
void model_list_add_folder(struct model_list *list, const char *folder);

/* Adds a model or a folder. Fails for a folder that holds no models. */
bool model_list_add(struct model_list *list, const char *operand, struct error *err);

void model_list_finish(struct model_list *list);
