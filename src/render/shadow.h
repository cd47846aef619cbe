/* The soft shadow on the ground, which is the bottom of the model's bounding box. */
#pragma once

#include "image/image.h"
#include "render/frame_state.h"

/* Puts it behind the picture of the state, if the scene has one. */
bool shadow_apply(const struct frame_state *state, struct image *image, struct error *err);
