#include "import/gltf/specular.h"

#include "base/color.h"
#include "base/macros.h"
#include "base/memory.h"
#include "import/gltf/maps.h"

/* What a surface that is not metal reflects head on. */
static const double DIELECTRIC = 0.04;

/* Above this metallic factor, a plain material is taken to be a metal. */
static const double METAL = 0.9;

enum { MAX_SIDE = 2048, LEVELS = 4096 };

static double brightness(const float rgb[3])
{
    return 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
}

/* Solves diffuse = base (1 - metallic) (1 - DIELECTRIC) and
 * specular = DIELECTRIC (1 - metallic) + base metallic for the metallic factor. */
static double solve_metallic(double diffuse, double specular)
{
    if (specular <= DIELECTRIC)
        return 0;
    double b = diffuse / (1 - DIELECTRIC) + specular - 2 * DIELECTRIC;
    double root = (sqrt(b * b + 4 * DIELECTRIC * (specular - DIELECTRIC)) - b) / (2 * DIELECTRIC);
    return CLAMP(root, 0, 1);
}

/* Makes the diffuse `color` the base colour, and returns the metallic factor. */
static double convert(float color[3], const float specular[3])
{
    double kept = 1 - MIN(MAX(MAX(specular[0], specular[1]), specular[2]), 1);
    double metallic = solve_metallic(brightness(color) * kept, brightness(specular));
    /* The sum of the two equations gives the base colour at any metallic factor. */
    for (size_t i = 0; i < 3 && metallic > 0; i++)
        color[i] =
            (float)(color[i] * kept / (1 - DIELECTRIC) + specular[i] - DIELECTRIC * (1 - metallic));
    return metallic;
}

struct layer {
    struct mesh_texture size;
    const uint8_t *texels;
    float values[4][256]; /* What each channel's bytes stand for, times its factor. */
};

static void layer_init(struct layer *layer, const struct builder *builder, uint32_t texture,
                       const float factors[4])
{
    layer->size = (struct mesh_texture){1, 1, 0};
    layer->texels =
        texture ? builder_texels(builder, texture, &layer->size) : (uint8_t *)"\xff\xff\xff\xff";
    for (size_t c = 0; c < 4; c++)
        for (int i = 0; i < 256; i++)
            layer->values[c][i] = factors[c] * (c < 3 ? color_to_linear(i / 255.0) : i / 255.0);
}

static void sample(const struct layer *layer, struct mesh_texture grid, size_t place, float out[4])
{
    size_t x = place % grid.width * layer->size.width / grid.width;
    size_t y = place / grid.width * layer->size.height / grid.height;
    for (size_t c = 0; c < 4; c++)
        out[c] = layer->values[c][layer->texels[4 * (y * layer->size.width + x) + c]];
}

static unsigned quantise(double value, unsigned top)
{
    return value > 0 ? (unsigned)(MIN(value, 1) * top + 0.5) : 0;
}

static void convert_texels(const struct layer layers[2], struct mesh_texture grid,
                           uint8_t (*base)[4], uint8_t (*metal)[4])
{
    uint8_t encoded[LEVELS];
    for (int i = 0; i < LEVELS; i++)
        encoded[i] = quantise(color_to_srgb(i / (LEVELS - 1.0)), 255);
    for (size_t i = 0; i < (size_t)grid.width * grid.height; i++) {
        float color[4], specular[4];
        sample(&layers[0], grid, i, color);
        sample(&layers[1], grid, i, specular);
        metal[i][1] = quantise(1 - specular[3], 255);
        metal[i][2] = quantise(convert(color, specular), 255);
        metal[i][3] = 255;
        for (size_t c = 0; c < 3; c++)
            base[i][c] = encoded[quantise(color[c], LEVELS - 1)];
        base[i][3] = quantise(color[3], 255);
    }
}

static bool convert_maps(struct gltf *gltf, const struct gltf_specular *specular,
                         struct mesh_material *m)
{
    struct layer layers[2];
    layer_init(&layers[0], gltf->builder, m->maps[MAP_BASE_COLOR].texture, m->base_color);
    layer_init(&layers[1], gltf->builder, specular->map.texture, specular->factors);
    struct mesh_texture grid = {
        .width = MIN(MAX(layers[0].size.width, layers[1].size.width), MAX_SIDE),
        .height = MIN(MAX(layers[0].size.height, layers[1].size.height), MAX_SIDE),
    };
    size_t count = (size_t)grid.width * grid.height;
    if (!gltf_count_unpacked(gltf, 2 * 4 * count))
        return false;
    uint8_t(*texels)[4] = memory_alloc(2 * count, sizeof *texels);
    convert_texels(layers, grid, texels, texels + count);
    const enum mesh_map_kind kinds[] = {MAP_BASE_COLOR, MAP_METALLIC_ROUGHNESS};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        m->maps[kinds[i]] = specular->map;
        m->maps[kinds[i]].texture =
            builder_texture(gltf->builder, grid.width, grid.height, texels[i * count]);
    }
    free(texels);
    for (size_t c = 0; c < 4; c++)
        m->base_color[c] = 1;
    m->metallic = m->roughness = 1;
    return true;
}

bool gltf_specular_convert(struct gltf *gltf, const struct gltf_specular *specular,
                           struct mesh_material *m)
{
    const struct mesh_map *diffuse = &m->maps[MAP_BASE_COLOR];
    if (specular->map.texture && (!diffuse->texture || gltf_maps_coincide(diffuse, &specular->map)))
        return convert_maps(gltf, specular, m);
    m->roughness = 1 - specular->factors[3] / (specular->mapped ? 2.0f : 1.0f);
    /* The factors of a map are only its upper bounds, and alone would make everything a mirror. */
    if (specular->mapped && !specular->map.texture)
        return true;

    float metal[3] = {m->base_color[0], m->base_color[1], m->base_color[2]};
    double metallic = convert(metal, specular->factors);
    if (metallic > METAL && !diffuse->texture && !specular->mapped) {
        memcpy(m->base_color, metal, sizeof metal);
        m->metallic = (float)metallic;
        return true;
    }
    /* A dielectric with this specular colour reflects exactly what the file asks for. */
    for (size_t i = 0; i < 3; i++)
        m->layers.specular_color[i] = (float)(specular->factors[i] / DIELECTRIC);
    m->maps[MAP_SPECULAR_COLOR] = specular->map;
    return true;
}
