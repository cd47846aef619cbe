#include "unit.h"

#include <string.h>

#include "asset/builder.h"
#include "asset/check.h"
#include "asset/demo.h"
#include "base/macros.h"
#include "base/memory.h"
#include "mesh/polygon.h"

struct fixture {
    struct builder *builder;
    struct face_style style;
    struct blob blob;
    struct asset asset;
    struct error err;
};

static int set_up(void **state)
{
    struct fixture *f = *state = NEW(struct fixture);
    f->builder = builder_create(100000);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *f = *state;
    builder_destroy(f->builder);
    asset_finish(&f->asset);
    blob_finish(&f->blob);
    free(f);
    return 0;
}

static const struct mesh *build(struct fixture *f)
{
    assert_true(blob_begin(&f->blob, BLOB_IN_MEMORY, &f->err));
    assert_true(builder_write(f->builder, &f->blob, &f->err));
    assert_true(asset_open(&f->asset, &f->blob, &f->err));
    return f->asset.meshes;
}

static const struct asset *asset_of(void **state)
{
    return &((struct fixture *)*state)->asset;
}

static void add_face(struct fixture *f, const struct vec *points, size_t count, bool reversed)
{
    struct corner corners[64] = {0};
    for (size_t i = 0; i < count; i++)
        corners[reversed ? count - 1 - i : i].position = builder_position(f->builder, points[i]);
    assert_true(builder_face(f->builder, corners, count, f->style, &f->err));
}

/* Extrudes an anticlockwise outline both ways along z. Bit i of `reversed` turns face i over. */
static void add_prism(struct fixture *f, const struct vec *outline, size_t count, double depth,
                      uint64_t reversed)
{
    struct vec low[64] = {0}, high[64] = {0};
    for (size_t i = 0; i < count; i++) {
        low[i] = vec_add(outline[i], (struct vec){0, 0, -depth});
        high[i] = vec_add(outline[i], (struct vec){0, 0, depth});
    }
    add_face(f, low, count, !(reversed & 1));
    add_face(f, high, count, reversed & 2);
    for (size_t i = 0, j = 1; i < count; i++, j = (i + 1) % count)
        add_face(f, (struct vec[]){low[i], low[j], high[j], high[i]}, 4, reversed >> (i + 2) & 1);
}

#define INSIDE_OUT UINT64_MAX

static void add_cube(struct fixture *f, double x, double y, double half, uint64_t reversed)
{
    struct vec square[] = {{x - half, y - half, 0},
                           {x + half, y - half, 0},
                           {x + half, y + half, 0},
                           {x - half, y + half, 0}};
    add_prism(f, square, 4, half, reversed);
}

static void add_round_prism(struct fixture *f, size_t sides)
{
    struct vec outline[64];
    for (size_t i = 0; i < sides; i++)
        outline[i] = (struct vec){cos(2 * M_PI * i / sides), sin(2 * M_PI * i / sides), 0};
    add_prism(f, outline, sides, 1, 0);
}

static struct vec position_of(const struct mesh *mesh, size_t corner)
{
    return vec_scale(vec_from_floats(mesh->positions[mesh->indices[corner]]), mesh->info.radius);
}

static struct vec normal_of(const struct mesh *mesh, size_t corner)
{
    return vec_from_floats(mesh->normals[mesh->indices[corner]]);
}

static struct vec cross_of(const struct mesh *mesh, size_t corner)
{
    size_t first = corner / 3 * 3;
    struct vec a = position_of(mesh, first);
    return vec_cross(vec_sub(position_of(mesh, first + 1), a),
                     vec_sub(position_of(mesh, first + 2), a));
}

static double volume_of(const struct mesh *mesh)
{
    double volume = 0;
    for (size_t i = 0; i < 3 * mesh->info.triangles; i += 3)
        volume += vec_dot(position_of(mesh, i), cross_of(mesh, i)) / 6;
    return volume;
}

static size_t closed_triangles(const struct mesh *mesh)
{
    size_t count = 0;
    for (size_t i = 0; i < mesh->batch_count; i++)
        count += mesh->batches[i].closed * mesh->batches[i].index_count / 3;
    return count;
}

static void assert_same(struct vec a, struct vec b)
{
    assert_float_equal(vec_length(vec_sub(a, b)), 0, 1e-3);
}

static void assert_faceted(const struct mesh *mesh)
{
    for (size_t i = 0; i < mesh->index_count; i++)
        assert_same(normal_of(mesh, i), vec_unit(cross_of(mesh, i)));
}

static void a_far_cube_keeps_its_shape(void **state)
{
    struct fixture *f = *state;
    builder_position(f->builder, (struct vec){0, 0, 99});
    add_cube(f, 4e9, -4e9, 1, 0);
    const struct mesh *mesh = build(f);
    assert_same(mesh->info.centre, (struct vec){4e9, -4e9, 0});
    assert_float_equal(mesh->info.radius, sqrt(3), 1e-6);
    assert_float_equal(mesh->info.piece_radius, sqrt(20) / 3 / sqrt(3), 1e-6);
    assert_float_equal(volume_of(mesh), 8, 1e-4);
    assert_int_equal(mesh->vertex_count, 24);
    assert_int_equal(asset_of(state)->hull_count, 8);
    assert_true(!mesh->ranks && !mesh->colors && !mesh->uvs);
    assert_memory_equal(&asset_of(state)->materials[mesh->batches->material],
                        &mesh_default_material, sizeof mesh_default_material);
    assert_faceted(mesh);
}

static void minus_zero_welds(void **state)
{
    struct fixture *f = *state;
    uint32_t id;
    builder_positions(f->builder, &(struct vec){-0.0, 1, 0}, 1, &id);
    assert_int_equal(builder_position(f->builder, (struct vec){0, 1, -0.0}), id);
}

static void a_rounding_crack_is_closed(void **state)
{
    struct fixture *f = *state;
    struct vec o = {0}, x = {1, 0, 0}, y = {0, 1, 0}, z = {0, 0, 1};
    add_face(f, (struct vec[]){o, y, x}, 3, false);
    add_face(f, (struct vec[]){o, x, z}, 3, false);
    add_face(f, (struct vec[]){o, z, y}, 3, false);
    add_face(f, (struct vec[]){{1, sin(2 * M_PI), 0}, y, z}, 3, false);
    assert_int_equal(closed_triangles(build(f)), 4);
}

static void any_winding_of_a_cube_ends_outward(void **state)
{
    for (uint64_t reversed = 0; reversed < 64; reversed++)
        add_cube(*state, 3.0 * reversed, 0, 1, reversed);
    const struct mesh *mesh = build(*state);
    assert_float_equal(volume_of(mesh), 64 * 8, 0.01);
    assert_int_equal(closed_triangles(mesh), 64 * 12);
    assert_faceted(mesh);
}

static void a_cavity_stays_a_cavity(void **state)
{
    add_cube(*state, 0, 0, 1, INSIDE_OUT);
    add_cube(*state, 0, 0, 2, 0);
    add_cube(*state, 9, 0, 1, 0);
    add_cube(*state, 9, 0, 2, INSIDE_OUT);
    const struct mesh *mesh = build(*state);
    assert_float_equal(volume_of(mesh), 2 * (64 - 8), 1e-3);
    assert_int_equal(closed_triangles(mesh), 24);
}

static void a_shell_in_a_notch_is_no_cavity(void **state)
{
    struct vec corner[] = {{0, 0, 0}, {6, 0, 0}, {6, 1, 0}, {1, 1, 0}, {1, 6, 0}, {0, 6, 0}};
    add_prism(*state, corner, LENGTH(corner), 2, 0);
    add_cube(*state, 3, 3, 1, INSIDE_OUT);
    assert_float_equal(volume_of(build(*state)), 11 * 4 + 8, 1e-3);
}

static void solids_that_share_an_edge_are_closed(void **state)
{
    add_cube(*state, 0, 0, 1, 0);
    add_cube(*state, 2, 2, 1, 0);
    assert_int_equal(closed_triangles(build(*state)), 24);
}

static void an_open_sheet_follows_its_majority(void **state)
{
    for (int x = 0; x < 3; x++)
        add_face(*state, (struct vec[]){{x, 0, 0}, {x + 1, 0, 0}, {x + 1, 1, 0}, {x, 1, 0}}, 4,
                 x > 0);
    const struct mesh *mesh = build(*state);
    assert_int_equal(closed_triangles(mesh), 0);
    for (size_t i = 0; i < mesh->index_count; i++)
        assert_same(normal_of(mesh, i), (struct vec){0, 0, -1});
}

static void materials_can_forbid_turning_and_culling(void **state)
{
    struct fixture *f = *state;
    f->style.material =
        builder_material(f->builder, &(struct mesh_material){.flags = MATERIAL_ONE_SIDED});
    add_cube(f, 0, 0, 2, INSIDE_OUT);
    f->style.material = builder_material(f->builder, &(struct mesh_material){.alpha = ALPHA_MASK});
    add_cube(f, 9, 0, 1, 0);
    assert_float_equal(volume_of(build(f)), 8 - 64, 1e-3);
    assert_int_equal(closed_triangles(f->asset.meshes), 0);
}

static void hexagons_and_chamfers_are_crisp(void **state)
{
    add_round_prism(*state, 6);
    add_prism(*state, (struct vec[]){{3, 0, 0}, {6, 0, 0}, {6, 2, 0}, {5, 3, 0}, {3, 3, 0}}, 5, 1,
              0);
    assert_faceted(build(*state));
}

static void a_cylinder_is_round_with_flat_ends(void **state)
{
    add_round_prism(*state, 12);
    const struct mesh *mesh = build(*state);
    for (size_t i = 0; i < mesh->index_count; i++) {
        struct vec face = vec_unit(cross_of(mesh, i)), p = position_of(mesh, i);
        assert_same(normal_of(mesh, i), fabs(face.z) > 0.5 ? face : (struct vec){p.x, p.y, 0});
    }
}

static void a_fillet_leaves_its_neighbours_flat(void **state)
{
    struct vec outline[8] = {{0, 0, 0}, {10, 0, 0}, [7] = {0, 10, 0}};
    for (int i = 0; i <= 4; i++)
        outline[2 + i] = (struct vec){9 + cos(i * M_PI / 8), 9 + sin(i * M_PI / 8), 0};
    add_prism(*state, outline, LENGTH(outline), 5, 0);
    const struct mesh *mesh = build(*state);
    for (size_t i = 0; i < mesh->index_count; i++) {
        struct vec face = vec_unit(cross_of(mesh, i)), p = position_of(mesh, i);
        bool flat = fmax(fabs(face.x), fmax(fabs(face.y), fabs(face.z))) > 0.999;
        assert_same(normal_of(mesh, i), flat ? face : (struct vec){p.x - 4, p.y - 4, 0});
    }
}

static void a_bent_quad_has_no_crease(void **state)
{
    add_face(*state, (struct vec[]){{0, 0, 0}, {1, 0, 0.5}, {1, 1, 0}, {0, 1, 0.5}}, 4, false);
    assert_int_equal(build(*state)->vertex_count, 4);
}

static void ranks_count_dropped_and_moved_triangles(void **state)
{
    struct fixture *f = *state;
    uint32_t material = builder_material(f->builder, &mesh_default_material);
    const double heights[] = {1, 0, 1, NAN, 1, 1};
    for (int i = 0; i < 6; i++) {
        f->style.material = i % 4 ? 0 : material;
        add_face(f, (struct vec[]){{0, 0, i}, {1, 0, i}, {0, heights[i], i}}, 3, false);
    }
    const struct mesh *mesh = build(f);
    assert_int_equal(mesh->info.triangles, 4);
    assert_int_equal(f->asset.info->warning_count, 1);
    assert_int_equal(mesh->batch_count, 2);
    assert_memory_equal(mesh->ranks, ((uint32_t[]){2, 5, 0, 4}), 4 * sizeof(uint32_t));
    for (size_t i = 0; i < 4; i++)
        assert_float_equal(position_of(mesh, 3 * i).z + 2.5, mesh->ranks[i], 1e-5);
}

static void the_limit_names_its_setting(void **state)
{
    struct fixture *f = *state;
    add_cube(f, 0, 0, 1, 0);
    assert_true(builder_expect(f->builder, 100000 - 12, &f->err));
    assert_false(builder_expect(f->builder, 100000 - 11, &f->err));
    assert_int_equal(f->err.code, ERR_LIMIT);
    assert_non_null(strstr(f->err.detail, "--max-triangles"));
}

static void warnings_are_distinct_printable_and_few(void **state)
{
    struct fixture *f = *state;
    add_cube(f, 0, 0, 1, 0);
    for (int i = 0; i < 40; i++)
        builder_warn(f->builder, "a\n%d", i / 2);
    build(f);
    assert_int_equal(f->asset.info->warning_count, ASSET_MAX_WARNINGS);
    assert_string_equal(f->asset.info->warnings[1], "a?1");
}

/* Triangles that overlapped or left the polygon would not add up to its area. */
static void assert_filled(const struct vec *points, size_t count)
{
    uint32_t(*triangles)[3] = memory_alloc(count, sizeof *triangles);
    assert_true(polygon_triangulate(points, count, triangles));
    double shoelace = 0, covered = 0;
    for (size_t i = 0; i < count; i++)
        shoelace += vec_cross(points[i], points[(i + 1) % count]).z;
    for (size_t i = 0; i < count - 2; i++) {
        struct vec a = points[triangles[i][0]];
        covered += vec_length(
            vec_cross(vec_sub(points[triangles[i][1]], a), vec_sub(points[triangles[i][2]], a)));
    }
    assert_float_equal(covered / fabs(shoelace), 1, 1e-6);
    free(triangles);
}

static void concave_polygons_are_filled_exactly(void **state)
{
    (void)state;
    assert_filled((struct vec[]){{0, 0, 0},
                                 {3, 0, 0},
                                 {3, 3, 0},
                                 {0, 3, 0},
                                 {0, 0, 0},
                                 {1, 1, 0},
                                 {1, 2, 0},
                                 {2, 2, 0},
                                 {2, 1, 0},
                                 {1, 1, 0}},
                  10);
    static struct vec star[20000];
    unsigned short seed[3] = {1};
    for (size_t count = 4; count < LENGTH(star); count += 1 + count / 5) {
        for (size_t i = 0; i < count; i++) {
            double angle = (count % 2 ? 2 : -2) * M_PI * i / count, r = 1 + 3 * erand48(seed);
            star[i] = (struct vec){r * cos(angle), r * sin(angle), 0};
        }
        assert_filled(star, count);
    }
}

static void demos_are_closed_and_their_hulls_fit(void **state)
{
    struct fixture *f = *state;
    for (size_t demo = 0; demo < DEMO_COUNT; demo++) {
        assert_true(demo_build(demo, &f->blob, &f->err) &&
                    asset_open(&f->asset, &f->blob, &f->err));
        const struct mesh *mesh = f->asset.meshes;
        assert_int_equal(closed_triangles(mesh), mesh->info.triangles);
        for (size_t i = 0; i < mesh->index_count; i++)
            assert_true(vec_dot(normal_of(mesh, i), vec_unit(cross_of(mesh, i))) > 0.98);
        for (int k = 0; k < 20; k++) {
            struct vec way = vec_unit((struct vec){sin(k), cos(2.0 * k), sin(3.0 * k)});
            double whole = 0, of_hull = 0;
            for (size_t i = 0; i < mesh->vertex_count; i++)
                whole = fmax(whole, vec_dot(way, vec_from_floats(mesh->positions[i])));
            for (size_t i = 0; i < f->asset.hull_count; i++)
                of_hull = fmax(of_hull, vec_dot(way, vec_from_floats(f->asset.hull[i])));
            assert_float_equal(of_hull, whole, 0.005);
        }
        asset_finish(&f->asset);
        blob_finish(&f->blob);
    }
}

static const struct mesh *build_with_every_section(struct fixture *f)
{
    struct mesh_material material = mesh_default_material;
    material.maps[MAP_BASE_COLOR].texture =
        builder_texture(f->builder, 1, 2, (uint8_t[8]){1, 2, 3, 4, 5});
    f->style.material = builder_material(f->builder, &material);
    add_cube(f, 0, 0, 1, 0);
    struct corner ends[2] = {
        {.position = 0, .color = builder_color(f->builder, (float[]){1, 0, 0, 1})},
        {.position = 1, .uv = builder_uv(f->builder, (float[]){1, 2, 3, 4})}};
    assert_true(builder_point(f->builder, ends, 0, &f->err));
    assert_true(builder_line(f->builder, ends, 0, &f->err));
    return build(f);
}

static void colors_and_textures_arrive(void **state)
{
    const struct mesh *mesh = build_with_every_section(*state);
    assert_int_equal(mesh->batch_count, 3);
    assert_int_equal(mesh->batches[1].primitive, MESH_LINES);
    assert_float_equal(asset_of(state)->materials[mesh->batches[1].material].base_color[2], 1, 0);
    assert_int_equal(mesh->colors[mesh->indices[36]][1], 0);
    assert_int_equal(mesh->colors[mesh->indices[37]][1], 65535);
    assert_float_equal(mesh->uvs[mesh->indices[37]][3], 4, 0);
    assert_int_equal(asset_of(state)->texels[1][0], 5);
}

/* Far more values lie between two equal ones than a pool remembers. Half of the points are at
 * positions that have two each, and the others crowd one position. */
static void equal_corners_merge_however_far_apart_they_come(void **state)
{
    enum { COUNT = 20000 };
    struct fixture *f = *state;
    for (int i = 0; i < 2 * COUNT; i++) {
        int number = i % COUNT, x = number < COUNT / 2 ? number / 2 : -1;
        struct corner point = {
            .position = builder_position(f->builder, (struct vec){x, 0, 0}),
            .normal = builder_normal(f->builder, (struct vec){number, COUNT, 0}),
            .color = builder_color(f->builder, (float[]){(float)number / COUNT, 0, 0, 1}),
            .uv = builder_uv(f->builder, (float[]){(float)number, 0, 0, 0}),
            .tangent = builder_tangent(f->builder, (struct vec){COUNT, 0, number}, false),
        };
        assert_true(builder_point(f->builder, &point, 0, &f->err));
    }
    const struct mesh *mesh = build(f);
    assert_int_equal(mesh->vertex_count, COUNT);
    assert_memory_equal(mesh->indices, mesh->indices + COUNT, COUNT * sizeof *mesh->indices);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_far_cube_keeps_its_shape),
        TEST(minus_zero_welds),
        TEST(a_rounding_crack_is_closed),
        TEST(any_winding_of_a_cube_ends_outward),
        TEST(a_cavity_stays_a_cavity),
        TEST(a_shell_in_a_notch_is_no_cavity),
        TEST(solids_that_share_an_edge_are_closed),
        TEST(an_open_sheet_follows_its_majority),
        TEST(materials_can_forbid_turning_and_culling),
        TEST(hexagons_and_chamfers_are_crisp),
        TEST(a_cylinder_is_round_with_flat_ends),
        TEST(a_fillet_leaves_its_neighbours_flat),
        TEST(a_bent_quad_has_no_crease),
        TEST(ranks_count_dropped_and_moved_triangles),
        TEST(the_limit_names_its_setting),
        TEST(warnings_are_distinct_printable_and_few),
        TEST(concave_polygons_are_filled_exactly),
        TEST(demos_are_closed_and_their_hulls_fit),
        TEST(colors_and_textures_arrive),
        TEST(equal_corners_merge_however_far_apart_they_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
