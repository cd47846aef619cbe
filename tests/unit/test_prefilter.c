#include "unit.h"

#include <stdlib.h>

#include "base/macros.h"
#include "base/vec.h"
#include "image/prefilter.h"

struct sun {
    int x, y;
};

/* Prefilters a picture of one RGBE value, with a pixel of 2 ^ 15 if there is a sun. */
static struct prefiltered_map *prefilter(int width, int height, const uint8_t sky[4],
                                         const struct sun *sun)
{
    struct buffer bytes = {0}, map = {0};
    buffer_printf(&bytes, "#?RADIANCE\n\n-Y %d +X %d\n", height, width);
    for (int i = 0; i < width * height; i++) {
        bool is_sun = sun && i == sun->y * width + sun->x;
        buffer_append(&bytes, is_sun ? (const uint8_t[]){128, 128, 128, 144} : sky, 4);
    }
    struct radiance_reader reader;
    struct error err = {0};
    FILE *file = fmemopen(bytes.data, bytes.size, "r");
    assert_true(radiance_init(&reader, file, &err) && prefilter_append(&map, &reader, &err));
    assert_int_equal(prefilter_map_bytes((const void *)map.data), map.size);
    radiance_finish(&reader);
    fclose(file);
    buffer_finish(&bytes);
    return (void *)map.data;
}

static double channel(uint32_t texel, int index)
{
    return ldexp(texel >> 9 * index & 511, (int)(texel >> 27) - 24);
}

static struct vec direction(int x, int y, int height)
{
    double down = (y + 0.5) * M_PI / height, around = (x + 0.5) * M_PI / height;
    return (struct vec){sin(down) * cos(around), cos(down), sin(down) * sin(around)};
}

static double solid_angle(int y, int height)
{
    return M_PI / height * (cos(y * M_PI / height) - cos((y + 1) * M_PI / height));
}

/* GGX for the half vector between the normal and the light, times the light's cosine. */
static double lobe(double alpha, double angle)
{
    double half = angle / 2, root = pow(alpha * cos(half), 2) + pow(sin(half), 2);
    return fmax(cos(angle), 0) / (root * root);
}

static double lobe_integral(double alpha)
{
    enum { STEPS = 20000 };
    double sum = 0;
    for (int i = 0; i < STEPS; i++) {
        double angle = (i + 0.5) * M_PI / 2 / STEPS;
        sum += lobe(alpha, angle) * sin(angle) * M_PI * M_PI / STEPS;
    }
    return sum;
}

static void a_constant_stays_that_constant(void **state)
{
    (void)state;
    static const int sizes[][2] = {{1, 1}, {7, 3}, {2100, 1030}};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        struct prefiltered_map *map =
            prefilter(sizes[i][0], sizes[i][1], (const uint8_t[]){128, 77, 0, 129}, NULL);
        size_t count = (prefilter_map_bytes(map) - sizeof *map) / sizeof *map->texels, wrong = 0;
        for (size_t k = 0; k < count; k++)
            wrong += channel(map->texels[k], 0) != 1 || channel(map->texels[k], 1) != 77 / 128.0 ||
                     channel(map->texels[k], 2) != 0;
        assert_int_equal(wrong, 0);
        free(map);
    }
}

/* Each texel, those of the border too, is compared with the lobe about the sun. */
static void check_sun(struct sun sun)
{
    enum { ROWS = 512 };
    struct prefiltered_map *map = prefilter(2 * ROWS, ROWS, (const uint8_t[4]){0}, &sun);
    struct vec toward = direction(sun.x, sun.y, ROWS);
    double flux = 32768 * solid_angle(sun.y, ROWS);
    const uint32_t *texel = map->texels + (size_t)(2 * ROWS + 2) * (ROWS + 2);
    for (int level = 1; level < PREFILTER_LEVELS; level++) {
        int rows = (int)prefilter_level_size(map, level).height - 2;
        double alpha = pow((level + 2) / 10.0, 4), scale = flux / lobe_integral(alpha);
        double sum = 0, worst = 0, slack = fmax(scale * lobe(alpha, 1.3), 1e-6);
        for (int y = -1; y <= rows; y++) {
            for (int x = -1; x <= 2 * rows; x++) {
                double found = channel(*texel++, 0);
                double cosine = vec_dot(direction(x, y, rows), toward);
                double expected = scale * lobe(alpha, acos(fmax(fmin(cosine, 1), -1)));
                worst = fmax(worst, fabs(found - expected) / (expected + slack));
                if (x >= 0 && x < 2 * rows && y >= 0 && y < rows)
                    sum += found * solid_angle(y, rows);
            }
        }
        assert_true(fabs(sum / flux - 1) < 0.01);
        /* A narrow lobe falls with the fourth power of the angle, so 30% is a shift of 7%. */
        assert_true(worst < (level < 4 ? 0.3 : 0.07));
    }
    free(map);
}

static void a_tiny_sun_becomes_the_lobe_and_keeps_its_energy(void **state)
{
    (void)state;
    check_sun((struct sun){333, 150});
    check_sun((struct sun){0, 256});
    check_sun((struct sun){700, 2});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constant_stays_that_constant),
        cmocka_unit_test(a_tiny_sun_becomes_the_lobe_and_keeps_its_energy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
