#include "unit.h"

#include <archive.h>
#include <archive_entry.h>
#include <png.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/macros.h"
#include "base/memory.h"
#include "image/muxer.h"

/* Ramps that compress, beside noise that does not. */
static struct image make_frame(const struct encoding *encoding, int number)
{
    size_t size = (size_t)encoding->width * (size_t)encoding->height * 4;
    struct image frame = {encoding->width, encoding->height, .pixels = memory_alloc(size, 1)};
    uint32_t random = (uint32_t)number;
    for (size_t i = 0; i < size; i++) {
        random = random * 1664525 + 1013904223;
        frame.pixels[i] = (uint8_t)(i % 400 < 200 ? i / 16 + (size_t)number : random >> 24);
        if (encoding->opaque && i % 4 == 3)
            frame.pixels[i] = 255;
    }
    return frame;
}

static struct buffer encode(const struct encoding *encoding, int number)
{
    struct image frame = make_frame(encoding, number);
    struct buffer out = {0};
    assert_true(image_encode(encoding, &frame, &out, &(struct error){0}));
    free(frame.pixels);
    return out;
}

struct source {
    const struct encoding *encoding;
    int next, available;
};

static bool next_packet(void *context, struct blob *packet, struct error *err)
{
    struct source *source = context;
    if (source->next == source->available) {
        error_record(err, ERR_WORKER_LOST, "lost");
        return false;
    }
    struct buffer bytes = encode(source->encoding, source->next++);
    bool ok = blob_init_copy(packet, bytes.data, bytes.size, err);
    buffer_finish(&bytes);
    return ok;
}

/* The source fails after `available` frames. */
static struct buffer mux(const struct encoding *encoding, int available)
{
    struct source source = {encoding, 0, available};
    struct muxer *muxer = muxer_create(encoding, next_packet, &source);
    struct buffer file = {0};
    struct error err = {0};
    for (size_t before = 0; muxer_read(muxer, &file, &err) && file.size > before;)
        before = file.size;
    muxer_destroy(muxer);
    assert_int_equal(err.code, available < encoding->frames ? ERR_WORKER_LOST : ERR_NONE);
    return file;
}

static struct image decode(const struct buffer *file, bool opaque)
{
    png_image png = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_memory(&png, file->data, file->size));
    assert_int_equal(png.format, opaque ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA);
    png.format = PNG_FORMAT_RGBA;
    uint8_t *pixels = memory_alloc((size_t)png.width * png.height, 4);
    assert_true(png_image_finish_read(&png, NULL, pixels, 0, NULL));
    assert_int_equal(png.warning_or_error, 0);
    return (struct image){(int)png.width, (int)png.height, .pixels = pixels};
}

static void assert_png_shows(const struct buffer *file, const struct encoding *encoding, int number)
{
    struct image got = decode(file, encoding->opaque), wanted = make_frame(encoding, number);
    assert_int_equal(got.width, wanted.width);
    assert_int_equal(got.height, wanted.height);
    assert_memory_equal(got.pixels, wanted.pixels, (size_t)got.width * (size_t)got.height * 4);
    free(got.pixels);
    free(wanted.pixels);
}

/* The data of the nth chunk of a type, or NULL. */
static const uint8_t *find_chunk(const struct buffer *file, const char *type, int nth)
{
    for (size_t at = 8; at < file->size; at += 12 + png_get_uint_32(file->data + at))
        if (!memcmp(file->data + at + 4, type, 4) && nth-- == 0)
            return file->data + at + 8;
    return NULL;
}

static void a_still_keeps_its_pixels_and_its_bytes(void **state)
{
    (void)state;
    static const struct encoding cases[] = {
        {.format = IMAGE_PNG, .width = 1, .height = 1},
        {.format = IMAGE_PNG, .width = 17, .height = 19, .opaque = true},
        {.format = IMAGE_PNG, .width = 515, .height = 300},
        {.format = IMAGE_SHEET, .width = 515, .height = 300, .opaque = true, .columns = 1},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct buffer file = encode(&cases[i], 0), again = encode(&cases[i], 0);
        assert_png_shows(&file, &cases[i], 0);
        assert_non_null(find_chunk(&file, "sRGB", 0));
        assert_int_equal(file.size, again.size);
        assert_memory_equal(file.data, again.data, file.size);
        buffer_finish(&file);
        buffer_finish(&again);
    }
}

static void an_animation_has_every_frame_at_the_exact_rate(void **state)
{
    (void)state;
    static const struct {
        double fps;
        unsigned numerator, denominator;
    } cases[] = {
        {24, 1, 24}, {29.97, 100, 2997}, {0.1, 10, 1}, {120, 1, 120}, {30000.0 / 1001, 1001, 30000},
        {0.3, 10, 3}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct encoding encoding = {IMAGE_PNG, 20, 16, i % 2, true, 3, 0, 1, 85, cases[i].fps, 0};
        struct buffer file = mux(&encoding, 3);
        assert_png_shows(&file, &encoding, 0);
        assert_memory_equal(find_chunk(&file, "acTL", 0), "\0\0\0\3\0\0\0\0", 8);
        for (int frame = 0; frame < 3; frame++) {
            const uint8_t *control = find_chunk(&file, "fcTL", frame);
            assert_int_equal(png_get_uint_32(control), MAX(2 * frame - 1, 0));
            assert_int_equal(png_get_uint_16(control + 20), cases[i].numerator);
            assert_int_equal(png_get_uint_16(control + 22), cases[i].denominator);
            assert_int_equal(control[25], 0); /* APNG_BLEND_OP_SOURCE */
        }
        const uint8_t *last = find_chunk(&file, "fdAT", 1);
        struct buffer packet = encode(&encoding, 2);
        assert_int_equal(png_get_uint_32(last), 4);
        assert_memory_equal(last + 4, packet.data, packet.size);
        assert_non_null(find_chunk(&file, "IEND", 0));
        buffer_finish(&packet);
        buffer_finish(&file);
    }
}

static void assert_zip_holds(const struct buffer *file, const struct encoding *encoding)
{
    struct archive *zip = archive_read_new();
    struct archive_entry *entry;
    archive_read_support_format_zip_seekable(zip);
    assert_int_equal(archive_read_open_memory(zip, file->data, file->size), ARCHIVE_OK);
    for (int i = 0; i < encoding->frames; i++) {
        char name[32];
        snprintf(name, sizeof name, "frame-%04d.png", encoding->first_frame + i);
        assert_int_equal(archive_read_next_header(zip, &entry), ARCHIVE_OK);
        assert_string_equal(archive_entry_pathname(entry), name);
        struct buffer png = {0};
        size_t size = (size_t)archive_entry_size(entry);
        assert_int_equal(archive_read_data(zip, buffer_extend(&png, size), size), size);
        assert_png_shows(&png, encoding, i);
        buffer_finish(&png);
    }
    assert_int_equal(archive_read_next_header(zip, &entry), ARCHIVE_EOF);
    archive_read_free(zip);
    assert_memory_equal(file->data + file->size - 22, "PK\5\6", 4);
    /* Deflated, at midnight on 1 January 1980. */
    assert_memory_equal(file->data + 8, "\x08\0\0\0\x21\0", 6);
}

static void a_zip_holds_numbered_frames_in_any_time_zone(void **state)
{
    (void)state;
    static const char *const zones[] = {"UTC0", "EAST-14", "WEST12"};
    for (size_t i = 0; i < LENGTH(zones); i++) {
        setenv("TZ", zones[i], 1);
        tzset();
        struct encoding sequence = {IMAGE_ZIP, 20, 16, false, true, 3, 9, 1, 85, 24, 0};
        struct encoding still = {IMAGE_ZIP, 20, 16, true, false, 1, 0, 1, 85, 24, 0};
        struct buffer many = mux(&sequence, 3), one = encode(&still, 0);
        assert_zip_holds(&many, &sequence);
        assert_zip_holds(&one, &still);
        buffer_finish(&many);
        buffer_finish(&one);
    }
}

static void assert_cell(const struct image *sheet, const struct encoding *encoding, int cell)
{
    struct image wanted = make_frame(encoding, cell);
    size_t width = (size_t)wanted.width, height = (size_t)wanted.height;
    size_t left = cell % encoding->columns * width, top = cell / encoding->columns * height;
    if (cell >= encoding->frames)
        memset(wanted.pixels, 0, width * height * 4);
    for (size_t y = 0; y < height; y++)
        assert_memory_equal(sheet->pixels + ((top + y) * (size_t)sheet->width + left) * 4,
                            wanted.pixels + y * width * 4, width * 4);
    free(wanted.pixels);
}

static void a_sheet_has_cells_in_rows(void **state)
{
    (void)state;
    static const struct {
        int frames, columns, rows;
        bool opaque;
    } cases[] = {{6, 3, 2, true}, {7, 3, 3, false}, {2, 1, 2, true}, {299, 300, 1, false}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        int frames = cases[i].frames, columns = cases[i].columns;
        struct encoding encoding = {IMAGE_SHEET, 17, 70, true, true, frames, 0, columns, 85, 24, 0};
        struct buffer file = mux(&encoding, frames);
        struct image sheet = decode(&file, cases[i].opaque);
        assert_int_equal(sheet.width, 17 * columns);
        assert_int_equal(sheet.height, 70 * cases[i].rows);
        for (int cell = 0; cell < columns * cases[i].rows; cell++)
            assert_cell(&sheet, &encoding, cell);
        free(sheet.pixels);
        buffer_finish(&file);
    }
}

static void a_file_that_breaks_off_has_no_ending(void **state)
{
    (void)state;
    for (enum image_format format = IMAGE_PNG; format <= IMAGE_SHEET; format++) {
        struct encoding encoding = {format, 20, 16, false, true, 4, 0, 2, 85, 24, 0};
        assert_int_equal(mux(&encoding, 0).size, 0);
        struct buffer file = mux(&encoding, 3);
        assert_true(file.size > 0);
        assert_null(memmem(file.data, file.size, format == IMAGE_ZIP ? "PK\1\2" : "IEND", 4));
        buffer_finish(&file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_still_keeps_its_pixels_and_its_bytes),
        cmocka_unit_test(an_animation_has_every_frame_at_the_exact_rate),
        cmocka_unit_test(a_zip_holds_numbered_frames_in_any_time_zone),
        cmocka_unit_test(a_sheet_has_cells_in_rows),
        cmocka_unit_test(a_file_that_breaks_off_has_no_ending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
