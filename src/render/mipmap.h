/* An RGBA8 image and its ever smaller copies. A zeroed mipmap is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/parallel.h"

enum { MIPMAP_MAX_LEVELS = 13 };

struct mipmap {
    int width, height, level_count;
    bool is_srgb; /* Red, green and blue are averaged as linear light. */

    /* A level is half as wide and high as the one before, rounded down, and at least one texel.
     * The first is borrowed, and may be pointed at another copy of the same texels. */
    const uint32_t *levels[MIPMAP_MAX_LEVELS];
    uint32_t *storage;
    size_t bytes;
};

/* The texels from one row of a level to the next. Were that a power of two, all of a column would
 * fall into a few sets of the cache. */
static inline int mipmap_pitch(int level, int width)
{
    return width + (level > 0 && width >= 128 ? 16 : 0);
}

void mipmap_init(struct mipmap *mipmap, struct thread_pool *threads, const uint32_t *texels,
                 int width, int height, bool is_srgb);
void mipmap_finish(struct mipmap *mipmap);
