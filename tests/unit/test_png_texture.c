/* The decoder of PNG textures against libpng, on files that libpng writes. */
#include "unit.h"

#include <png.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "image/png_read.h"
#include "import/texture/bitmap.h"

static unsigned short seed[3] = {7};

struct kind {
    int color_type, depth;
};

static const struct kind kinds[] = {
    {0, 1}, {0, 2}, {0, 4}, {0, 8}, {0, 16}, {2, 8}, {2, 16}, {3, 1},
    {3, 2}, {3, 4}, {3, 8}, {4, 8}, {4, 16}, {6, 8}, {6, 16},
};

static void append(png_struct *png, png_byte *data, size_t size)
{
    buffer_append(png_get_io_ptr(png), data, size);
}

static void flush(png_struct *png)
{
    (void)png;
}

/* Few values make ties for the Paeth filter, and pixels that match the transparent colour. */
static void fill(uint8_t *bytes, size_t count, bool few)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(few ? nrand48(seed) % 4 : nrand48(seed));
}

/* The low bits of `variant` choose interlacing, transparency and the spread of values. */
static struct buffer write_png(struct kind kind, uint32_t width, uint32_t height, int filters,
                               unsigned variant)
{
    struct buffer file = {0};
    png_struct *png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_info *info = png_create_info_struct(png);
    png_set_write_fn(png, &file, append, flush);
    png_set_compression_buffer_size(png, 7 + (size_t)width * height / 4);
    png_set_filter(png, 0, filters);
    png_set_IHDR(png, info, width, height, kind.depth, kind.color_type, (int)(variant & 1), 0, 0);
    uint8_t palette[3 * 256];
    fill(palette, sizeof palette, false);
    int colors = kind.color_type == PNG_COLOR_TYPE_PALETTE ? 1 << kind.depth : 0;
    if (colors)
        png_set_PLTE(png, info, (png_color *)palette, colors);
    if (variant & 2 && !(kind.color_type & PNG_COLOR_MASK_ALPHA))
        png_set_tRNS(png, info, palette, colors / 2, &(png_color_16){0, 1, 2, 3, 1});
    png_write_info(png, info);

    size_t size = png_get_rowbytes(png, info);
    uint8_t *rows = memory_alloc(height, size);
    fill(rows, height * size, variant & 4);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
        for (size_t y = 0; y < height; y++)
            png_write_row(png, rows + y * size);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    free(rows);
    return file;
}

/* Reads an exact copy, so that a sanitizer sees any step past the end. */
static bool decode(const uint8_t *data, size_t size, struct bitmap *bitmap)
{
    struct bytes file = {memcpy(memory_alloc(size, 1), data, size), size};
    *bitmap = (struct bitmap){0};
    bool ok = bitmap_measure(bitmap, file) && (uint64_t)bitmap->width * bitmap->height < MIB &&
              bitmap_decode(bitmap, file);
    free((void *)file.data);
    return ok;
}

static void assert_agrees(struct buffer file)
{
    struct image expected;
    struct bitmap found;
    assert_true(png_read_still("", file.data, file.size, &expected, &(struct error){0}));
    assert_true(decode(file.data, file.size, &found));
    assert_int_equal(found.width, expected.width);
    assert_int_equal(found.height, expected.height);
    assert_memory_equal(found.texels, expected.pixels, 4 * (size_t)found.width * found.height);
    free(found.texels);
    free(expected.pixels);
    buffer_finish(&file);
}

static void every_kind_and_filter_gives_libpngs_texels(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(kinds); i++)
        for (int filter = PNG_FILTER_NONE; filter <= PNG_FILTER_PAETH; filter *= 2)
            for (unsigned variant = 0; variant < 8; variant++)
                assert_agrees(write_png(kinds[i], 1 + nrand48(seed) % 40, 1 + nrand48(seed) % 20,
                                        filter, variant));
}

static void a_large_image_is_read_in_strips(void **state)
{
    (void)state;
    assert_agrees(write_png((struct kind){2, 8}, 501, 403, PNG_ALL_FILTERS, 0));
    assert_agrees(write_png((struct kind){6, 16}, 40000, 3, PNG_FILTER_PAETH, 4));
}

static void a_cut_file_is_refused_and_a_changed_one_is_survived(void **state)
{
    (void)state;
    enum { ENDING = 40 }; /* The last chunks, which may hold no pixels. */
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        struct buffer file = write_png(kinds[i], 17, 13, PNG_ALL_FILTERS, i % 4);
        struct bitmap bitmap;
        for (size_t size = 0; size < file.size - ENDING; size += 7)
            assert_false(decode(file.data, size, &bitmap));
        for (int k = 0; k < 200; k++) {
            size_t at = (size_t)nrand48(seed) % file.size;
            uint8_t change = (uint8_t)(1 << k % 8);
            file.data[at] ^= change;
            decode(file.data, file.size, &bitmap);
            free(bitmap.texels);
            file.data[at] ^= change;
        }
        buffer_finish(&file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_and_filter_gives_libpngs_texels),
        cmocka_unit_test(a_large_image_is_read_in_strips),
        cmocka_unit_test(a_cut_file_is_refused_and_a_changed_one_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
