/* An asset's textures with their mipmaps, each made when a frame first needs it. A zeroed set is
 * empty. */
#pragma once

#include "asset/asset.h"
#include "render/mipmap.h"

struct textures {
    struct mipmap *mipmaps; /* Two for each of the asset's: as data, and as colour. */
    size_t count, bytes;
};

/* Finds the mipmap of each of the material's maps, or NULL where it has none. They borrow the
 * asset's texels, so they serve only while this view of it lasts. */
void textures_find(struct textures *textures, struct thread_pool *threads,
                   const struct asset *asset, const struct mesh_material *material,
                   const struct mipmap *found[MAP_COUNT]);
void textures_finish(struct textures *textures);
