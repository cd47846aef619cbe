/* Draws a frame's depth as a camera sees it. Shadow and occlusion are computed from that. */
#pragma once

#include "render/frame_state.h"

struct depth_map {
    int width, height;
    float *view_depth; /* Along the view's backward axis from the origin; -INFINITY where empty. */
};

/* The caller frees `view_depth`. The framebuffer binding is restored. */
bool depth_map_draw(struct depth_map *depth_map, const struct frame_state *state,
                    const struct view *view, int width, int height, struct error *err);
