#include "import/gltf/maps.h"

#include <stdio.h>

#include "base/macros.h"
#include "import/gltf/buffers.h"
#include "import/texture/texture.h"

enum { NEAREST = 9728, CLAMP_TO_EDGE = 33071, MIRRORED_REPEAT = 33648 };

static bool load_image(struct gltf *gltf, const json_t *image, size_t index, uint32_t *texture)
{
    const char *uri = gltf_text(image, "uri"), *name = gltf_text(image, "name");
    const json_t *view = json_object_get(image, "bufferView");
    if (!view && !gltf_uri_is_data(uri))
        return texture_load_file(gltf->source, gltf->builder, gltf_uri_path(gltf, uri), texture,
                                 gltf->err);
    struct bytes bytes;
    if (!view)
        bytes = gltf_uri_data(gltf, uri);
    else if (!gltf_view(gltf, view, &bytes, NULL))
        return false;
    char numbered[32];
    snprintf(numbered, sizeof numbered, "image %zu", index);
    return texture_load(gltf->source, gltf->builder, *name ? name : numbered, bytes, texture,
                        gltf->err);
}

/* Picks a texture's image. A PNG or JPEG beside a KTX2 or AVIF image is usually its original, and
 * needs no further library. */
static const json_t *choose_image(const json_t *texture)
{
    const json_t *holders[] = {
        gltf_extension(texture, "EXT_texture_webp"),
        texture,
        gltf_extension(texture, "KHR_texture_basisu"),
        gltf_extension(texture, "EXT_texture_avif"),
    };
    for (size_t i = 0; i < LENGTH(holders); i++)
        if (json_object_get(holders[i], "source"))
            return json_object_get(holders[i], "source");
    return NULL;
}

static bool expect_image(struct gltf *gltf, const json_t *image)
{
    enum { HEAD_SIZE = 1 << 17 };
    const char *uri = gltf_text(image, "uri");
    const json_t *view = json_object_get(image, "bufferView");
    struct bytes bytes;
    if (view)
        return gltf_view(gltf, view, &bytes, NULL) &&
               texture_expect(gltf->source, bytes, gltf->err);
    if (!gltf_uri_is_data(uri))
        return texture_expect_file(gltf->source, gltf_uri_path(gltf, uri), gltf->err);
    size_t length = strnlen(uri, HEAD_SIZE);
    char *head = memcpy(gltf_alloc(gltf, length + 1, 1), uri, length);
    return texture_expect(gltf->source, gltf_uri_data(gltf, head), gltf->err);
}

/* A data URI is left out, since it has only been decoded as far as its image's header. */
static bool queue_image(struct gltf *gltf, const json_t *image)
{
    const char *uri = gltf_text(image, "uri");
    const json_t *view = json_object_get(image, "bufferView");
    struct bytes bytes;
    if (view && !gltf_view(gltf, view, &bytes, NULL))
        return false;
    if (view)
        texture_queue(gltf->source, bytes);
    else if (!gltf_uri_is_data(uri))
        texture_queue_file(gltf->source, gltf_uri_path(gltf, uri));
    return true;
}

static bool for_each_image(struct gltf *gltf, bool (*step)(struct gltf *, const json_t *))
{
    const json_t *textures = json_object_get(gltf->root, "textures");
    const json_t *images = json_object_get(gltf->root, "images");
    bool *seen = gltf_alloc_each(gltf, "images", sizeof *seen);
    for (size_t i = 0; i < json_array_size(textures); i++) {
        const json_t *reference = choose_image(json_array_get(textures, i));
        double index = json_number_value(reference);
        if (!reference || index < 0 || index >= (double)json_array_size(images) ||
            seen[(size_t)index])
            continue;
        seen[(size_t)index] = true;
        if (!step(gltf, json_array_get(images, (size_t)index)))
            return false;
    }
    return true;
}

bool gltf_maps_expect(struct gltf *gltf)
{
    return for_each_image(gltf, expect_image) && for_each_image(gltf, queue_image);
}

static bool find_texture(struct gltf *gltf, const json_t *texture, uint32_t *id)
{
    const json_t *reference = choose_image(texture);
    json_t *json;
    size_t index;
    if (!reference) {
        builder_warn(gltf->builder, "a texture has no image in a format that is read");
        return true;
    }
    if (!gltf_follow(gltf, "images", reference, &json, &index))
        return false;
    struct gltf_image *image = &gltf->images[index];
    if (!image->loaded && !load_image(gltf, json, index, &image->texture))
        return false;
    image->loaded = true;
    *id = image->texture;
    return true;
}

static enum mesh_wrap wrap_of(uint64_t code)
{
    return code == CLAMP_TO_EDGE ? WRAP_CLAMP : code == MIRRORED_REPEAT ? WRAP_MIRROR : WRAP_REPEAT;
}

static void read_sampler(const struct gltf *gltf, const json_t *texture, struct mesh_map *map)
{
    if (!json_object_get(texture, "sampler"))
        return;
    const json_t *sampler =
        json_array_get(json_object_get(gltf->root, "samplers"), gltf_size(texture, "sampler"));
    map->wrap[0] = wrap_of(gltf_size(sampler, "wrapS"));
    map->wrap[1] = wrap_of(gltf_size(sampler, "wrapT"));
    map->nearest = gltf_size(sampler, "magFilter") == NEAREST;
}

static void read_transform(const json_t *transform, struct mesh_map *map)
{
    double offset[2] = {0, 0}, scale[2] = {1, 1}, angle = gltf_number(transform, "rotation", 0);
    gltf_numbers(transform, "offset", offset, 2);
    gltf_numbers(transform, "scale", scale, 2);
    vec_to_floats((struct vec){scale[0] * cos(angle), scale[1] * sin(angle), offset[0]},
                  map->transform[0]);
    vec_to_floats((struct vec){-scale[0] * sin(angle), scale[1] * cos(angle), offset[1]},
                  map->transform[1]);
}

static bool take_uv_set(struct gltf_material *material, unsigned set, uint32_t *slot)
{
    for (*slot = 0; *slot < material->uv_set_count; (*slot)++)
        if (material->uv_sets[*slot] == set)
            return true;
    if (*slot == LENGTH(material->uv_sets))
        return false;
    material->uv_sets[material->uv_set_count++] = set;
    return true;
}

bool gltf_map(struct gltf *gltf, const json_t *info, struct gltf_material *material,
              struct mesh_map *map)
{
    json_t *texture;
    /* Some exporters write an index of -1 for no texture. */
    if (gltf_number(info, "index", -1) < 0)
        return true;
    if (!gltf_follow(gltf, "textures", json_object_get(info, "index"), &texture, NULL) ||
        !find_texture(gltf, texture, &map->texture))
        return false;
    if (!map->texture)
        return true;
    const json_t *transform = gltf_extension(info, "KHR_texture_transform");
    read_sampler(gltf, texture, map);
    read_transform(transform, map);
    uint64_t set = gltf_size(json_object_get(transform, "texCoord") ? transform : info, "texCoord");
    if (!take_uv_set(material, (unsigned)set, &map->uv_set)) {
        builder_warn(gltf->builder, "a material's maps use more than two sets of texture "
                                    "coordinates; those on the others are left out");
        *map = (struct mesh_map){0};
    }
    return true;
}

bool gltf_maps_coincide(const struct mesh_map *a, const struct mesh_map *b)
{
    bool same = a->uv_set == b->uv_set;
    for (size_t i = 0; i < 6; i++)
        same &= a->transform[i / 3][i % 3] == b->transform[i / 3][i % 3];
    return same;
}
