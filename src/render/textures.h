/* An asset's textures in GL, each uploaded when a frame first needs it. A zeroed set is empty. */
#pragma once

#include <GLES3/gl32.h>

#include "asset/asset.h"

struct textures {
    GLuint *names;              /* Two for each of the asset's: as data, and as colour. */
    GLuint samplers[MAP_COUNT]; /* Maps that share a texture may each wrap it their own way. */
    size_t count, bytes;
};

/* Binds each of the material's maps to the unit that has its kind's number. */
void textures_bind(struct textures *textures, const struct asset *asset,
                   const struct mesh_material *material);
void textures_finish(struct textures *textures);
