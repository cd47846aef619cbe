/* Turns Assimp's materials, which are mostly Phong's, into metallic-roughness ones. */
#pragma once

#include <assimp/scene.h>

#include "import/reader.h"

/* Borrows everything. */
struct assimp_model {
    const struct aiScene *scene;
    const struct source *source;
    struct builder *builder;
    bool is_fbx;
    bool linear_colors; /* Of materials. Otherwise they are sRGB, as vertex colours are. */
};

/* Calls texture_expect for each map of each material. */
bool assimp_expect_textures(const struct assimp_model *model, struct error *err);

/* Lists the file's materials, and sets the mesh_material.name of each in `names`. */
void assimp_name_materials(const struct assimp_model *model, uint32_t *names);

/* Sets `id` to the builder's material; 0 for one that Assimp made up. A `painted` mesh has vertex
 * colours, which take the place of the material's colour. Fails only at a limit. */
bool assimp_material(const struct assimp_model *model, unsigned index, uint32_t name, bool painted,
                     uint32_t *id, struct error *err);

/* Whether the material names a picture for its colour. */
bool assimp_is_textured(const struct assimp_model *model, unsigned index);
