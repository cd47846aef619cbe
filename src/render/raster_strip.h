/* The rasteriser's last step, which finds the samples that each primitive covers. */
#pragma once

#include "render/raster_batch.h"

/* Draws the primitives in one strip's bins. `context` is a struct batch. */
void raster_strip_fill(void *context, size_t index);
