/* One page of a listing: the first names after a given one. It picks them from any number of names
 * in any order, in bounded memory. */
#pragma once

#include "base/buffer.h"
#include "param/param.h"

/* Listed by falling time, and then by name. */
struct listed_name {
    int64_t time_ns; /* Since 1970; 0 in a listing by name. */
    char text[MESH_NAME_SIZE];
};

/* Set all but `names`, offer every name, then sort. The caller finishes `names`. */
struct page {
    struct listed_name after; /* Its text is empty for the first page. */
    size_t limit;
    int64_t (*time_of)(void *context, const char *name); /* NULL in a listing by name. */
    void *context;
    struct buffer names; /* struct listed_name */
};

void page_offer(struct page *page, const char *name);

/* Sorts the names, drops repeats, and keeps `limit` at most. Returns how many are left. */
size_t page_sort(struct page *page);
