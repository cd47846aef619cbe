/* Finds the nearest primitive at each sample. llvmpipe sets up triangles on one thread and shades
 * them in blocks of 16 pixels, so small triangles cost it about ten times what they cost here. */
#pragma once

#include "render/visibility.h"

struct frame_state;

/* Which surfaces count. */
enum raster_layer {
    RASTER_OPAQUE,
    RASTER_TRANSLUCENT, /* What RASTER_OPAQUE leaves out. */
    RASTER_DIM,         /* What stops at least half of the light. */
    RASTER_SOLID,       /* That, and glass. */
};

struct raster_desc {
    enum raster_layer layer;
    bool both_sides; /* Only closed shells lose their back faces, as a shadow needs. */

    /* The shade functions that have been seen to lower alpha, as draw_shade_bit has them. */
    unsigned translucent_shades;

    /* For RASTER_TRANSLUCENT, only what lies between these counts. `in_front` may be NULL. */
    const struct visibility *in_front, *behind;
};

/* Memory that is kept from frame to frame. A zeroed one is empty. */
struct rasterizer {
    struct buffer vertices, runs, cells;
    struct buffer *bins;
    bool met_translucent; /* The latest RASTER_OPAQUE left something out. */
};

/* Draws the frame's primitives into a visibility buffer that has been reset. */
bool rasterizer_draw(struct rasterizer *rasterizer, const struct frame_state *state,
                     const struct raster_desc *desc, struct visibility *target, struct error *err);
void rasterizer_finish(struct rasterizer *rasterizer);
