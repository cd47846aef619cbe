/* Draws a frame as pixels. Large pictures are drawn in tiles, so the framebuffer stays small. */
#pragma once

#include "render/frame_state.h"
#include "render/target.h"

/* Fills `image`, which has the scene's size, and adds to the draw and resolve times. */
bool picture_draw(const struct frame_state *state, struct target *target, struct image *image,
                  struct frame_times *times, struct error *err);
