/* Ambient occlusion, from the depth map that the camera sees. */
#pragma once

#include "image/image.h"
#include "render/frame_state.h"

/* Darkens hollows and creases in the frame's picture, if the scene asks for that. */
bool occlusion_apply(const struct frame_state *state, struct image *image, struct error *err);
