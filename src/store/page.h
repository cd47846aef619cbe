/* The first names past a given one, picked from any number in any order, in bounded memory. */
#pragma once

#include "base/buffer.h"
#include "param/param.h"

/* Set `after` and `limit`, offer every name, then settle. The caller finishes `names`. */
struct page {
    const char *after;
    size_t limit;
    struct buffer names; /* struct listed_name */
};

struct listed_name {
    char text[MESH_NAME_SIZE];
};

void page_offer(struct page *list, const char *name);

/* Sorts the names, drops repeats, and keeps `limit` at most. Returns how many are left. */
size_t page_settle(struct page *list);
