/* One set of colours for every frame of a file, in memory that does not depend on their number.
 * Count each frame, choose once, then map each frame. Private to src/image. */
#pragma once

#include "image/runs.h"

struct palette_colors {
    uint8_t rgb[255][3]; /* A GIF needs one more index, for "as in the frame before". */
    int count;
    bool first_is_clear;
};

struct palette;

struct palette *palette_create(void);
void palette_destroy(struct palette *palette);

void palette_count(struct palette *palette, const struct run *runs, size_t count);

/* The colour of the first pixel counted, which is mostly the background, is kept exactly.
 * The result lives as long as the palette; NULL on failure. */
struct palette_colors *palette_choose(struct palette *palette, struct error *err);

/* Writes an index for each pixel. It depends on that pixel's colour and position alone. */
void palette_map(struct palette *palette, const struct run *runs, size_t count, int width,
                 uint8_t *indices);
