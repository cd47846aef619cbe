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

/* `reference` is a primitive's material, and may be NULL. */
bool gltf_material(struct gltf *gltf, const json_t *reference, struct gltf_material *material);
