/* Poisson-disk samples of a mesh's surface, and a grid to find the nearest. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

struct surface_point {
    struct vec position; /* In unit space. */
    struct vec weights;  /* On the corners of its triangle. */
    uint32_t triangle;
    uint32_t group; /* As in struct mesh. Seeds of different groups do not see each other. */
};

#define NO_SEED UINT32_MAX

struct seeds {
    struct buffer points;
    struct buffer next; /* uint32_t: the seed before each in its grid cell. */
    uint32_t *grid;     /* The last seed in each cell. */
    uint32_t latest;    /* The seed that was last added, or kept a point out. It may do so again. */
    int sides[3];
    struct vec extent;
    double spacing, cell;
};

/* For points in the box from -extent to extent. */
void seeds_init(struct seeds *seeds, struct vec extent, double spacing);
void seeds_finish(struct seeds *seeds);

/* Keeps the point unless a seed is within the spacing of it. */
void seeds_try_add(struct seeds *seeds, const struct surface_point *point);

/* Exact within one and a half spacings; past that it may give NO_SEED. The guesses, which may be
 * NO_SEED, only shorten the search. */
uint32_t seeds_nearest(const struct seeds *seeds, const struct surface_point *point, uint32_t guess,
                       uint32_t other_guess);
