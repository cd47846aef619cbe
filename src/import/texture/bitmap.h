/* Image files to RGBA8: PNG, JPEG, WebP, AVIF, KTX2, BMP and TGA, told apart by content. */
#pragma once

#include "import/reader.h"

/* Straight alpha, top row first. Release the texels with free(). */
struct bitmap {
    uint32_t width, height;
    uint8_t (*texels)[4];
};

enum bitmap_support { BITMAP_NOT_IMAGE, BITMAP_UNREAD, BITMAP_READ };

/* What a file's extension, in lower case and with its dot, says of it. */
enum bitmap_support bitmap_support(const char *extension);

/* Appends the extensions of all images, read or not, with spaces between them. */
void bitmap_list_extensions(struct buffer *out);

/* Sets the size from the header alone. False when the file is of no kind that is read. */
bool bitmap_measure(struct bitmap *bitmap, struct bytes file);

/* Where the file has mip levels, changes a measured bitmap's size to that of the largest with no
 * side above `side`, or else of the smallest. That level is then the one decoded. */
void bitmap_choose_level(struct bitmap *bitmap, struct bytes file, uint32_t side);

/* Sets the texels of a measured bitmap. False, with none, when the file is damaged. */
bool bitmap_decode(struct bitmap *bitmap, struct bytes file);

/* Scales down, keeping the proportions, until neither side is above `side`. */
void bitmap_shrink(struct bitmap *bitmap, uint32_t side);

/* Why a file was not measured or decoded, as in "the texture <is an empty file>". */
const char *bitmap_explain(struct bytes file);
