/* A frame as runs of equal pixels, each wholly opaque or wholly clear. Private to src/image. */
#pragma once

#include "image/image.h"

/* A run never crosses the end of a row. */
struct run {
    uint8_t rgb[3]; /* Zeros when clear. */
    uint8_t length : 7, clear : 1;
};

/* Appends the runs of a frame. Outlines become hard and keep their own colour, so they have no
 * fringe on any page. Wide translucent areas, such as glass, shadow and glow, are dithered. */
void runs_encode(const struct image *frame, struct buffer *out);

/* Whether the runs cover exactly this many pixels. */
bool runs_cover(const struct run *runs, size_t count, size_t pixels);
