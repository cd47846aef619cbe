/* Runs in support/ktx2_samples, whose checksums are those of Basis Universal's transcoder. */
#include "unit.h"

#include <stdio.h>
#include <zlib.h>

#include "base/macros.h"
#include "base/memory.h"
#include "import/texture/bitmap.h"

/* An exact copy, so that a sanitizer sees any step past the end. */
static struct bytes copy(const uint8_t *data, size_t size)
{
    return (struct bytes){memcpy(memory_alloc(size, 1), data, size), size};
}

static struct bytes read_sample(const char *name)
{
    static uint8_t data[1 << 16];
    FILE *file = fopen(name, "rb");
    assert_non_null(file);
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    return copy(data, size);
}

static void test_every_level_equals_the_reference_transcoder(void **state)
{
    (void)state;
    FILE *list = fopen("checksums.txt", "r");
    assert_non_null(list);
    size_t count = 0;
    for (char line[100]; fgets(line, sizeof line, list); count++) {
        char *rest = line;
        struct bytes file = read_sample(strsep(&rest, " "));
        size_t width = strtoul(rest, &rest, 10), height = strtoul(rest, &rest, 10);
        struct bitmap bitmap;
        assert_true(bitmap_measure(&bitmap, file));
        bitmap_choose_level(&bitmap, file, (uint32_t)MAX(width, height));
        assert_true(bitmap.width == width && bitmap.height == height);
        assert_true(bitmap_decode(&bitmap, file));
        assert_int_equal(crc32_z(0, *bitmap.texels, 4 * width * height), strtoul(rest, NULL, 10));
        free(bitmap.texels);
        free((void *)file.data);
    }
    fclose(list);
    assert_true(count > 0);
}

/* The largest level comes last in a file, so every cut takes a part of it. */
static void test_a_file_that_is_cut_off_is_called_damaged(void **state)
{
    (void)state;
    static const char *const names[] = {"etc1s-alpha.ktx2", "uastc-zstd.ktx2", "uastc-modes.ktx2"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        struct bytes whole = read_sample(names[i]);
        for (size_t size = 12; size < whole.size; size += 7) {
            struct bytes cut = copy(whole.data, size);
            struct bitmap bitmap;
            assert_false(bitmap_measure(&bitmap, cut) && bitmap_decode(&bitmap, cut));
            assert_non_null(strstr(bitmap_explain(cut), "damaged"));
            free((void *)cut.data);
        }
        free((void *)whole.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_level_equals_the_reference_transcoder),
        cmocka_unit_test(test_a_file_that_is_cut_off_is_called_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
