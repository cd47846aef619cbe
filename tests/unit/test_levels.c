#include "unit.h"

#include "base/memory.h"
#include "mesh/clustering.h"
#include "mesh/deviation.h"
#include "mesh/set.h"

enum { AROUND = 300, ACROSS = 120, VERTICES = AROUND * ACROSS };

static float positions[VERTICES][3], normals[VERTICES][3];
static uint32_t indices[6 * VERTICES];

/* The first `rings` of a torus's AROUND. Returns the number of indices. */
static size_t make_torus(uint32_t rings)
{
    size_t count = 0;
    for (uint32_t i = 0; i < VERTICES; i++) {
        uint32_t ring = i / ACROSS, step = i % ACROSS;
        double u = 2 * M_PI * ring / AROUND, v = 2 * M_PI * step / ACROSS;
        struct vec out = {cos(u), sin(u), 0}, normal = {cos(u) * cos(v), sin(u) * cos(v), sin(v)};
        vec_to_floats(normal, normals[i]);
        vec_to_floats(vec_add(vec_scale(out, 0.6), vec_scale(normal, 0.25)), positions[i]);
        uint32_t next = (ring + 1) % AROUND * ACROSS, up = (step + 1) % ACROSS;
        uint32_t corners[6] = {i, next + step, next + up, i, next + up, i - step + up};
        for (size_t k = 0; ring < rings && k < 6; k++)
            indices[count++] = corners[k];
    }
    return count;
}

static size_t cluster(size_t count, size_t vertex_count)
{
    struct clustering_desc desc = {vertex_count, (const void *)positions, (const void *)normals,
                                   0.06f};
    return clustering_simplify(&desc, indices, count);
}

/* Counts the edges that no triangle has the other way round. */
static size_t count_border_edges(size_t count)
{
    struct set edges = {0};
    size_t borders = 0;
    for (size_t i = 0; i < count; i++)
        set_add(&edges, (uint32_t[]){indices[i], indices[i - i % 3 + (i + 1) % 3]}, 8);
    for (size_t i = 0; i < count; i++)
        borders += set_find(&edges, (uint32_t[]){indices[i - i % 3 + (i + 1) % 3], indices[i]},
                            8) == UINT32_MAX;
    set_finish(&edges);
    return borders;
}

static void a_clustered_solid_stays_closed_and_keeps_its_volume(void **state)
{
    (void)state;
    size_t before = make_torus(AROUND), count = cluster(before, VERTICES);
    assert_in_range(count, before / 30, before / 5);
    assert_int_equal(count_border_edges(count), 0);
    double volume = 0;
    for (const uint32_t *t = indices; t < indices + count; t += 3)
        volume +=
            vec_dot(vec_from_floats(positions[t[0]]),
                    vec_cross(vec_from_floats(positions[t[1]]), vec_from_floats(positions[t[2]]))) /
            6;
    assert_float_equal(volume, (2 * M_PI * M_PI * 0.6 * 0.25 * 0.25), 0.01);
}

static void clustering_keeps_every_edge_of_a_border(void **state)
{
    (void)state;
    size_t before = make_torus(100), count = cluster(before, 101 * (size_t)ACROSS);
    assert_true(count < before / 4);
    assert_int_equal(count_border_edges(count), 2 * ACROSS);
}

/* Two squares lie back to back, as where solids touch. The second level has lost one of them. */
static void faces_that_touch_are_measured_apart(void **state)
{
    (void)state;
    static const float corners[8][3] = {{0, 0, 0}, {0.5f, 0, 0}, {0.5f, 0.5f, 0}, {0, 0.5f, 0},
                                        {0, 0, 0}, {0.5f, 0, 0}, {0.5f, 0.5f, 0}, {0, 0.5f, 0}};
    static const float facing[8][3] = {{0, 0, 1},  {0, 0, 1},  {0, 0, 1},  {0, 0, 1},
                                       {0, 0, -1}, {0, 0, -1}, {0, 0, -1}, {0, 0, -1}};
    const uint32_t both[] = {0, 1, 2, 0, 2, 3, 4, 6, 5, 4, 7, 6};
    struct mesh mesh = {
        .info = {.triangles = 4, .area = 0.5},
        .positions = corners,
        .normals = facing,
        .indices = both,
        .batch_count = 1,
        .batches = &(struct mesh_batch){MESH_TRIANGLES, .index_count = 12},
    };
    struct probes *probes = probes_create(&mesh);
    struct mesh_errors errors;
    assert_true(probes_measure(probes, both, (uint32_t[]){12}, &errors));
    assert_true(errors.normal < 1e-6 && errors.distance < 1e-6);
    assert_true(probes_measure(probes, both, (uint32_t[]){6}, &errors));
    assert_true(errors.distance > 0.1);
    probes_destroy(probes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clustered_solid_stays_closed_and_keeps_its_volume),
        cmocka_unit_test(clustering_keeps_every_edge_of_a_border),
        cmocka_unit_test(faces_that_touch_are_measured_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
