#include "import/gltf/material.h"

#include <string.h>

#include "base/macros.h"
#include "import/gltf/maps.h"
#include "import/gltf/specular.h"
#include "import/texture/texture.h"

#define VARIANTS "KHR_materials_variants"

/* Clear glass keeps this much opacity, or its highlights would vanish with it. */
static const double GLASS_ALPHA = 0.25;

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

/* A map that varies goes into the base colour's alpha, if they coincide. Otherwise its mean serves.
 */
static bool read_transmission(struct gltf *gltf, const json_t *transmission,
                              struct gltf_material *slots, struct mesh_material *m)
{
    const json_t *info = json_object_get(transmission, "transmissionTexture");
    double share = CLAMP(gltf_number(transmission, "transmissionFactor", 0), 0, 1);
    if (!m->maps[MAP_METALLIC_ROUGHNESS].texture)
        share *= 1 - CLAMP(m->metallic, 0, 1);
    struct mesh_map map = {0}, *base = &m->maps[MAP_BASE_COLOR];
    if (share > 0 && !gltf_map(gltf, info, slots, &map))
        return false;
    bool varies = false;
    double mean = map.texture ? texture_mean_red(gltf->source, gltf->builder, map.texture, &varies)
                  : info      ? 0.5
                              : 1;
    bool bakes = varies && (!base->texture || gltf_maps_coincide(base, &map));
    if (!bakes && !(share * mean > 0))
        return true;

    struct texture_fade fade = {map.texture, share * (1 - GLASS_ALPHA), m->alpha != ALPHA_OPAQUE};
    double alpha = m->alpha == ALPHA_BLEND ? m->base_color[3] : 1;
    m->base_color[3] = (float)(bakes ? alpha : alpha * (1 - fade.strength * mean));
    m->alpha = ALPHA_BLEND;
    if (bakes && !base->texture) {
        *base = map;
        base->texture = 0;
    }
    return !bakes || texture_fade(gltf->source, gltf->builder, fade, &base->texture, gltf->err);
}

static bool has_positive(const json_t *value)
{
    bool found = json_number_value(value) > 0;
    for (size_t i = 0; i < json_array_size(value); i++)
        found |= json_number_value(json_array_get(value, i)) > 0;
    return found;
}

/* Each of these layers shows only where its factor is given and is not zero. */
static void warn_of_unread_layers(struct gltf *gltf, const json_t *json)
{
    static const char *const layers[][2] = {
        {"KHR_materials_anisotropy", "anisotropyStrength"},
        {"KHR_materials_clearcoat", "clearcoatFactor"},
        {"KHR_materials_diffuse_transmission", "diffuseTransmissionFactor"},
        {"KHR_materials_iridescence", "iridescenceFactor"},
        {"KHR_materials_sheen", "sheenColorFactor"},
        {"KHR_materials_volume", "thicknessFactor"},
    };
    for (size_t i = 0; i < LENGTH(layers); i++)
        if (has_positive(json_object_get(gltf_extension(json, layers[i][0]), layers[i][1])))
            gltf_warn_unread(gltf, layers[i][0]);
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
    if (gltf_extension(json, "KHR_materials_unlit"))
        m.flags |= MATERIAL_UNLIT;
    else if (!read_details(gltf, json, material, &m))
        return false;
    if (!read_transmission(gltf, gltf_extension(json, "KHR_materials_transmission"), material, &m))
        return false;
    warn_of_unread_layers(gltf, json);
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
