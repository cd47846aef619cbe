/* The tree of an FBX file's records or a Collada file's tags, for what Assimp does not read
 * rightly. Bulk data stays in the file's bytes, unparsed. */
#pragma once

#include "import/scanner.h"

enum { MAX_NESTING = 512 };

/* Elements lie in one array, each followed by its descendants. */
struct element {
    struct word name;
    struct word text; /* FBX: the record's values. XML: all that is between the tags. */
    size_t descendants;
};

/* Starts zeroed. The first element that is opened is the root. */
struct element_tree {
    struct buffer elements;
    uint32_t open[MAX_NESTING + 1];
    size_t depth;
};

/* Adds a last child to the innermost open element. Returns NULL past MAX_NESTING. The pointer lasts
 * until the next element is opened. */
struct element *element_open(struct element_tree *tree, struct word name, struct word text);
struct element *element_close(struct element_tree *tree);

/* Closes what is still open, and returns the root. */
const struct element *element_close_all(struct element_tree *tree);

/* Refuses a file for which element_open returned NULL. Always false. */
bool element_refuse_depth(const char *title, struct error *err);

/* Finds the next child after `after`, or the first when that is NULL. `name` is in lower case, or
 * NULL for any. A `parent` that is NULL has no children. */
const struct element *element_next(const struct element *parent, const struct element *after,
                                   const char *name);

static inline const struct element *element_child(const struct element *parent, const char *name)
{
    return element_next(parent, NULL, name);
}

#define FOR_EACH_CHILD(child, parent, name) \
    for (const struct element *(child) = NULL; ((child) = element_next(parent, child, name));)
