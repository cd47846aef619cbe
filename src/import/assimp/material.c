#include "import/assimp/material.h"

#include <assimp/material.h>
#include <stdlib.h>
#include <string.h>

#include "base/color.h"
#include "base/macros.h"
#include "import/texture/derived.h"
#include "import/texture/texture.h"

static float get_number(const struct aiMaterial *from, const char *key, unsigned type,
                        unsigned index, float otherwise)
{
    aiGetMaterialFloatArray(from, key, type, index, &otherwise, NULL);
    return otherwise;
}

static void get_color(const struct assimp_model *model, const struct aiMaterial *from,
                      const char *key, unsigned type, unsigned index, float rgb[3])
{
    struct aiColor4D color;
    if (aiGetMaterialColor(from, key, type, index, &color) != aiReturn_SUCCESS)
        return;
    const float given[] = {color.r, color.g, color.b};
    for (size_t i = 0; i < 3; i++)
        rgb[i] = model->linear_colors ? given[i] : (float)color_to_linear(given[i]);
}

static bool get_path(const struct aiMaterial *from, enum aiTextureType type, struct aiString *path)
{
    return aiGetMaterialString(from, AI_MATKEY_TEXTURE(type, 0), path) == aiReturn_SUCCESS &&
           path->length;
}

static const char *last_part(const char *path)
{
    for (const char *at = path; *at; at++)
        if (*at == '/' || *at == '\\')
            path = at + 1;
    return path;
}

/* A material names an embedded picture by "*" and its number, or by the path that it once had. */
static const struct aiTexture *find_embedded(const struct aiScene *scene, const char *path)
{
    if (*path == '*') {
        unsigned long index = strtoul(path + 1, NULL, 10);
        return index < scene->mNumTextures ? scene->mTextures[index] : NULL;
    }
    const struct aiTexture *same_name = NULL;
    for (unsigned i = 0; i < scene->mNumTextures; i++) {
        const char *name = scene->mTextures[i]->mFilename.data;
        if (strcmp(name, path) == 0)
            return scene->mTextures[i];
        if (strcmp(last_part(name), last_part(path)) == 0)
            same_name = scene->mTextures[i];
    }
    return same_name;
}

/* False when the picture is not in the model's file. */
static bool find_image(const struct aiScene *scene, const char *path, struct bytes *image)
{
    const struct aiTexture *embedded = find_embedded(scene, path);
    /* A height of 0 marks the bytes of an image file. */
    if (!embedded || embedded->mHeight || !embedded->pcData)
        return false;
    *image = (struct bytes){(const uint8_t *)embedded->pcData, embedded->mWidth};
    return true;
}

static bool load_texture(const struct assimp_model *model, const char *path, uint32_t *texture,
                         struct error *err)
{
    struct bytes image;
    return find_image(model->scene, path, &image)
               ? texture_load(model->source, model->builder, path, image, texture, err)
               : texture_load_file(model->source, model->builder, path, texture, err);
}

bool assimp_expect_textures(const struct assimp_model *model, struct error *err)
{
    bool ok = true;
    for (unsigned i = 0; ok && i < model->scene->mNumMaterials; i++)
        for (unsigned type = aiTextureType_DIFFUSE; ok && type < aiTextureType_UNKNOWN; type++) {
            struct aiString path;
            struct bytes image;
            if (get_path(model->scene->mMaterials[i], type, &path))
                ok = find_image(model->scene, path.data, &image)
                         ? texture_expect(model->source, image, err)
                         : texture_expect_file(model->source, path.data, err);
        }
    return ok;
}

/* Exporters list maps of other kinds too, which are not drawn. */
static void queue_textures(const struct assimp_model *model, const struct aiMaterial *from)
{
    static const enum aiTextureType drawn[] = {
        aiTextureType_BASE_COLOR,        aiTextureType_DIFFUSE,        aiTextureType_NORMAL_CAMERA,
        aiTextureType_NORMALS,           aiTextureType_EMISSION_COLOR, aiTextureType_EMISSIVE,
        aiTextureType_AMBIENT_OCCLUSION, aiTextureType_OPACITY,        aiTextureType_METALNESS,
        aiTextureType_DIFFUSE_ROUGHNESS, aiTextureType_HEIGHT,
    };
    for (size_t i = 0; i < LENGTH(drawn); i++) {
        struct aiString path;
        struct bytes image;
        if (!get_path(from, drawn[i], &path))
            continue;
        if (find_image(model->scene, path.data, &image))
            texture_queue(model->source, image);
        else
            texture_queue_file(model->source, path.data);
    }
}

static enum mesh_wrap to_wrap(float mode)
{
    if (mode == aiTextureMapMode_Clamp || mode == aiTextureMapMode_Decal)
        return WRAP_CLAMP;
    return mode == aiTextureMapMode_Mirror ? WRAP_MIRROR : WRAP_REPEAT;
}

/* The file's scale and shift are for a v that runs upward. */
static void read_placement(const struct assimp_model *model, const struct aiMaterial *from,
                           enum aiTextureType type, struct mesh_map *map)
{
    float given[5] = {0, 0, 1, 1, 0};
    aiGetMaterialFloatArray(from, AI_MATKEY_UVTRANSFORM(type, 0), given,
                            &(unsigned){LENGTH(given)});
    const float *shift = given, *scale = given + 2, rotation = given[4];
    if (rotation != 0)
        builder_warn(model->builder,
                     "a texture's rotation is ignored; apply it to the texture coordinates");
    const float rows[2][3] = {{scale[0], 0, shift[0]}, {0, scale[1], 1 - scale[1] - shift[1]}};
    memcpy(map->transform, rows, sizeof rows);
    map->uv_set = get_number(from, AI_MATKEY_UVWSRC(type, 0), 0) == 1;
    map->wrap[0] = to_wrap(get_number(from, AI_MATKEY_MAPPINGMODE_U(type, 0), 0));
    map->wrap[1] = to_wrap(get_number(from, AI_MATKEY_MAPPINGMODE_V(type, 0), 0));
}

static bool read_maps(const struct assimp_model *model, const struct aiMaterial *from,
                      struct mesh_material *to, struct error *err)
{
    static const struct {
        enum aiTextureType type;
        enum mesh_map_kind kind;
    } slots[] = {
        {aiTextureType_BASE_COLOR, MAP_BASE_COLOR},
        {aiTextureType_DIFFUSE, MAP_BASE_COLOR},
        {aiTextureType_NORMAL_CAMERA, MAP_NORMAL},
        {aiTextureType_NORMALS, MAP_NORMAL},
        {aiTextureType_HEIGHT, MAP_NORMAL},
        {aiTextureType_EMISSION_COLOR, MAP_EMISSIVE},
        {aiTextureType_EMISSIVE, MAP_EMISSIVE},
        {aiTextureType_AMBIENT_OCCLUSION, MAP_OCCLUSION},
    };
    for (size_t i = 0; i < LENGTH(slots); i++) {
        struct mesh_map *map = &to->maps[slots[i].kind];
        struct aiString path;
        if (map->texture || !get_path(from, slots[i].type, &path))
            continue;
        if (!load_texture(model, path.data, &map->texture, err))
            return false;
        /* Exporters put normals and heights in any of these slots. */
        if (slots[i].kind == MAP_NORMAL && !texture_check_bump(model->builder, map->texture))
            map->texture = 0;
        read_placement(model, from, slots[i].type, map);
    }
    return true;
}

static bool load_slot(const struct assimp_model *model, const struct aiMaterial *from,
                      enum aiTextureType type, uint32_t *texture, struct error *err)
{
    struct aiString path;
    *texture = 0;
    return !get_path(from, type, &path) || load_texture(model, path.data, texture, err);
}

static bool read_opacity(const struct assimp_model *model, const struct aiMaterial *from,
                         struct mesh_material *to, struct error *err)
{
    struct mesh_map *map = &to->maps[MAP_BASE_COLOR];
    uint32_t mask;
    if (!load_slot(model, from, aiTextureType_OPACITY, &mask, err))
        return false;
    if (mask && !map->texture)
        read_placement(model, from, aiTextureType_OPACITY, map);
    if (mask && mask != map->texture &&
        !texture_apply_mask(model->source, model->builder, mask, &map->texture, err))
        return false;
    /* FBX always links a picture that is meant for opacity; Collada exporters often do not. */
    if (map->texture && (mask || !model->is_fbx))
        to->alpha = texture_alpha(model->source, model->builder, map->texture);
    /* Exporters disagree on which end of the scale is opaque, and none means a model to be unseen.
     */
    float factor = model->is_fbx ? get_number(from, AI_MATKEY_TRANSPARENCYFACTOR, 0) : 0;
    float opacity = get_number(from, AI_MATKEY_OPACITY, 1 - factor);
    if (opacity > 0.01f && opacity < 0.99f) {
        to->base_color[3] = opacity;
        to->alpha = ALPHA_BLEND;
    }
    return true;
}

static bool read_metal(const struct assimp_model *model, const struct aiMaterial *from,
                       struct mesh_material *to, struct error *err)
{
    struct mesh_map *map = &to->maps[MAP_METALLIC_ROUGHNESS];
    uint32_t metallic, roughness;
    if (!load_slot(model, from, aiTextureType_METALNESS, &metallic, err) ||
        !load_slot(model, from, aiTextureType_DIFFUSE_ROUGHNESS, &roughness, err))
        return false;
    to->metallic = metallic ? 1 : get_number(from, AI_MATKEY_METALLIC_FACTOR, 0);
    if (!metallic && !roughness)
        return true;
    to->roughness = roughness ? 1 : to->roughness;
    read_placement(model, from,
                   metallic ? aiTextureType_METALNESS : aiTextureType_DIFFUSE_ROUGHNESS, map);
    return texture_pack_metal(model->source, model->builder, metallic, roughness, &map->texture,
                              err);
}

/* From the width of a Phong highlight, but short of a mirror: the exponent is often a leftover. */
static float read_roughness(const struct aiMaterial *from)
{
    float exponent = fmaxf(get_number(from, AI_MATKEY_SHININESS, 0), 0);
    return CLAMP(powf(2 / (exponent + 2), 0.25f), 0.3f, 0.8f);
}

/* Its 3DS importer has a name of its own for this. */
static bool is_assimp_default(const struct aiMaterial *from)
{
    struct aiString name;
    return aiGetMaterialString(from, AI_MATKEY_NAME, &name) == aiReturn_SUCCESS &&
           (strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) == 0 ||
            strcmp(name.data, "%%%DEFAULT") == 0);
}

void assimp_name_materials(const struct assimp_model *model, uint32_t *names)
{
    for (unsigned i = 0; i < model->scene->mNumMaterials; i++) {
        const struct aiMaterial *from = model->scene->mMaterials[i];
        struct aiString name = {0};
        aiGetMaterialString(from, AI_MATKEY_NAME, &name);
        if (!is_assimp_default(from))
            names[i] = 1 + builder_name(model->builder, LIST_MATERIALS, name.data);
    }
}

bool assimp_is_textured(const struct assimp_model *model, unsigned index)
{
    const struct aiMaterial *from = model->scene->mMaterials[index];
    struct aiString path;
    return (get_path(from, aiTextureType_BASE_COLOR, &path) ||
            get_path(from, aiTextureType_DIFFUSE, &path)) &&
           (find_embedded(model->scene, path.data) || source_find(model->source, path.data));
}

bool assimp_material(const struct assimp_model *model, unsigned index, uint32_t name, bool painted,
                     uint32_t *id, struct error *err)
{
    const struct aiMaterial *from = model->scene->mMaterials[index];
    struct mesh_material to = mesh_default_material;
    to.name = name;
    *id = 0;
    if (is_assimp_default(from) && !assimp_is_textured(model, index))
        return true;
    queue_textures(model, from);
    if (!read_maps(model, from, &to, err))
        return false;
    get_color(model, from, AI_MATKEY_COLOR_DIFFUSE, to.base_color);
    get_color(model, from, AI_MATKEY_BASE_COLOR, to.base_color);
    get_color(model, from, AI_MATKEY_COLOR_EMISSIVE, to.emissive);
    for (size_t i = 0; i < 3; i++) {
        if (painted || to.maps[MAP_BASE_COLOR].texture)
            to.base_color[i] = 1;
        if (to.maps[MAP_EMISSIVE].texture)
            to.emissive[i] = 1;
    }
    to.roughness = read_roughness(from);
    if (!read_metal(model, from, &to, err) || !read_opacity(model, from, &to, err))
        return false;
    texture_fit_tiles(model->source, &to);
    *id = builder_material(model->builder, &to);
    return true;
}
