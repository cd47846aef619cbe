#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "asset/check.h"
#include "base/macros.h"
#include "base/memory.h"
#include "import/import.h"
#include "import/scanner.h"

#define FACET                                                                   \
    "facet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 1.5 " \
    "0\nendloop\nendfacet\n"
#define CORNERS "v 0 0 0\nv 2 0 0\nv 0 1.5 0\n"

static struct blob blob;
static struct asset asset;
static struct error err;

/* Reads an exact copy, so that a sanitizer sees any step past the end. */
static bool load(const void *data, size_t size)
{
    uint8_t *copy = memcpy(memory_alloc(size, 1), data, size);
    struct source_file side = {"Here.mtl", {copy, 0}};
    struct source source = {
        {"", {copy, size}}, &side, 1, .limits = &(struct import_limits){.max_triangles = 50}};
    err = (struct error){0};
    asset_finish(&asset);
    blob_finish(&blob);
    bool ok = blob_begin(&blob, BLOB_IN_MEMORY, &err) && import_asset(&source, &blob, &err);
    free(copy);
    assert_true(ok ? asset_open(&asset, &blob, &err) : error_status(err.code) == 422);
    return ok;
}

static bool load_text(const char *text)
{
    return load(text, strlen(text));
}

static void assert_the_triangle(size_t copies)
{
    assert_string_equal(err.detail, "");
    assert_int_equal(asset.info->whole.triangles, copies);
    assert_int_equal(asset.info->warning_count, 0);
    assert_memory_equal(&asset.info->whole.max, (&(struct vec){2, 1.5, 0}), sizeof(struct vec));
    assert_float_equal(asset.meshes->normals[asset.meshes->indices[0]][2], 1, 0);
}

static void assert_says(const char *text, const char *part)
{
    assert_string_equal(strstr(text, part) ? part : text, part);
}

static void every_spelling_gives_the_same_triangle(void **state)
{
    (void)state;
    static const char *const files[] = {
        "solid\n" FACET "endsolid",
        "\n solid a\nendsolid a\nsolid vertex facet\n" FACET "endsolid vertex facet\n\x1a",
        "\xef\xbb\xbfSOLID\r\nFACET NORMAL nan nan nan\r\nOUTER LOOP\r\nVERTEX -0 0 0\r\nVERTEX "
        "+2.0E+000 0 0\r\nVERTEX 0 15E-1 0\r\nEND LOOP\r\nEND FACET\r\nEND SOLID\r\n",
        "solid a facet normal 0 0 1 outer loop vertex 0 0 0 vertex 2 0 0 vertex 0 1,5 0 endloop "
        "endfacet endsolid a",
        "# a note\nsolid\n" FACET "endsolid\n",
        CORNERS "f 1 2 3",
        CORNERS "v 9 9 9\nf -4 -3 -2 # a note\n",
        "\xef\xbb\xbfv\t0 0 0 1\rv 2. 0 0\r  v 0 .15e1 0\rf\t1 2 3\r",
        CORNERS "f 1 \\\r\n2\\\n 3\n",
        "# C:\\models\\\n" CORNERS "vt 0 0\nvn 0 0 5\nf 1/1/1 2//1 3/-1/-1\n",
        CORNERS "vn 0 0 0\nf 1//1 2//1 3//1\n",
        CORNERS "vn 1 0 0\nf 1//1 2//1 3//1\n",
        CORNERS "vn 0 0 -1\nf 1//1 2//1 3//1\n",
        CORNERS "f 1/7/7 2/0/ 3/\n",
        "mtllib ..\\maps\\here.MTL\nusemtl (null)\n" CORNERS "f 1 2 3\n",
    };
    for (size_t i = 0; i < LENGTH(files); i++) {
        load_text(files[i]);
        assert_the_triangle(1);
        assert_int_equal(asset.info->whole.up, i < 5 ? AXIS_Z : AXIS_Y);
        for (size_t size = 0; size < strlen(files[i]); size++)
            load(files[i], size);
    }
    static const uint_least16_t wide[] = u"\ufeff" CORNERS "f 1 2 3\n";
    load(wide, sizeof wide);
    assert_the_triangle(1);
    static const char padded[] = CORNERS "f 1 2 3\n\0\n";
    load(padded, sizeof padded);
    assert_the_triangle(1);
}

static bool load_binary(const char *header, uint32_t declared, size_t facets, int extra_bytes)
{
    static const float corners[9] = {0, 0, 0, 2, 0, 0, 0, 1.5f, 0};
    uint8_t file[4096] = {0};
    memcpy(file, header, strlen(header) + 1);
    memcpy(file + 80, &declared, sizeof declared);
    for (size_t i = 0; i < facets; i++)
        memcpy(file + 84 + 50 * i + 12, corners, sizeof corners);
    return load(file, 84 + 50 * facets + extra_bytes);
}

static void binary_stl_survives_its_header(void **state)
{
    (void)state;
    static const char *const headers[] = {"", "solid part\n", "v 1 2 3\n"};
    static const int counts_and_padding[][2] = {{3, 0}, {0, 0}, {1, 0}, {3, 2}, {3, 100}};
    for (size_t i = 0; i < LENGTH(headers); i++)
        for (size_t k = 0; k < LENGTH(counts_and_padding); k++) {
            load_binary(headers[i], counts_and_padding[k][0], 3, counts_and_padding[k][1]);
            assert_the_triangle(3);
        }
    assert_false(load_binary("solid", 3, 3, -20));
    assert_says(err.detail, "cut short");
    assert_false(load_binary("", UINT32_MAX, 3, 0));
    assert_says(err.detail, "declares 4294967295 facets");
    assert_false(load_binary("solid", 0, 0, 0));
    assert_says(err.detail, "no facets");
    assert_false(load_binary("", 51, 51, 0));
    assert_says(err.detail, "--max-triangles");
}

static void refusals_name_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "is empty"},
        {"\n<!DOCTYPE html>\n" FACET, "web page"},
        {"version https://git-lfs.example/spec/v1\n", "Git LFS"},
        {"Not Found", "STL, OBJ"},
        {"solid a\nendsolid a\n", "no facets"},
        {"solid\n" FACET "facet normal 0 0", "cut short inside facet 2"},
        {"solid\nfacet\nouter loop\nvertex 0 0 1e", "cut short inside facet 1"},
        {"solid\nfacet\nouter loop\nvertex 0 x 0\n", "line 4 of the STL file has \"x\""},
        {CORNERS "f 1 2", "cut short in line 4"},
        {CORNERS "f 1 2 4\n", "uses vertex 4"},
        {CORNERS "f 0 1 2\n", "uses vertex 0"},
        {CORNERS "f 1 2 -4\n", "uses vertex -4"},
        {CORNERS "f 1 2 2\n", "zero area"},
        {CORNERS "surf 0 1 0 1 1 2 3\n", "free-form"},
        {"v 1,2,3\n", "line 1"},
        {"v nan 0 0\n", "not finite"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_false(load_text(cases[i][0]));
        assert_says(err.detail, cases[i][1]);
    }
}

static void warnings_name_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"mtllib my part.mtl \r\n" CORNERS "f 1 2 3\n", "\"my part.mtl\""},
        {"mtllib there.mtl\n" CORNERS "f 1 2 3\n", "\"there.mtl\""},
        {CORNERS "v -1.#IND 0 0\nf 1 2 3\nf 1 2 4\n", "not finite"},
        {"solid\n" FACET, "cut short"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_true(load_text(cases[i][0]));
        assert_int_equal(asset.info->whole.triangles, 1);
        assert_says(asset.info->warnings[0], cases[i][1]);
    }
}

static void obj_has_points_lines_and_colors(void **state)
{
    (void)state;
    assert_true(load_text(CORNERS "l 1 2 3\np 1\n"));
    assert_true(asset.info->whole.lines == 2 && asset.info->whole.points == 1);
    static const char *const clouds[] = {"v 0 0 0\nv 1 0 0 1 0.2 0\n",
                                         "v 0 0 0\nv 1 0 0 255 51 0\n"};
    for (size_t i = 0; i < LENGTH(clouds); i++) {
        assert_true(load_text(clouds[i]));
        assert_int_equal(asset.info->whole.points, 2);
        assert_int_equal(asset.meshes->colors[asset.meshes->indices[0]][2], 65535);
        assert_float_equal(asset.meshes->colors[asset.meshes->indices[1]][1] / 65535.0, 0.0331,
                           1e-4);
    }
}

static void obj_smoothing_groups_override_the_angle(void **state)
{
    (void)state;
    assert_true(load_text(CORNERS "v 0 0 1\ns 1\nf 1 2 3\nf 2 1 4\n"));
    assert_int_equal(asset.meshes->vertex_count, 4);
    assert_true(load_text(CORNERS "v 0 -9 1\ns 1\nf 1 2 3\ns 2\nf 2 1 4\n"));
    assert_int_equal(asset.meshes->vertex_count, 6);
    assert_true(load_text(CORNERS "vn 0 3 4\nf 1//1 2//1 3//1\n"));
    assert_float_equal(asset.meshes->normals[0][1], 0.6, 1e-6);
}

/* A fan of 40 triangles, whose shared corner takes each of 20 normals twice. */
static void equal_corners_are_one_vertex_however_many_share_a_position(void **state)
{
    (void)state;
    struct buffer text = {0};
    buffer_printf(&text, "v 0 0 0\nv 0 -1 0\n");
    for (int i = 0; i < 40; i++)
        buffer_printf(&text, "v %d -1 0\nvn %g 0 1\nf 1//%d -2//1 -1//1\n", i + 1, i / 100.0,
                      i % 20 + 1);
    assert_true(load(text.data, text.size));
    assert_int_equal(asset.meshes->vertex_count, 20 + 41);
    for (size_t i = 0; i < 20; i++)
        assert_int_equal(asset.meshes->indices[3 * i], asset.meshes->indices[3 * (i + 20)]);
    buffer_finish(&text);
}

static void numbers_agree_with_strtod(void **state)
{
    (void)state;
    unsigned short seed[3] = {7};
    for (int i = 0; i < 20000; i++) {
        char text[128];
        double value = (erand48(seed) - 0.5) * pow(10, 60 * erand48(seed) - 30);
        size_t size = (size_t)snprintf(text, sizeof text, i % 2 ? "%.*e" : "%.*f", i % 25, value);
        struct scanner scanner = scanner_start((struct bytes){(uint8_t *)text, size});
        assert_true(scanner_number(&scanner, &value));
        assert_true(fabs(value - strtod(text, NULL)) <= 1e-15 * fabs(value));
    }
}

static void damaged_files_give_a_mesh_or_a_refusal(void **state)
{
    (void)state;
    static const char *const files[] = {
        "solid\n" FACET FACET "endsolid\n",
        CORNERS
        "v 1 1 1 1 0 0\nv 1e9 3 0\nvn 0 1 1\ns 1\nf 1 2 3 4 5\nf 2//1 1//1 4//1\nf 1 3 4\nl 1 5\n",
    };
    static const char letters[] = "0123456789 -e./\n\\fv";
    unsigned short seed[3] = {3};
    for (int i = 0; i < 3000; i++) {
        char *text = memory_strdup(files[i % 2]);
        for (int k = 0; k < 3; k++)
            text[nrand48(seed) % strlen(text)] = letters[nrand48(seed) % strlen(letters)];
        load_text(text);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_same_triangle),
        cmocka_unit_test(binary_stl_survives_its_header),
        cmocka_unit_test(refusals_name_the_cause),
        cmocka_unit_test(warnings_name_the_cause),
        cmocka_unit_test(obj_has_points_lines_and_colors),
        cmocka_unit_test(obj_smoothing_groups_override_the_angle),
        cmocka_unit_test(equal_corners_are_one_vertex_however_many_share_a_position),
        cmocka_unit_test(numbers_agree_with_strtod),
        cmocka_unit_test(damaged_files_give_a_mesh_or_a_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
