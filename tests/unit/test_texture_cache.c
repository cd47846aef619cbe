/* An import decodes each of its images once, however they reach it. */
#include "unit.h"

#include "base/parallel.h"
#include "import/texture/texture.h"

enum { IMAGE_COUNT = 250, TGA_HEADER_SIZE = 18 };

/* The cache grows several times, some of them in the middle of a load. */
static void images_beside_a_queued_one_are_decoded_once(void **state)
{
    (void)state;
    static uint8_t files[IMAGE_COUNT][TGA_HEADER_SIZE + 1];
    for (size_t i = 0; i < IMAGE_COUNT; i++) {
        const uint8_t one_grey_pixel[] = {[2] = 3, [12] = 1, [14] = 1, [16] = 8, [18] = (uint8_t)i};
        memcpy(files[i], one_grey_pixel, sizeof one_grey_pixel);
    }
    struct import_limits limits = {.max_unpacked_mb = 1, .max_texture_side = 1};
    struct texture_cache cache = {0};
    struct source source = {
        .limits = &limits, .textures = &cache, .threads = thread_pool_create(2)};
    struct builder *builder = builder_create(1);
    texture_queue(&source, (struct bytes){files[0], sizeof *files});
    for (size_t i = 0; i < 2 * IMAGE_COUNT; i++) {
        uint32_t texture;
        struct bytes file = {files[i % IMAGE_COUNT], sizeof *files};
        assert_true(texture_load(&source, builder, "", file, &texture, &(struct error){0}));
        assert_int_equal(texture, i % IMAGE_COUNT + 1);
        assert_int_equal(*builder_texels(builder, texture, &(struct mesh_texture){0}),
                         i % IMAGE_COUNT);
    }
    builder_destroy(builder);
    texture_cache_finish(&cache);
    thread_pool_destroy(source.threads);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(images_beside_a_queued_one_are_decoded_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
