#include "image/chunk.h"

#include <png.h>

#include "base/memory.h"

static void append(png_struct *png, png_byte *data, size_t size)
{
    buffer_append(png_get_io_ptr(png), data, size);
}

/* Writing chunks to memory has no errors, so nothing needs a jump buffer. */
static png_struct *create_writer(struct buffer *out)
{
    png_struct *png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    if (!png)
        exit(EXIT_OUT_OF_MEMORY);
    png_set_write_fn(png, out, append, NULL);
    return png;
}

void chunk_write_start(struct buffer *out, uint32_t width, uint32_t height, bool opaque)
{
    uint8_t header[13] = {[8] = 8, [9] = opaque ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGBA};
    png_save_uint_32(header, width);
    png_save_uint_32(header + 4, height);
    const uint8_t intent = PNG_sRGB_INTENT_PERCEPTUAL;

    png_struct *png = create_writer(out);
    png_write_sig(png);
    png_write_chunk(png, (const png_byte *)"IHDR", header, sizeof header);
    png_write_chunk(png, (const png_byte *)"sRGB", &intent, sizeof intent);
    png_destroy_write_struct(&png, NULL);
}

void chunk_write(struct buffer *out, const char *type, const void *data, size_t size)
{
    png_struct *png = create_writer(out);
    png_write_chunk(png, (const png_byte *)type, data, size);
    png_destroy_write_struct(&png, NULL);
}

void chunk_write_numbered(struct buffer *out, const char *type, uint32_t number, const void *data,
                          size_t size)
{
    uint8_t prefix[4];
    png_save_uint_32(prefix, number);

    png_struct *png = create_writer(out);
    png_write_chunk_start(png, (const png_byte *)type, (uint32_t)(sizeof prefix + size));
    png_write_chunk_data(png, prefix, sizeof prefix);
    png_write_chunk_data(png, data, size);
    png_write_chunk_end(png);
    png_destroy_write_struct(&png, NULL);
}
