/* Materials and their textures, given to the builder when a primitive first uses them. */
#pragma once

#include "import/gltf/document.h"

struct gltf_image {
    bool loaded;
    uint32_t texture;
};

/* Zeroed, it is no material. */
struct gltf_material {
    uint32_t id;
    size_t uv_set_count;
    unsigned uv_sets[2]; /* The n of each TEXCOORD_n that becomes one of the mesh's two sets. */
};

/* Gives the builder the names of the file's materials and variants. */
void gltf_name_materials(struct gltf *gltf);

/* The primitive's material. The builder is also told what its variants put in its place. */
bool gltf_material(struct gltf *gltf, const json_t *primitive, struct gltf_material *material);
