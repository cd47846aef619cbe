/* How near the stage comes to a camera at each pixel: what shadow and occlusion are made from. */
#pragma once

#include "render/stage.h"

struct relief {
    int width, height;
    float *nearness; /* Along the view's backward axis from the origin; -INFINITY where empty. */
};

/* The caller frees `nearness`. The current framebuffer stays so. */
bool relief_take(struct relief *relief, const struct stage *stage, const struct view *view,
                 int width, int height, struct error *err);
