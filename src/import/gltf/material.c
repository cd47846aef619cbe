#include "import/gltf/material.h"

#include <string.h>

#include "base/macros.h"
#include "import/gltf/maps.h"
#include "import/gltf/open.h"
#include "import/gltf/specular.h"
#include "import/texture/derived.h"
#include "import/texture/texture.h"

#define VARIANTS "KHR_materials_variants"

static void read_color(const json_t *object, const char *key, double otherwise, double factor,
                       float *color, size_t count)
{
    double values[4] = {otherwise, otherwise, otherwise, otherwise};
    gltf_numbers(object, key, values, count);
    for (size_t i = 0; i < count; i++)
        color[i] = (float)(values[i] * factor);
}

static bool read_metallic(struct gltf *gltf, const json_t *pbr, struct gltf_material *slots,
                          struct mesh_material *m)
{
    const json_t *map = json_object_get(pbr, "metallicRoughnessTexture");
    read_color(pbr, "baseColorFactor", 1, 1, m->base_color, 4);
    m->metallic = (float)gltf_number(pbr, "metallicFactor", 1);
    m->roughness = (float)gltf_number(pbr, "roughnessFactor", 1);
    if (!gltf_map(gltf, json_object_get(pbr, "baseColorTexture"), slots,
                  &m->maps[MAP_BASE_COLOR]) ||
        !gltf_map(gltf, map, slots, &m->maps[MAP_METALLIC_ROUGHNESS]))
        return false;
    /* Factors of 1 leave it all to the map; without that, most surfaces are not metal. */
    if (map && !m->maps[MAP_METALLIC_ROUGHNESS].texture)
        m->metallic = 0;
    return true;
}

static bool read_specular(struct gltf *gltf, const json_t *pbr, struct gltf_material *slots,
                          struct mesh_material *m)
{
    struct gltf_specular specular = {0};
    read_color(pbr, "diffuseFactor", 1, 1, m->base_color, 4);
    read_color(pbr, "specularFactor", 1, 1, specular.factors, 3);
    specular.factors[3] = (float)gltf_number(pbr, "glossinessFactor", 1);
    specular.mapped = json_object_get(pbr, "specularGlossinessTexture");
    return gltf_map(gltf, json_object_get(pbr, "diffuseTexture"), slots,
                    &m->maps[MAP_BASE_COLOR]) &&
           gltf_map(gltf, json_object_get(pbr, "specularGlossinessTexture"), slots,
                    &specular.map) &&
           gltf_specular_convert(gltf, &specular, m);
}

static bool read_details(struct gltf *gltf, const json_t *json, struct gltf_material *slots,
                         struct mesh_material *m)
{
    const json_t *normal = json_object_get(json, "normalTexture");
    const json_t *occlusion = json_object_get(json, "occlusionTexture");
    const json_t *emissive = json_object_get(json, "emissiveTexture");
    const json_t *strength = gltf_extension(json, "KHR_materials_emissive_strength");
    m->normal_scale = (float)gltf_number(normal, "scale", 1);
    m->occlusion_strength = (float)gltf_number(occlusion, "strength", 1);
    if (!gltf_map(gltf, emissive, slots, &m->maps[MAP_EMISSIVE]) ||
        !gltf_map(gltf, normal, slots, &m->maps[MAP_NORMAL]) ||
        !gltf_map(gltf, occlusion, slots, &m->maps[MAP_OCCLUSION]))
        return false;
    /* Without the map that confines it, the glow would cover the whole surface. */
    if (!emissive || m->maps[MAP_EMISSIVE].texture)
        read_color(json, "emissiveFactor", 0, gltf_number(strength, "emissiveStrength", 1),
                   m->emissive, 3);
    return true;
}

static bool complete_normals(struct gltf *gltf, struct mesh_map *map)
{
    return texture_complete_normals(gltf->source, gltf->builder, &map->texture, gltf->err);
}

/* Where the extensions of one material are read from, and to. */
struct layer_reader {
    struct gltf *gltf;
    const json_t *json;
    struct gltf_material *slots;
    struct mesh_material *material;
    struct mesh_layers *layers;
};

static bool read_layer_map(const struct layer_reader *r, const json_t *extension, const char *key,
                           enum mesh_map_kind kind)
{
    return gltf_map(r->gltf, json_object_get(extension, key), r->slots, &r->material->maps[kind]);
}

static bool read_reflectance(const struct layer_reader *r)
{
    const json_t *json = gltf_extension(r->json, "KHR_materials_specular");
    double ior = gltf_number(gltf_extension(r->json, "KHR_materials_ior"), "ior", 1.5);
    r->layers->ior = ior == 0 ? INFINITY : (float)ior; /* As the extension defines 0. */
    r->layers->specular = (float)gltf_number(json, "specularFactor", 1);
    read_color(json, "specularColorFactor", 1, 1, r->layers->specular_color, 3);
    return r->layers->specular <= 0 ||
           (read_layer_map(r, json, "specularTexture", MAP_SPECULAR) &&
            read_layer_map(r, json, "specularColorTexture", MAP_SPECULAR_COLOR));
}

/* A layer whose factor is zero does not show, so each of these then leaves its maps undecoded. */

static bool read_sheen(const struct layer_reader *r)
{
    const json_t *json = gltf_extension(r->json, "KHR_materials_sheen");
    float *color = r->layers->sheen_color;
    read_color(json, "sheenColorFactor", 0, 1, color, 3);
    if (color[0] <= 0 && color[1] <= 0 && color[2] <= 0)
        return true;
    r->layers->sheen_roughness = (float)gltf_number(json, "sheenRoughnessFactor", 0);
    return read_layer_map(r, json, "sheenColorTexture", MAP_SHEEN_COLOR) &&
           read_layer_map(r, json, "sheenRoughnessTexture", MAP_SHEEN_ROUGHNESS);
}

static bool read_clearcoat(const struct layer_reader *r)
{
    const json_t *json = gltf_extension(r->json, "KHR_materials_clearcoat");
    r->layers->clearcoat = (float)gltf_number(json, "clearcoatFactor", 0);
    if (r->layers->clearcoat <= 0)
        return true;
    r->layers->clearcoat_roughness = (float)gltf_number(json, "clearcoatRoughnessFactor", 0);
    r->layers->clearcoat_normal_scale =
        (float)gltf_number(json_object_get(json, "clearcoatNormalTexture"), "scale", 1);
    return read_layer_map(r, json, "clearcoatTexture", MAP_CLEARCOAT) &&
           read_layer_map(r, json, "clearcoatRoughnessTexture", MAP_CLEARCOAT_ROUGHNESS) &&
           read_layer_map(r, json, "clearcoatNormalTexture", MAP_CLEARCOAT_NORMAL);
}

static bool read_iridescence(const struct layer_reader *r)
{
    const json_t *json = gltf_extension(r->json, "KHR_materials_iridescence");
    float *thickness = r->layers->iridescence_thickness;
    r->layers->iridescence = (float)gltf_number(json, "iridescenceFactor", 0);
    if (r->layers->iridescence <= 0)
        return true;
    r->layers->iridescence_ior = (float)gltf_number(json, "iridescenceIor", 1.3);
    thickness[0] = (float)gltf_number(json, "iridescenceThicknessMinimum", 100);
    thickness[1] = (float)gltf_number(json, "iridescenceThicknessMaximum", 400);
    return read_layer_map(r, json, "iridescenceTexture", MAP_IRIDESCENCE) &&
           read_layer_map(r, json, "iridescenceThicknessTexture", MAP_IRIDESCENCE_THICKNESS);
}

static bool read_anisotropy(const struct layer_reader *r)
{
    const json_t *json = gltf_extension(r->json, "KHR_materials_anisotropy");
    r->layers->anisotropy = (float)gltf_number(json, "anisotropyStrength", 0);
    if (r->layers->anisotropy <= 0)
        return true;
    r->layers->anisotropy_rotation = (float)gltf_number(json, "anisotropyRotation", 0);
    return read_layer_map(r, json, "anisotropyTexture", MAP_ANISOTROPY);
}

static bool read_volume(const struct layer_reader *r)
{
    const json_t *json = gltf_extension(r->json, "KHR_materials_volume");
    r->layers->thickness = (float)gltf_number(json, "thicknessFactor", 0);
    if (r->layers->thickness <= 0)
        return true;
    float color[3];
    double distance = gltf_number(json, "attenuationDistance", 0);
    read_color(json, "attenuationColor", 1, 1, color, 3);
    for (size_t i = 0; distance > 0 && i < 3; i++)
        r->layers->absorption[i] = (float)(log(1 / fmax(color[i], 1e-9)) / distance);
    return read_layer_map(r, json, "thicknessTexture", MAP_THICKNESS);
}

static bool read_transmission(const struct layer_reader *r)
{
    const json_t *json = gltf_extension(r->json, "KHR_materials_transmission");
    r->layers->transmission = (float)gltf_number(json, "transmissionFactor", 0);
    if (r->layers->transmission <= 0)
        return true;
    if (!read_layer_map(r, json, "transmissionTexture", MAP_TRANSMISSION))
        return false;
    /* Without the map that confines it, the whole surface would be glass. */
    if (gltf_number(json_object_get(json, "transmissionTexture"), "index", -1) >= 0 &&
        !r->material->maps[MAP_TRANSMISSION].texture)
        r->layers->transmission = 0;
    return r->layers->transmission <= 0 || read_volume(r);
}

static bool read_layers(const struct layer_reader *r)
{
    if (!read_transmission(r) || !read_sheen(r) || !read_clearcoat(r) || !read_iridescence(r) ||
        !read_anisotropy(r))
        return false;
    /* Without tangents, the direction of anisotropy follows the first set of coordinates. */
    if (r->layers->anisotropy > 0 && r->slots->uv_set_count == 0)
        r->slots->uv_sets[r->slots->uv_set_count++] = 0;
    return true;
}

/* An extension that is not known may change the look, so it counts as one that does. */
static bool changes_look(const char *name, const json_t *extension)
{
    if (strcmp(name, "KHR_materials_diffuse_transmission") == 0)
        return gltf_number(extension, "diffuseTransmissionFactor", 0) > 0;
    if (strcmp(name, "KHR_materials_dispersion") == 0)
        return gltf_number(extension, "dispersion", 0) > 0;
    return !strstr(name, "_xmp") && !strstr(name, "MSFT_packing_") && strcmp(name, "MSFT_lod") != 0;
}

static void warn_of_unread(struct gltf *gltf, const json_t *json)
{
    const char *name;
    json_t *extension;
    json_object_foreach (json_object_get(json, "extensions"), name, extension)
        if (!gltf_reads_extension(name) && changes_look(name, extension))
            gltf_warn_unread(gltf, name);
}

/* The material's sets of coordinates are added to those that `material` has already. */
static bool load(struct gltf *gltf, const json_t *json, size_t index,
                 struct gltf_material *material)
{
    const json_t *specular = gltf_extension(json, "KHR_materials_pbrSpecularGlossiness");
    const json_t *metallic = json_object_get(json, "pbrMetallicRoughness");
    const char *alpha = gltf_text(json, "alphaMode");
    struct mesh_material m = {
        .alpha_cutoff = (float)gltf_number(json, "alphaCutoff", 0.5),
        .layers = mesh_default_material.layers,
        .alpha = !strcmp(alpha, "MASK")    ? ALPHA_MASK
                 : !strcmp(alpha, "BLEND") ? ALPHA_BLEND
                                           : ALPHA_OPAQUE,
        .flags = json_is_true(json_object_get(json, "doubleSided")) ? 0 : MATERIAL_ONE_SIDED,
        .name = (uint32_t)index + 1,
    };
    /* A file with both has the author's own conversion, when that has a map. */
    bool convert = specular && !json_object_get(metallic, "metallicRoughnessTexture");
    if (!(convert ? read_specular(gltf, specular, material, &m)
                  : read_metallic(gltf, metallic, material, &m)))
        return false;
    struct layer_reader reader = {gltf, json, material, &m, &m.layers};
    if (gltf_extension(json, "KHR_materials_unlit"))
        m.flags |= MATERIAL_UNLIT;
    else if (!read_details(gltf, json, material, &m) || (!convert && !read_reflectance(&reader)) ||
             !read_layers(&reader))
        return false;
    warn_of_unread(gltf, json);
    if (!complete_normals(gltf, &m.maps[MAP_NORMAL]) ||
        !complete_normals(gltf, &m.maps[MAP_CLEARCOAT_NORMAL]))
        return false;
    texture_fit_tiles(gltf->source, &m);
    material->id = builder_material(gltf->builder, &m);
    return true;
}

static bool find_material(struct gltf *gltf, const json_t *reference,
                          struct gltf_material *material)
{
    json_t *json;
    size_t index;
    *material = (struct gltf_material){0};
    if (!json_is_number(reference) || json_number_value(reference) < 0)
        return true;
    if (!gltf_follow(gltf, "materials", reference, &json, &index))
        return false;
    if (!gltf->materials[index].id && !load(gltf, json, index, &gltf->materials[index]))
        return false;
    *material = gltf->materials[index];
    return true;
}

static void name_all(struct gltf *gltf, enum asset_list list, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++)
        builder_name(gltf->builder, list, gltf_text(json_array_get(items, i), "name"));
}

void gltf_name_materials(struct gltf *gltf)
{
    name_all(gltf, LIST_MATERIALS, json_object_get(gltf->root, "materials"));
    name_all(gltf, LIST_VARIANTS,
             json_object_get(gltf_extension(gltf->root, VARIANTS), "variants"));
}

/* A variant's material shares the primitive's two sets of coordinates with its other materials. */
static bool find_replacement(struct gltf *gltf, const json_t *reference, struct gltf_material *own,
                             uint32_t *id)
{
    struct gltf_material found;
    if (!find_material(gltf, reference, &found))
        return false;
    size_t shared = MIN(found.uv_set_count, own->uv_set_count),
           index = (size_t)fmax(json_number_value(reference), 0);
    if (memcmp(found.uv_sets, own->uv_sets, shared * sizeof *own->uv_sets) != 0) {
        found = *own;
        if (!load(gltf, json_array_get(json_object_get(gltf->root, "materials"), index), index,
                  &found))
            return false;
    }
    for (; own->uv_set_count < found.uv_set_count; own->uv_set_count++)
        own->uv_sets[own->uv_set_count] = found.uv_sets[own->uv_set_count];
    *id = found.id;
    return true;
}

static bool add_mapping(struct gltf *gltf, const json_t *mapping, struct gltf_material *own)
{
    const json_t *variants = json_object_get(mapping, "variants");
    uint32_t id;
    if (!find_replacement(gltf, json_object_get(mapping, "material"), own, &id))
        return false;
    for (size_t i = 0; i < json_array_size(variants); i++) {
        double variant = json_number_value(json_array_get(variants, i));
        if (variant >= 0 && variant < NO_INDEX)
            builder_swap_material(gltf->builder, (uint32_t)variant, own->id, id);
    }
    return true;
}

/* The primitive gets an id of its own, since others with the same material may vary differently. */
static void add_mappings(struct gltf *gltf, const json_t *primitive, const json_t *mappings,
                         struct gltf_material *own)
{
    bool painted = json_object_get(json_object_get(primitive, "attributes"), "COLOR_0");
    own->id =
        builder_copy_material(gltf->builder, own->id || !painted ? own->id : MATERIAL_ID_PAINTED);
    for (size_t i = 0; i < json_array_size(mappings); i++) {
        struct gltf_optional optional;
        gltf_begin_optional(gltf, &optional);
        add_mapping(gltf, json_array_get(mappings, i), own);
        gltf_end_optional(gltf, &optional, "a variant's material");
    }
}

bool gltf_material(struct gltf *gltf, const json_t *primitive, struct gltf_material *material)
{
    const json_t *mappings = json_object_get(gltf_extension(primitive, VARIANTS), "mappings");
    if (!find_material(gltf, json_object_get(primitive, "material"), material))
        return false;
    if (json_array_size(mappings) == 0)
        return true;

    uintptr_t key = (uintptr_t)primitive;
    uint32_t index = set_add(&gltf->varied_primitives, &key, sizeof key);
    if (index == BUFFER_COUNT(&gltf->varied_materials, struct gltf_material)) {
        add_mappings(gltf, primitive, mappings, material);
        *BUFFER_PUSH(&gltf->varied_materials, struct gltf_material) = *material;
    }
    *material = BUFFER_ITEMS(&gltf->varied_materials, struct gltf_material)[index];
    return true;
}
