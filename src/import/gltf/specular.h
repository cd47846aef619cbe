/* Turns the specular-glossiness materials of older files into metallic-roughness ones. */
#pragma once

#include "import/gltf/document.h"

struct gltf_specular {
    float factors[4]; /* The specular colour, then glossiness. */
    bool mapped;      /* The file gives a map, even if `map` could not be loaded. */
    struct mesh_map map;
};

/* `material` comes with the diffuse colour and map as its base ones. */
bool gltf_specular_convert(struct gltf *gltf, const struct gltf_specular *specular,
                           struct mesh_material *material);
