/* The ground under the model, which shows only as a soft shadow and a grid. */
#pragma once

#include "image/image.h"
#include "render/rasterizer.h"

/* Puts what the scene asks for behind the image. `scratch` is overwritten. */
bool ground_apply(const struct frame_state *state, struct rasterizer *rasterizer,
                  struct visibility *scratch, struct image *image, struct error *err);
