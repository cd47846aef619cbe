/* The check of an asset from a parser. Whatever passes it must be safe to pose and to flatten. */
#include "unit.h"

#include <string.h>

#include "asset/check.h"
#include "asset/flatten.h"
#include "asset/measure.h"
#include "asset/scene_graph.h"
#include "base/memory.h"

struct fixture {
    struct builder *builder;
    uint32_t material;
    struct blob blob;
    struct asset asset;
};

/* A tetrahedron with a line and a point. */
static bool add_mesh(void *context, uint32_t mesh, bool bends, struct error *err)
{
    static const uint8_t faces[4][3] = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}};
    struct fixture *f = context;
    struct corner corners[4];
    for (uint32_t i = 0; i < 4; i++) {
        struct vec position = {(i == 1) + mesh, i == 2, i == 3};
        struct bending_vertex vertex = {position, &(struct influence){0, 1},
                                        &(struct morph_delta){.position = {0, 0, (float)i}}, 1, 1};
        corners[i] = bends ? builder_bending_corner(f->builder, &vertex)
                           : (struct corner){.position = builder_position(f->builder, position)};
        corners[i].color = builder_color(f->builder, (float[]){1, 0, 0, 1});
        corners[i].uv = builder_uv(f->builder, (float[]){1, 2, 3, (float)i});
    }
    bool ok =
        builder_line(f->builder, corners, 0, err) && builder_point(f->builder, corners, 0, err);
    for (size_t i = 0; ok && i < 4; i++) {
        struct corner face[] = {corners[faces[i][0]], corners[faces[i][1]], corners[faces[i][2]]};
        ok = builder_face(f->builder, face, 3, (struct face_style){.material = f->material}, err);
    }
    return ok;
}

/* Two parts that stay still, one that bends, a camera, a clip and a variant. */
static void describe_scene(struct fixture *f, struct scene_graph *graph, struct error *err)
{
    struct mesh_material material = mesh_default_material;
    material.maps[MAP_BASE_COLOR].texture = builder_texture(f->builder, 1, 2, (uint8_t[8]){1});
    material.name = builder_name(f->builder, LIST_MATERIALS, "paint") + 1;
    f->material = builder_material(f->builder, &material);
    builder_swap_material(f->builder, builder_name(f->builder, LIST_VARIANTS, "bare"), f->material,
                          0);
    for (uint32_t i = 0; i < 3; i++) {
        struct graph_node *node = scene_graph_node(graph, scene_graph_add_node(graph));
        node->mesh = i;
        node->primitives = 6;
        assert_true(scene_graph_add_root(graph, i, "part", err));
    }
    assert_true(scene_graph_check(graph, err));
    scene_graph_node(graph, 2)->joints =
        (struct range){scene_graph_add_joint(graph, 2, &transform_identity), 1};
    scene_graph_node(graph, 2)->weights =
        (struct range){scene_graph_add_weights(graph, &(double){0.5}, 1), 1};
    scene_graph_add_camera(graph, "eye", &(struct asset_camera){{transform_identity, 2}, 0, 1});
    scene_graph_add_clip(graph, "walk", 0);
    scene_graph_add_channel(graph,
                            (struct asset_channel){PATH_SCALE, INTERPOLATION_LINEAR, 2, 3, 0, 2},
                            (float[]){0, 1, 1, 1, 1, 2, 2, 2});
    scene_graph_add_channel(graph,
                            (struct asset_channel){PATH_WEIGHTS, INTERPOLATION_STEP, 2, 1, 0, 1},
                            (float[]){0, 1});
}

static int set_up(void **state)
{
    struct fixture *f = *state = NEW(struct fixture);
    struct error err = {0};
    f->builder = builder_create(1000);
    struct scene_graph *graph = scene_graph_create(f->builder, "test", 8);
    describe_scene(f, graph, &err);
    assert_true(scene_graph_build(graph, &(struct mesh_source){3, add_mesh, f, NULL}, &err));
    assert_true(blob_begin(&f->blob, BLOB_IN_MEMORY, &err));
    assert_true(builder_write(f->builder, &f->blob, &err));
    assert_true(asset_open(&f->asset, &f->blob, &err));
    scene_graph_destroy(graph);
    builder_destroy(f->builder);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *f = *state;
    asset_finish(&f->asset);
    blob_finish(&f->blob);
    free(f);
    return 0;
}

static void flatten_a_part(const struct asset *asset, uint32_t part)
{
    struct pose pose;
    struct mesh mesh;
    struct set hull = {0};
    pose_init(&pose, asset, asset->clip_count ? 0 : NO_INDEX, 0.5);
    struct mesh_info info = measure_all(&pose, part);
    measure_hull(&pose, part, &info, &hull);
    flatten(&(struct flatten_desc){&pose, part, .space = &info}, &mesh);
    for (size_t i = 0; i < mesh.index_count; i++)
        assert_true(isfinite(vec_length(vec_from_floats(mesh.positions[mesh.indices[i]]))));
    set_finish(&hull);
    mesh_finish(&mesh);
    pose_finish(&pose);
}

static bool opens_with(const struct blob *blob, const void *at, uint32_t word, size_t size)
{
    uint8_t *copy = memcpy(memory_alloc(blob->size, 1), blob->data, blob->size);
    memcpy(copy + ((const uint8_t *)at - blob->data), &word, sizeof word);
    copy = memory_resize(copy, size, 1);
    struct asset asset;
    bool opened =
        asset_open(&asset, &(struct blob){.data = copy, .size = size}, &(struct error){0});
    if (opened) {
        flatten_a_part(&asset, NO_INDEX);
        flatten_a_part(&asset, 1);
    }
    asset_finish(&asset);
    free(copy);
    return opened;
}

static void what_stays_still_is_one_mesh(void **state)
{
    const struct asset *asset = &((struct fixture *)*state)->asset;
    assert_int_equal(asset->placement_count, 2);
    assert_int_equal(asset->meshes[0].info.triangles, 8);
    assert_int_equal(asset->meshes[asset->info->rest_mesh].info.triangles, 12);
    assert_int_equal(asset->node_count, 1);
    assert_memory_equal(asset->part_triangles, ((uint32_t[]){4, 4, 4}), sizeof(uint32_t[3]));
}

static void damaged_blobs_are_refused(void **state)
{
    const struct asset *a = &((struct fixture *)*state)->asset;
    const struct blob *blob = &((struct fixture *)*state)->blob;
    const struct mesh *m = a->meshes;
    const struct mesh_material *material = &a->materials[2];
    const void *const checked[] = {
        blob->data,
        a->info->format,
        &a->info->whole.up,
        &a->info->warning_count,
        &a->info->rest_mesh,
        &a->info->list_ends[1],
        m->positions[3],
        m->normals[3],
        m->uvs[3],
        &m->indices[26],
        &m->parts[1],
        &a->meshes[1].bindings[0],
        &m->batches[0].primitive,
        &m->batches[0].closed,
        &m->batches[1].material,
        &m->batches[1].first_index,
        &m->batches[2].index_count,
        &material->roughness,
        &material->layers.ior,
        &material->layers.absorption[2],
        &material->alpha,
        &material->name,
        &material->maps[0].texture,
        &material->maps[4].wrap[1],
        &a->swaps->replacement,
        &a->textures[0].height,
        &a->textures[0].first_texel,
        a->hull[7],
        &a->placements[1].mesh,
        &a->placements[1].part,
        &a->placements[1].joints.count,
        &a->placements[1].weights.first,
        &a->chunks->count,
        &a->bindings->influences.first,
        &a->bindings[1].deltas.count,
        &a->clips->channels.count,
        &a->channels->target,
        &a->channels->width,
        &a->channels->first_key,
        &a->channels[1].key_count,
        &a->names[1],
        a->text,
    };
    for (size_t i = 0; i < LENGTH(checked); i++)
        assert_false(opens_with(blob, checked[i], UINT32_MAX, blob->size));
    assert_false(opens_with(blob, m->indices, (uint32_t)m->vertex_count, blob->size));
    assert_false(opens_with(blob, &a->nodes->parent.node, 0, blob->size));
    assert_false(opens_with(blob, &a->joints->node, 1, blob->size));
    assert_true(opens_with(blob, m->indices, 0, blob->size));
    for (size_t at = 0; at < blob->size; at += 4) {
        assert_false(opens_with(blob, m->indices, 0, at));
        opens_with(blob, blob->data + at, 0, blob->size);
        opens_with(blob, blob->data + at, 1, blob->size);
        opens_with(blob, blob->data + at, 0x7fffffff, blob->size);
    }
}

static bool reopens(struct asset asset)
{
    struct blob blob;
    struct error err = {0};
    assert_true(blob_begin(&blob, BLOB_IN_MEMORY, &err) && asset_write(&asset, &blob, &err));
    bool opened = asset_open(&asset, &blob, &err);
    asset_finish(&asset);
    blob_finish(&blob);
    return opened;
}

static void impossible_measures_are_refused(void **state)
{
    struct asset asset = ((struct fixture *)*state)->asset;
    struct asset_info tiny = *asset.info, vast = *asset.info;
    tiny.whole.radius = 1e-310;
    vast.whole.area = INFINITY;
    assert_true(reopens(asset));
    asset.info = &tiny;
    assert_false(reopens(asset));
    asset.info = &vast;
    assert_false(reopens(asset));
}

static void textures_may_not_share_texels(void **state)
{
    struct asset asset = ((struct fixture *)*state)->asset;
    struct mesh_texture textures[] = {{1, 1, 0}, {1, 1, 1}};
    asset.textures = textures;
    asset.texture_count = LENGTH(textures);
    assert_true(reopens(asset));
    textures[1].first_texel = 0;
    assert_false(reopens(asset));
}

static void an_empty_level_is_refused(void **state)
{
    struct asset *asset = &((struct fixture *)*state)->asset;
    struct mesh *mesh = asset->meshes;
    mesh->batch_count = 1;
    mesh->index_count = mesh->batches->index_count;
    mesh->info.triangles = mesh->index_count / 3;
    mesh->info.lines = mesh->info.points = 0;
    mesh->levels = (struct mesh_level[]){{.first_index = 0}, {.first_index = 3}};
    mesh->level_sizes = (uint32_t[]){3, 0};
    mesh->level_indices = mesh->indices;
    mesh->level_index_count = 3;
    mesh->level_count = mesh->level_size_count = 1;
    assert_true(reopens(*asset));
    mesh->level_count = mesh->level_size_count = 2;
    assert_false(reopens(*asset));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(what_stays_still_is_one_mesh),    TEST(damaged_blobs_are_refused),
        TEST(impossible_measures_are_refused), TEST(textures_may_not_share_texels),
        TEST(an_empty_level_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
