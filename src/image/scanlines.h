/* Turns rows of pixels into the zlib stream that a PNG's data chunks hold. Private to src/image. */
#pragma once

#include <stdbool.h>

#include "image/image.h"

struct scanlines;

/* The stream leaves alpha out when `opaque`. */
struct scanlines *scanlines_create(size_t width, bool opaque);
void scanlines_destroy(struct scanlines *lines);

/* Takes packed RGBA rows, and appends as much of the stream as is ready. `above` is the row before
 * the first of them, or NULL at the top of the picture. */
__attribute__((nonnull(2))) void scanlines_write(struct scanlines *lines, const uint8_t *rows,
                                                 size_t count, const uint8_t *above,
                                                 struct buffer *out);

/* Appends the rest of the stream. */
void scanlines_end(struct scanlines *lines, struct buffer *out);

/* Appends the whole stream of an image. */
void scanlines_write_image(const struct image *image, bool opaque, struct buffer *out);
