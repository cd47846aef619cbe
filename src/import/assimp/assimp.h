/* The parts of reading FBX and Collada, which Assimp parses. */
#pragma once

#include <assimp/scene.h>

#include "import/reader.h"

/* Borrows everything. */
struct assimp_model {
    const struct aiScene *scene; /* Its indices are not checked. */
    const struct source *source;
    struct builder *builder;
    bool is_fbx;
    bool linear_colors; /* Of materials. Otherwise they are sRGB, as vertex colours are. */
};

/* Feeds every placed mesh to the builder, leaving out the root's transform: that is where Assimp
 * changes units and axes. */
bool assimp_place(const struct assimp_model *model, struct error *err);

/* Calls texture_expect for each map of each material. */
bool assimp_expect_textures(const struct assimp_model *model, struct error *err);

/* Sets `id` to the builder's material; 0 for one that Assimp made up. A `painted` mesh has vertex
 * colours, which take the place of the material's colour. Fails only at a limit. */
bool assimp_material(const struct assimp_model *model, unsigned index, bool painted, uint32_t *id,
                     struct error *err);

/* Whether the material names a picture for its colour. */
bool assimp_is_textured(const struct assimp_model *model, unsigned index);
