/* Turns a renderer's samples into finished pixels.
 *
 * Colours are mixed as their sRGB bytes, the way a browser puts a picture on a page, so a frame
 * with a background equals the transparent one on a page of that colour. */
#pragma once

#include "base/color.h"
#include "image/image.h"

/* Averages premultiplied samples, `factor` (1 or 2) to a pixel's side, into the rows of `image`
 * from `y` on. */
void composite_resolve(const struct image *samples, int factor, struct image *image, int y);

/* Puts a colour behind the image. */
void composite_background(struct image *image, struct color background);
