/* Turns an image that a file stores mirrored or on its side. */
#pragma once

#include "import/texture/bitmap.h"

/* Rows and columns are exchanged first. The flips apply to the result. */
struct orientation {
    bool transpose, flip_x, flip_y;
};

/* May replace the texels. */
void orientation_apply(struct orientation orientation, struct bitmap *bitmap);
