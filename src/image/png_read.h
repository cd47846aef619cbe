/* Reads a still PNG of any colour type and depth. Its levels are taken as sRGB. */
#pragma once

#include "image/image.h"

/* The caller frees the pixels, even after a failure. A refusal calls the file `name`. */
bool png_read_still(const char *name, const uint8_t *data, size_t size, struct image *image,
                    struct error *err);
