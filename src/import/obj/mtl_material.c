#include "import/obj/mtl_material.h"

#include "base/color.h"
#include "base/macros.h"
#include "import/texture/derived.h"
#include "import/texture/texture.h"

static double or_else(double value, double fallback)
{
    return isnan(value) ? fallback : value;
}

static double brightest(const double rgb[3])
{
    return fmax(rgb[0], fmax(rgb[1], rgb[2]));
}

/* A colour that the file leaves out counts as grey. */
static bool is_grey(const double rgb[3])
{
    return !(brightest(rgb) - fmin(rgb[0], fmin(rgb[1], rgb[2])) > 0.02);
}

static void set_color(const struct mtl_material *mtl, const double rgb[3], double full,
                      float linear[3])
{
    for (size_t i = 0; i < 3; i++) {
        double value = rgb[i] / full;
        bool encoded = mtl->dialect != DIALECT_BLENDER && value < 1;
        linear[i] = (float)(encoded ? color_to_linear(value) : fmin(value, 1e6));
    }
}

/* Exporters write black or a grey of their own beside a texture, so only a hue is kept there. */
static void set_base_color(const struct mtl_material *mtl, bool colored, float linear[3])
{
    double top = brightest(mtl->kd);
    if (colored && (is_grey(mtl->kd) || mtl->dialect != DIALECT_PLAIN || top <= 0))
        linear[0] = linear[1] = linear[2] = 1;
    else if (!isnan(top))
        set_color(mtl, mtl->kd, colored ? top : top >= 2 ? 255 : 1, linear);
}

static double roughness(const struct mtl_material *mtl)
{
    if (!isnan(mtl->pr))
        return mtl->pr;
    if (mtl->dialect == DIALECT_BLENDER && mtl->ns >= 0)
        return 1 - sqrt(fmin(mtl->ns / 1000, 1));
    if (brightest(mtl->ks) <= 0 || mtl->illum < 2)
        return 0.9;
    /* The microfacet lobe that is as wide as a Phong lobe of this exponent. */
    return mtl->ns >= 0 ? pow(2 / (mtl->ns + 2), 0.25) : 0.6;
}

static double stated_opacity(const struct mtl_material *mtl)
{
    return or_else(mtl->d, 1 - or_else(mtl->tr, 0));
}

/* Exporters disagree on which end of d and Tr is opaque, and few mean a surface to vanish. Before
 * version 2.8, Blender needed an opacity of 0 for a map to take its place. */
bool mtl_material_hides(const struct mtl_material *mtl)
{
    return mtl->dialect == DIALECT_BLENDER && stated_opacity(mtl) <= 0 &&
           !mtl->maps[SLOT_OPACITY].path.length;
}

static double opacity(const struct mtl_library *library, const struct mtl_material *mtl)
{
    if (stated_opacity(mtl) > 0)
        return stated_opacity(mtl);
    return mtl_material_hides(mtl) && library->hiding == HIDING_SOME ? 0 : 1;
}

static float to_float(double value)
{
    return (float)CLAMP(value, -1e9, 1e9);
}

/* The options count v from the bottom, and the mesh from the top. */
static struct mesh_map place(const struct mtl_map *map, uint32_t texture)
{
    uint32_t wrap = map->clamp ? WRAP_CLAMP : WRAP_REPEAT;
    if (!texture)
        return (struct mesh_map){0};
    return (struct mesh_map){
        .texture = texture,
        .wrap = {wrap, wrap},
        .transform = {{to_float(map->scale[0]), 0, to_float(map->offset[0])},
                      {0, to_float(map->scale[1]), to_float(1 - map->scale[1] - map->offset[1])}},
    };
}

bool mtl_material_expect(const struct mtl_library *library, const struct mtl_material *mtl,
                         struct error *err)
{
    struct source source = *library->source;
    source.model = *mtl->file;
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        struct word path = mtl->maps[i].path;
        if (path.length && !texture_expect_file(&source, word_copy(path).text, err))
            return false;
    }
    return true;
}

/* Paths count from the MTL file's folder. */
static bool load_maps(const struct mtl_library *library, const struct mtl_material *mtl,
                      uint32_t textures[SLOT_COUNT], struct error *err)
{
    struct source source = *library->source;
    source.model = *mtl->file;
    for (size_t i = 0; i < SLOT_COUNT; i++)
        if (mtl->maps[i].path.length)
            texture_queue_file(&source, word_copy(mtl->maps[i].path).text);
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        struct word path = mtl->maps[i].path;
        if (path.length &&
            !texture_load_file(&source, library->builder, word_copy(path).text, &textures[i], err))
            return false;
    }
    return texture_complete_normals(&source, library->builder, &textures[SLOT_NORMAL], err);
}

/* Without map_d the alpha of the colour image counts, as in the programs that show these files. */
static bool add_color(const struct mtl_library *library, const struct mtl_material *mtl,
                      const uint32_t textures[SLOT_COUNT], struct mesh_material *material,
                      struct error *err)
{
    uint32_t texture = textures[SLOT_COLOR], mask = textures[SLOT_OPACITY];
    const struct mtl_map *map = &mtl->maps[texture ? SLOT_COLOR : SLOT_OPACITY];
    if (mask && !texture_apply_mask(library->source, library->builder, mask, &texture, err))
        return false;
    material->maps[MAP_BASE_COLOR] = place(map, texture);
    material->base_color[3] = to_float(opacity(library, mtl));
    material->alpha = material->base_color[3] < 1
                          ? ALPHA_BLEND
                          : texture_alpha(library->source, library->builder, texture);
    return true;
}

static bool add_metal(const struct mtl_library *library, const struct mtl_material *mtl,
                      const uint32_t textures[SLOT_COUNT], struct mesh_material *material,
                      struct error *err)
{
    uint32_t metal = textures[SLOT_METALLIC], rough = textures[SLOT_ROUGHNESS], packed = 0;
    if ((metal || rough) &&
        !texture_pack_metal(library->source, library->builder, metal, rough, &packed, err))
        return false;
    material->maps[MAP_METALLIC_ROUGHNESS] =
        place(&mtl->maps[rough ? SLOT_ROUGHNESS : SLOT_METALLIC], packed);
    material->metallic = metal ? 1 : to_float(or_else(mtl->pm, 0));
    material->roughness = rough ? 1 : to_float(roughness(mtl));
    return true;
}

/* "bump" names heights or normals, as the exporter pleases. Heights are left out. */
static void add_normals(struct builder *builder, const struct mtl_material *mtl,
                        const uint32_t textures[SLOT_COUNT], struct mesh_material *material)
{
    enum mtl_slot slot = textures[SLOT_NORMAL] ? SLOT_NORMAL : SLOT_BUMP;
    if (slot == SLOT_BUMP && !texture_check_bump(builder, textures[slot]))
        return;
    material->maps[MAP_NORMAL] = place(&mtl->maps[slot], textures[slot]);
    material->normal_scale = to_float(mtl->maps[slot].strength);
}

static void add_emission(const struct mtl_material *mtl, uint32_t texture,
                         struct mesh_material *material)
{
    material->maps[MAP_EMISSIVE] = place(&mtl->maps[SLOT_EMISSION], texture);
    if (mtl->maps[SLOT_EMISSION].path.length && !texture)
        return;
    if (brightest(mtl->ke) > 0)
        set_color(mtl, mtl->ke, 1, material->emissive);
    else if (texture)
        set_color(mtl, (double[]){1, 1, 1}, 1, material->emissive);
}

/* Illumination models 6 and 7 are the ones with refraction. Blender names them for any metal with
 * an alpha, and other exporters name the models for glass without refraction for everything. */
static void add_refraction(const struct mtl_material *mtl, struct mesh_material *material)
{
    if ((mtl->illum != 6 && mtl->illum != 7) || !(mtl->ni > 1) || material->base_color[3] >= 1 ||
        mtl->dialect == DIALECT_BLENDER || mtl->maps[SLOT_OPACITY].path.length)
        return;
    material->layers.ior = to_float(mtl->ni);
    material->layers.transmission = 1 - material->base_color[3];
    material->base_color[3] = 1;
    material->alpha = ALPHA_OPAQUE;
}

bool mtl_material_build(const struct mtl_library *library, struct mtl_material *mtl, unsigned usage,
                        struct error *err)
{
    uint32_t textures[SLOT_COUNT] = {0};
    if (usage & MTL_MAPPED && !load_maps(library, mtl, textures, err))
        return false;
    if (mtl->maps[SLOT_COLOR].path.length && !textures[SLOT_COLOR] && is_grey(mtl->kd))
        return true;
    struct mesh_material material = mesh_default_material;
    material.name = mtl->listed;
    set_base_color(mtl, textures[SLOT_COLOR] || usage & MTL_PAINTED, material.base_color);
    add_normals(library->builder, mtl, textures, &material);
    add_emission(mtl, textures[SLOT_EMISSION], &material);
    if (!add_color(library, mtl, textures, &material, err) ||
        !add_metal(library, mtl, textures, &material, err))
        return false;
    add_refraction(mtl, &material);
    texture_fit_tiles(library->source, &material);
    mtl->textured[usage] = textures[SLOT_COLOR];
    mtl->ids[usage] = builder_material(library->builder, &material);
    return true;
}
