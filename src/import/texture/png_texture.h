/* PNG images of every colour type and depth, as a codec of bitmap.h. Chunks about gamma and colour
 * are ignored, since they would bend normal and roughness maps. */
#pragma once

#include "import/texture/bitmap.h"

bool png_texture_measure(struct bitmap *bitmap, struct bytes file);
bool png_texture_decode(struct bitmap *bitmap, struct bytes file);
