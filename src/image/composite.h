/* Puts a picture on a background.
 *
 * Colours are mixed as their sRGB bytes, the way a browser puts a picture on a page, so a frame
 * with a background equals the transparent one on a page of that colour. */
#pragma once

#include "base/color.h"
#include "image/image.h"

/* Puts a colour behind the image. */
void composite_background(struct image *image, struct color background);
