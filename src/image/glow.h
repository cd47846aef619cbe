/* Bloom. Emission is gathered on a coarse grid, band by band, then blurred and laid over the whole
 * image. Its width is a share of the image, so it looks the same at any size. */
#pragma once

#include "base/parallel.h"
#include "image/float_image.h"
#include "image/image.h"

struct glow {
    int step; /* The side of a cell, in pixels. */
    struct float_image emission;
};

void glow_init(struct glow *glow, int width, int height);
void glow_finish(struct glow *glow);

/* Adds a band of emission that starts at row `y`. */
void glow_gather(struct glow *glow, const struct image *band, int y);

/* Over transparency, alpha rises with the glow's brightness. */
void glow_apply(struct glow *glow, struct thread_pool *threads, double strength,
                struct image *image);
