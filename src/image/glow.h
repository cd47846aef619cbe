/* Bloom. Emission is gathered on a coarse grid, tile by tile, then blurred and laid over the whole
 * image. Its width is a share of the image, so it looks the same at any size. */
#pragma once

#include "image/float_image.h"
#include "image/image.h"

struct glow {
    int step; /* The side of a cell, in pixels. */
    struct float_image emission;
};

void glow_init(struct glow *glow, int width, int height);
void glow_finish(struct glow *glow);

/* Adds samples of emission, placed as composite_resolve places them. */
void glow_gather(struct glow *glow, const struct image *samples, int factor, int y);

/* Over transparency, alpha rises with the glow's brightness. */
void glow_apply(struct glow *glow, double strength, struct image *image);
