/* What the readers make of materials' extensions and of tangents. The expected numbers come from
 * the specifications of glTF and its extensions. */
#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "asset/check.h"
#include "asset/flatten.h"
#include "base/macros.h"
#include "import/import.h"

#define JSON(...) #__VA_ARGS__

static struct blob blob;
static struct asset asset;

static void load(const char *model, struct source_file side)
{
    struct import_limits limits = {
        .max_triangles = 1000, .max_unpacked_mb = 1, .max_texture_side = 8};
    struct source source = {
        {"model", {(const uint8_t *)model, strlen(model)}}, &side, 1, .limits = &limits};
    struct error err = {0};
    asset_finish(&asset);
    blob_finish(&blob);
    bool ok = blob_begin(&blob, BLOB_IN_MEMORY, &err) && import_asset(&source, &blob, &err) &&
              asset_open(&asset, &blob, &err);
    assert_string_equal(ok ? "" : err.detail, "");
}

/* One triangle that faces +Z, with tangents along +X. `members` has the nodes. */
static void load_gltf(const char *material, const char *members)
{
    static const struct {
        float positions[9], normals[9], tangents[12], times[2], turns[8];
        uint8_t joints[12], weights[12], tga[24];
    } data = {{0, 0, 0, 1, 0, 0, 0, 1, 0},
              {0, 0, 1, 0, 0, 1, 0, 0, 1},
              {2, 0, 0, 1, 2, 0, 0, 1, 0, 0, 0, 1},
              {0, 1},
              {0, 0, 0, 1, 0, 0, 1, 0},
              {0},
              {[0] = 255, [4] = 255, [8] = 255},
              {[2] = 2, [12] = 1, [14] = 1, [16] = 24, [18] = 9, 9, 9}};
    static char text[1 << 15];
    /* clang-format off */
    snprintf(text, sizeof text, JSON({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "data.bin", "byteLength": 208}],
        "bufferViews": [{"buffer": 0, "byteLength": 184},
                        {"buffer": 0, "byteOffset": 184, "byteLength": 21}],
        "accessors": [
            {"bufferView": 0, "byteOffset": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 72, "componentType": 5126, "count": 3, "type": "VEC4"},
            {"bufferView": 0, "byteOffset": 120, "componentType": 5126, "count": 2, "type": "SCALAR"},
            {"bufferView": 0, "byteOffset": 128, "componentType": 5126, "count": 2, "type": "VEC4"},
            {"bufferView": 0, "byteOffset": 160, "componentType": 5121, "count": 3, "type": "VEC4"},
            {"bufferView": 0, "byteOffset": 172, "componentType": 5121, "count": 3, "type": "VEC4"}],
        "images": [{"bufferView": 1}],
        "textures": [{"source": 0}],
        "materials": [%s],
        "extensions": {"KHR_materials_variants": {"variants": [{"name": "other"}]}},
        "meshes": [
            {"primitives": [{"material": 0, "attributes":
                {"POSITION": 0, "NORMAL": 1, "TANGENT": 2, "JOINTS_0": 5, "WEIGHTS_0": 6}}]},
            {"primitives": [{"material": 0, "attributes": {"POSITION": 0}, "extensions":
                {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}}}]}],
        %s}), material, members ? members : JSON("nodes": [{"mesh": 0}]));
    /* clang-format on */
    load(text, (struct source_file){"data.bin", {(const uint8_t *)&data, sizeof data}});
}

static const struct mesh *rest_mesh(void)
{
    return &asset.meshes[asset.info->rest_mesh];
}

static const struct mesh_material *material_of(size_t batch)
{
    assert_true(batch < rest_mesh()->batch_count);
    return &asset.materials[rest_mesh()->batches[batch].material];
}

static void assert_layers(struct mesh_layers expected)
{
    float wanted[sizeof expected / sizeof(float)], found[LENGTH(wanted)];
    memcpy(wanted, &expected, sizeof wanted);
    memcpy(found, &material_of(0)->layers, sizeof found);
    for (size_t i = 0; i < LENGTH(wanted); i++)
        assert_float_equal(found[i], wanted[i], 1e-5);
    assert_int_equal(asset.info->warning_count, 0);
}

/* clang-format off */
#define MAP(n) {"index": 0, "scale": 2, "extensions": {"KHR_texture_transform": {"offset": [n, 0]}}}
#define EXPANDED(...) JSON(__VA_ARGS__)
static const char EVERY_LAYER[] = EXPANDED({"extensions": {
    "KHR_materials_ior": {"ior": 1.25},
    "KHR_materials_specular": {"specularFactor": 0.5, "specularColorFactor": [1, 2, 3],
        "specularTexture": MAP(0), "specularColorTexture": MAP(1)},
    "KHR_materials_sheen": {"sheenColorFactor": [0.1, 0.2, 0.3], "sheenRoughnessFactor": 0.4,
        "sheenColorTexture": MAP(2), "sheenRoughnessTexture": MAP(3)},
    "KHR_materials_transmission": {"transmissionFactor": 0.9, "transmissionTexture": MAP(4)},
    "KHR_materials_volume": {"thicknessFactor": 3, "thicknessTexture": MAP(5),
        "attenuationDistance": 2, "attenuationColor": [1, 0.5, 0.25]},
    "KHR_materials_clearcoat": {"clearcoatFactor": 0.6, "clearcoatRoughnessFactor": 0.7,
        "clearcoatTexture": MAP(6), "clearcoatRoughnessTexture": MAP(7),
        "clearcoatNormalTexture": MAP(8)},
    "KHR_materials_iridescence": {"iridescenceFactor": 7, "iridescenceThicknessMaximum": 500,
        "iridescenceTexture": MAP(9), "iridescenceThicknessTexture": MAP(10)},
    "KHR_materials_anisotropy": {"anisotropyStrength": 0.8, "anisotropyRotation": -1,
        "anisotropyTexture": MAP(11)}}});
static const char HIDDEN_LAYERS[] = EXPANDED({"extensions": {
    "KHR_materials_sheen": {"sheenColorTexture": MAP(0)},
    "KHR_materials_clearcoat": {"clearcoatNormalTexture": MAP(0)},
    "KHR_materials_volume": {"thicknessFactor": 3, "thicknessTexture": MAP(0)}}});
static const char GLASSES[] = JSON(
    {"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1},
                    "KHR_materials_volume": {"thicknessFactor": 3, "attenuationDistance": 1,
                                             "attenuationColor": [0.5, 1, 1]}}},
    {"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1},
                    "KHR_materials_volume": {"thicknessFactor": 5}}});
static const char THREE_SIZES[] = JSON("nodes": [
    {"mesh": 1, "scale": [2, 2, 2]}, {"mesh": 1, "scale": [-2, 2, 2], "translation": [9, 0, 0]},
    {"mesh": 1, "scale": [4, 4, 4]}]);
static const char BRUSHED[] = JSON(
    {"extensions": {"KHR_materials_anisotropy": {"anisotropyStrength": 1}}});
static const char GLOSSY[] = JSON({"extensions": {"KHR_materials_pbrSpecularGlossiness":
    {"diffuseFactor": [1, 0, 0, 1], "specularFactor": [0, 0.04, 0.2], "glossinessFactor": 0.75}}});

#define TURNING "animations": [{"samplers": [{"input": 3, "output": 4}], \
    "channels": [{"sampler": 0, "target": {"node": 0, "path": "rotation"}}]}]
static const char MIRRORED[] = JSON("nodes": [{"mesh": 0, "scale": [-3, 1, 1]}]);
static const char MOVING[] = EXPANDED("nodes": [{"mesh": 0, "scale": [-2, 2, 2]}], TURNING);
static const char SKINNED[] = EXPANDED(
    "nodes": [{"scale": [-2, 2, 2]}, {"mesh": 0, "skin": 0}], "skins": [{"joints": [0]}], TURNING);
/* clang-format on */

static void every_layer_has_its_factors_and_maps(void **state)
{
    (void)state;
    load_gltf(EVERY_LAYER, NULL);
    assert_layers((struct mesh_layers){
        .ior = 1.25f,
        .specular = 0.5f,
        .specular_color = {1, 2, 3},
        .sheen_color = {0.1f, 0.2f, 0.3f},
        .sheen_roughness = 0.4f,
        .clearcoat = 0.6f,
        .clearcoat_roughness = 0.7f,
        .clearcoat_normal_scale = 2,
        .iridescence = 1,
        .iridescence_ior = 1.3f,
        .iridescence_thickness = {100, 500},
        .anisotropy = 0.8f,
        .anisotropy_rotation = -1,
        .transmission = 0.9f,
        .thickness = 3,
        .absorption = {0, logf(2) / 2, logf(4) / 2},
    });
    for (int kind = MAP_SPECULAR; kind < MAP_COUNT; kind++) {
        assert_int_equal(material_of(0)->maps[kind].texture, 1);
        assert_float_equal(material_of(0)->maps[kind].transform[0][2], kind - MAP_SPECULAR, 0);
    }
    assert_int_equal(material_of(0)->alpha, ALPHA_OPAQUE);
}

static void layers_that_do_not_show_cost_nothing(void **state)
{
    (void)state;
    load_gltf(HIDDEN_LAYERS, NULL);
    assert_layers(mesh_default_material.layers);
    assert_int_equal(asset.texture_count, 0);
    assert_null(rest_mesh()->tangents);
}

static void specular_glossiness_keeps_a_dielectrics_reflectance(void **state)
{
    (void)state;
    load_gltf(GLOSSY, NULL);
    assert_layers((struct mesh_layers){.ior = 1.5f, .specular = 1, .specular_color = {0, 1, 5}});
    assert_float_equal(material_of(0)->metallic, 0, 0);
    assert_float_equal(material_of(0)->roughness, 0.25, 0);
}

static float thickness_in_variant(size_t batch)
{
    for (size_t i = 0; i < asset.swap_count; i++)
        if (asset.swaps[i].material == rest_mesh()->batches[batch].material)
            return asset.materials[asset.swaps[i].replacement].layers.thickness;
    return NAN;
}

static void thickness_follows_the_node_and_absorption_does_not(void **state)
{
    (void)state;
    load_gltf(GLASSES, THREE_SIZES);
    assert_int_equal(rest_mesh()->batch_count, 2);
    for (size_t i = 0; i < 2; i++) {
        assert_float_equal(material_of(i)->layers.thickness, 3 * (2 << i), 1e-5);
        assert_float_equal(material_of(i)->layers.absorption[0], logf(2), 1e-5);
        assert_true(thickness_in_variant(i) == 5 * (2 << i));
    }
    load_gltf(GLASSES, MOVING);
    assert_float_equal(material_of(0)->layers.thickness, 6, 1e-5);
}

static void copies_for_thickness_are_bounded(void **state)
{
    (void)state;
    static char nodes[1 << 14] = "\"nodes\": [";
    for (int i = 0; i < 300; i++)
        snprintf(nodes + strlen(nodes), 48, "{\"mesh\":0,\"scale\":[1,1,%.1f]}%c",
                 100 * pow(1.03, i), i < 299 ? ',' : ']');
    load_gltf(GLASSES, nodes);
    assert_int_equal(rest_mesh()->batch_count, 256);
    assert_non_null(strstr(asset.info->warnings[0], "thickness"));
}

/* The third corner's tangent has no direction. */
static void assert_tangents(const struct mesh *mesh, int x, int y, int sign)
{
    assert_int_equal(mesh->vertex_count, 3);
    int sums[4] = {0};
    for (size_t i = 0; i < 12; i++)
        sums[i % 4] += mesh->tangents[i / 4][i % 4];
    const int expected[4] = {2 * x * 32767, 2 * y * 32767, 0, 2 * sign * 32767};
    assert_memory_equal(sums, expected, sizeof sums);
}

static void tangents_turn_and_mirror_with_their_mesh(void **state)
{
    (void)state;
    load_gltf(BRUSHED, NULL);
    assert_tangents(rest_mesh(), 1, 0, 1);
    load_gltf(BRUSHED, MIRRORED);
    assert_tangents(rest_mesh(), -1, 0, -1);

    const char *const animated[] = {MOVING, SKINNED};
    for (size_t i = 0; i < LENGTH(animated); i++) {
        load_gltf(BRUSHED, animated[i]);
        assert_tangents(rest_mesh(), -1, 0, -1);
        struct pose pose;
        struct mesh mesh;
        struct flatten_desc desc = {&pose, NO_INDEX, .space = &asset.info->whole};
        pose_init(&pose, &asset, 0, 0);
        flatten(&desc, &mesh);
        pose_finish(&pose);
        pose_init(&pose, &asset, 0, 0.5); /* A quarter turn about Z. */
        flatten_again(&desc, &mesh);
        assert_tangents(&mesh, 0, -1, -1);
        mesh_finish(&mesh);
        pose_finish(&pose);
    }
}

static void load_mtl(const char *mtl)
{
    load("mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
         (struct source_file){"a.mtl", {(const uint8_t *)mtl, strlen(mtl)}});
}

static void mtl_is_glass_only_with_refraction(void **state)
{
    (void)state;
    load_mtl("newmtl a\nillum 7\nNi 1.25\nd 0.25\n");
    assert_layers((struct mesh_layers){
        .ior = 1.25f, .specular = 1, .specular_color = {1, 1, 1}, .transmission = 0.75f});
    assert_int_equal(material_of(0)->alpha, ALPHA_OPAQUE);
    load_mtl("newmtl a\nillum 4\nNi 1.25\nd 0.25\n");
    assert_layers(mesh_default_material.layers);
    assert_int_equal(material_of(0)->alpha, ALPHA_BLEND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layer_has_its_factors_and_maps),
        cmocka_unit_test(layers_that_do_not_show_cost_nothing),
        cmocka_unit_test(specular_glossiness_keeps_a_dielectrics_reflectance),
        cmocka_unit_test(thickness_follows_the_node_and_absorption_does_not),
        cmocka_unit_test(copies_for_thickness_are_bounded),
        cmocka_unit_test(tangents_turn_and_mirror_with_their_mesh),
        cmocka_unit_test(mtl_is_glass_only_with_refraction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
