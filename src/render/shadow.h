/* The soft shadow on the ground, which is the bottom of the model's bounding box. */
#pragma once

#include "image/image.h"
#include "render/frame_state.h"

/* Composites the shadow behind the frame's picture, if the scene asks for one. */
bool shadow_apply(const struct frame_state *state, struct image *image, struct error *err);
