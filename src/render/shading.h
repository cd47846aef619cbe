/* Shades what a visibility buffer shows, and hands the colours to the compositor. */
#pragma once

#include "render/compositor.h"
#include "render/records.h"

/* Memory that is kept from frame to frame. A zeroed one is empty. */
struct shading {
    struct lighting_pass pass;
    struct fragment_list lists[MAX_STRIPS];
    struct buffer plans, segments;
};

struct shading_desc {
    const struct frame_state *state;
    struct visibility *visibility;
    struct light_maps light;
    bool is_translucent;
    struct compositor *compositor;

    /* Gains the draw_shade_bit of each shade function that lowers alpha in an opaque layer. */
    unsigned *translucent_shades;
};

bool shading_run(struct shading *shading, const struct shading_desc *desc, struct error *err);
void shading_finish(struct shading *shading);
