/* Some files hold every face twice: by mistake, or reversed so that it shows from both sides.
 * Such faces would meet four at an edge. Giving the second copies vertex numbers of their own makes
 * each set of copies a surface in which faces meet two at an edge. */
#pragma once

#include "mesh/draft.h"

/* Corners `first` up to `end`: a triangle, or those of one polygon. */
struct face {
    uint32_t first, end;
};

struct repeat {
    struct face copy, original;
};

struct copies {
    uint32_t *corners;   /* As the draft's, renumbered. NULL when no face is repeated. */
    size_t vertex_count; /* Above every number in `corners`. */
};

/* Faces are copies when they have the same outline, however it is wound or cut into triangles.
 * Looks only at faces with an edge that has no twin. Appends a struct repeat for each copy. */
void copies_init(struct copies *copies, const struct draft *draft, const uint32_t *twins,
                 struct buffer *repeats);
void copies_finish(struct copies *copies);

/* For each triangle, whether its face has a reversed copy in another material. Returns an array
 * for the caller to free, or NULL when the draft has only one material. */
bool *copies_find_two_sided(const struct draft *draft);

/* Summed over directed edges, opposite ones cancel. */
static inline uint64_t edge_signature(uint32_t from, uint32_t to)
{
    uint64_t hash = (from < to ? (uint64_t)from << 32 | to : (uint64_t)to << 32 | from);
    hash *= 0x9e3779b97f4a7c15u;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93u;
    hash ^= hash >> 32;
    return from < to ? hash : -hash;
}
