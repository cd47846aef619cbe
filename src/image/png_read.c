#include "image/png_read.h"

#include <png.h>
#include <string.h>

#include "base/memory.h"

enum { SIGNATURE_SIZE = 8, CHUNK_FRAMING = 12, MAX_PIXELS = 1 << 28 };

struct reader {
    const char *name;
    const uint8_t *data;
    size_t left;
    struct error *err;
};

static void read_bytes(png_struct *png, png_byte *to, size_t size)
{
    struct reader *reader = png_get_io_ptr(png);
    if (size > reader->left)
        png_error(png, "it is cut short");
    memcpy(to, reader->data, size);
    reader->data += size;
    reader->left -= size;
}

static void on_error(png_struct *png, const char *reason)
{
    const struct reader *reader = png_get_error_ptr(png);
    error_record(reader->err, ERR_BAD_VALUE, "cannot read %s: %s", reader->name, reason);
    png_longjmp(png, 1);
}

static void on_warning(png_struct *png, const char *warning)
{
    (void)png, (void)warning;
}

static bool is_animated(const uint8_t *data, size_t size)
{
    for (size_t at = SIGNATURE_SIZE; at + CHUNK_FRAMING <= size;
         at += CHUNK_FRAMING + (size_t)png_get_uint_32(data + at))
        if (memcmp(data + at + 4, "acTL", 4) == 0)
            return png_get_uint_32(data + at + 8) > 1;
    return false;
}

static void read_pixels(png_struct *png, png_info *info, struct image *image)
{
    png_read_info(png, info);
    size_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    if (width * height > MAX_PIXELS)
        png_error(png, "it has more pixels than 16384 by 16384");
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    *image = (struct image){(int)width, (int)height, .pixels = memory_alloc(width * height, 4)};
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < height; y++)
            png_read_row(png, image->pixels + y * width * 4, NULL);
    png_read_end(png, NULL);
}

static bool try_reading(png_struct *png, png_info *info, struct image *image)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    read_pixels(png, info, image);
    return true;
}

bool png_read_still(const char *name, const uint8_t *data, size_t size, struct image *image,
                    struct error *err)
{
    *image = (struct image){0};
    if (size < SIGNATURE_SIZE || png_sig_cmp(data, 0, SIGNATURE_SIZE) != 0)
        return fail(err, ERR_BAD_VALUE, "%s is not a PNG file", name);
    if (is_animated(data, size))
        return fail(err, ERR_BAD_VALUE, "%s is an animation; render it with format=sheet", name);

    struct reader reader = {name, data, size, err};
    png_struct *png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reader, on_error, on_warning);
    png_info *info = png_create_info_struct(png);
    if (!info)
        exit(EXIT_OUT_OF_MEMORY);
    png_set_read_fn(png, &reader, read_bytes);
    bool ok = try_reading(png, info, image);
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}
