/* Appends the chunks of a PNG file, each with its length and CRC. Private to src/image. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Appends the signature and headers of an 8-bit sRGB picture: RGB when opaque, else RGBA. */
void chunk_write_start(struct buffer *out, uint32_t width, uint32_t height, bool opaque);

void chunk_write(struct buffer *out, const char *type, const void *data, size_t size);

/* Writes a chunk with an animation's sequence number before the data. */
void chunk_write_numbered(struct buffer *out, const char *type, uint32_t number, const void *data,
                          size_t size);
