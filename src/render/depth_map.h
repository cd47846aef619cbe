/* How near the state comes to a camera at each pixel: what shadow and occlusion are made from. */
#pragma once

#include "render/frame_state.h"

struct depth_map {
    int width, height;
    float *view_depth; /* Along the view's backward axis from the origin; -INFINITY where empty. */
};

/* The caller frees `view_depth`. The current framebuffer stays so. */
bool depth_map_draw(struct depth_map *depth_map, const struct frame_state *state,
                    const struct view *view, int width, int height, struct error *err);
