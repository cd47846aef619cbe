#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "mesh/sphere_split.h"

/* A tetrahedron whose faces share no vertices, as at seams. */
static const float positions[12][3] = {
    {1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {1, 1, 1},   {-1, 1, -1}, {-1, -1, 1},
    {1, 1, 1}, {-1, -1, 1}, {1, -1, -1}, {1, -1, -1}, {-1, -1, 1}, {-1, 1, -1},
};
static const uint32_t indices[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

static void split(enum mesh_primitive primitive, uint32_t count, struct sphere sphere,
                  struct mesh_side sides[2])
{
    struct mesh mesh = {.vertex_count = 12,
                        .positions = positions,
                        .normals = positions,
                        .index_count = count,
                        .indices = indices,
                        .batch_count = 1,
                        .batches = &(struct mesh_batch){primitive, .index_count = count}};
    sphere_split(&mesh, positions, sphere, &sides[0], &sides[1]);
}

static double area_of(const struct mesh *mesh)
{
    struct surface_sums sums = {0};
    for (size_t i = 0; i < mesh->index_count; i += 3) {
        struct vec corners[3];
        mesh_corners(mesh, mesh->indices + i, corners);
        surface_sums_add(&sums, corners[0], corners[1], corners[2]);
    }
    return sums.area;
}

static struct vec position_at(const struct mesh *mesh, size_t index)
{
    return vec_from_floats(mesh->positions[mesh->indices[index]]);
}

static size_t count_edges(const struct mesh_side sides[2], struct vec from, struct vec to)
{
    size_t count = 0;
    for (const struct mesh_side *side = sides; side < sides + 2; side++)
        for (size_t i = 0; i < side->mesh.index_count; i++)
            count +=
                vec_length(vec_sub(position_at(&side->mesh, i), from)) == 0 &&
                vec_length(vec_sub(position_at(&side->mesh, i - i % 3 + (i + 1) % 3), to)) == 0;
    return count;
}

static void a_sphere_within_a_face_cuts_out_a_disc(void **state)
{
    (void)state;
    struct mesh_side sides[2];
    double height = 0.1 * sqrt(3), third = 1.0 / 3 + 0.1;
    split(MESH_TRIANGLES, 12, (struct sphere){{third, third, -third}, 0.4}, sides);
    assert_float_equal(area_of(&sides[0].mesh), M_PI * (0.4 * 0.4 - height * height), 1e-3);
    mesh_side_finish(&sides[0]);
    mesh_side_finish(&sides[1]);
}

static void the_sides_are_apart_and_together_are_the_closed_whole(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int round = 0; round < 60; round++) {
        struct sphere sphere = {
            {2 * erand48(seed) - 1, 2 * erand48(seed) - 1, 2 * erand48(seed) - 1},
            2 * erand48(seed)};
        struct mesh_side sides[2];
        split(MESH_TRIANGLES, 12, sphere, sides);
        assert_float_equal(area_of(&sides[0].mesh) + area_of(&sides[1].mesh), 8 * sqrt(3), 1e-4);
        for (size_t side = 0; side < 2; side++) {
            const struct mesh *mesh = &sides[side].mesh;
            for (size_t i = 0; i < mesh->index_count; i++) {
                struct vec a = position_at(mesh, i), b = position_at(mesh, i - i % 3 + (i + 1) % 3);
                double depth =
                    sphere.radius - vec_length(vec_sub(vec_mix(a, b, 0.5), sphere.centre));
                assert_true(side == 0 ? depth > -1e-6 : depth < 1e-3);
                assert_int_equal(count_edges(sides, a, b), count_edges(sides, b, a));
            }
        }
        mesh_side_finish(&sides[0]);
        mesh_side_finish(&sides[1]);
    }
}

static void a_line_through_the_sphere_loses_its_middle(void **state)
{
    (void)state;
    struct mesh_side sides[2];
    split(MESH_LINES, 2, (struct sphere){{1.3, 0, 0}, 0.5}, sides);
    const struct mesh *outside = &sides[1].mesh;
    assert_int_equal(outside->index_count, 4);
    assert_float_equal(vec_length(vec_sub(position_at(outside, 1), position_at(outside, 2))), 0.8,
                       1e-6);
    mesh_side_finish(&sides[0]);
    mesh_side_finish(&sides[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sphere_within_a_face_cuts_out_a_disc),
        cmocka_unit_test(the_sides_are_apart_and_together_are_the_closed_whole),
        cmocka_unit_test(a_line_through_the_sphere_loses_its_middle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
