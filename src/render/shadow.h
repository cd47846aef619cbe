/* The soft shadow on the ground, which is the bottom of the model's bounding box. */
#pragma once

#include "image/image.h"
#include "render/stage.h"

/* Puts it behind the picture of the stage, if the scene has one. */
bool shadow_apply(const struct stage *stage, struct image *image, struct error *err);
