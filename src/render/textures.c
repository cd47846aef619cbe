#include "render/textures.h"

#include "base/memory.h"

static bool holds_color(enum mesh_map_kind kind)
{
    return kind == MAP_BASE_COLOR || kind == MAP_EMISSIVE || kind == MAP_SPECULAR_COLOR ||
           kind == MAP_SHEEN_COLOR;
}

static const struct mipmap *find(struct textures *textures, struct thread_pool *threads,
                                 const struct asset *asset, size_t index, bool is_color)
{
    if (!textures->mipmaps) {
        textures->count = 2 * asset->texture_count;
        textures->mipmaps = memory_alloc(textures->count, sizeof *textures->mipmaps);
    }
    const struct mesh_texture *texture = &asset->textures[index];
    const uint32_t *texels = (const void *)(asset->texels + texture->first_texel);
    struct mipmap *mipmap = &textures->mipmaps[2 * index + is_color];
    if (mipmap->level_count == 0) {
        mipmap_init(mipmap, threads, texels, (int)texture->width, (int)texture->height, is_color);
        textures->bytes += mipmap->bytes;
    }
    mipmap->levels[0] = texels;
    return mipmap;
}

void textures_find(struct textures *textures, struct thread_pool *threads,
                   const struct asset *asset, const struct mesh_material *material,
                   const struct mipmap *found[MAP_COUNT])
{
    for (enum mesh_map_kind kind = 0; kind < MAP_COUNT; kind++) {
        uint32_t number = material->maps[kind].texture;
        found[kind] = number ? find(textures, threads, asset, number - 1, holds_color(kind)) : NULL;
    }
}

void textures_finish(struct textures *textures)
{
    for (size_t i = 0; i < textures->count; i++)
        mipmap_finish(&textures->mipmaps[i]);
    free(textures->mipmaps);
    *textures = (struct textures){0};
}
