/* Draws a frame as pixels, through a fixed list of passes. A large picture is drawn in bands, so
 * that the buffers stay small. */
#pragma once

#include "render/rasterizer.h"
#include "render/shading.h"

/* The buffers of the passes, which are kept from frame to frame. Zeroed, they are empty. */
struct picture_buffers {
    struct rasterizer rasterizer;
    struct visibility opaque, layers[2];
    struct occlusion occlusion;
    struct shadow_map shadow;
    struct shading shading;
    struct compositor compositor;
    struct refraction refraction;
};

void picture_buffers_finish(struct picture_buffers *buffers);

/* The height of each band but the last. */
static inline int picture_band_rows(int width, int height)
{
    return roundup(howmany(height, howmany(width * height, PICTURE_BAND_PIXELS)), STRIP_ROWS);
}

/* Fills `image`, which has the scene's size, and adds to the draw and resolve times. */
bool picture_draw(const struct frame_state *state, struct picture_buffers *buffers,
                  struct image *image, struct frame_times *times, struct error *err);
