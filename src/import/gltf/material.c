#include "import/gltf/material.h"

#include <string.h>

#include "base/macros.h"
#include "import/gltf/maps.h"
#include "import/gltf/specular.h"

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

static void read_transmission(const json_t *transmission, struct mesh_material *m)
{
    double share = CLAMP(gltf_number(transmission, "transmissionFactor", 0), 0, 1);
    if (json_object_get(transmission, "transmissionTexture"))
        share /= 2;
    if (!m->maps[MAP_METALLIC_ROUGHNESS].texture)
        share *= 1 - m->metallic;
    if (share <= 0)
        return;
    double alpha = m->alpha == ALPHA_BLEND ? m->base_color[3] : 1;
    m->base_color[3] = (float)(alpha * (1 - share * (1 - GLASS_ALPHA)));
    m->alpha = ALPHA_BLEND;
}

static bool load(struct gltf *gltf, const json_t *json, struct gltf_material *material)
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
    read_transmission(gltf_extension(json, "KHR_materials_transmission"), &m);
    material->id = builder_material(gltf->builder, &m);
    return true;
}

bool gltf_material(struct gltf *gltf, const json_t *reference, struct gltf_material *material)
{
    json_t *json;
    size_t index;
    *material = (struct gltf_material){0};
    if (!json_is_number(reference) || json_number_value(reference) < 0)
        return true;
    if (!gltf_follow(gltf, "materials", reference, &json, &index))
        return false;
    if (!gltf->materials[index].id && !load(gltf, json, &gltf->materials[index]))
        return false;
    *material = gltf->materials[index];
    return true;
}
