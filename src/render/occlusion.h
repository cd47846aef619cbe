/* Ambient occlusion, from the relief that the camera sees. */
#pragma once

#include "image/image.h"
#include "render/stage.h"

/* Darkens hollows and creases in the picture of the stage, if the scene asks for that. */
bool occlusion_apply(const struct stage *stage, struct image *image, struct error *err);
