/* One page of a listing: the first names after a given one. It picks them from any number of names
 * in any order, in bounded memory. */
#pragma once

#include "base/buffer.h"
#include "param/param.h"

/* Set `after` and `limit`, offer every name, then sort. The caller finishes `names`. */
struct page {
    const char *after;
    size_t limit;
    struct buffer names; /* struct listed_name */
};

struct listed_name {
    char text[MESH_NAME_SIZE];
};

void page_offer(struct page *page, const char *name);

/* Sorts the names, drops repeats, and keeps `limit` at most. Returns how many are left. */
size_t page_sort(struct page *page);
