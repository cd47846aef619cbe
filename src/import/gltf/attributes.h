/* A primitive's arrays, from its accessors or from its Draco stream. */
#pragma once

#include "import/gltf/accessor.h"
#include "import/gltf/draco.h"

struct gltf_draco {
    bool decoded;
    struct draco_mesh mesh;
};

/* An array that the primitive lacks has no elements. */
bool gltf_attribute(struct gltf *gltf, const json_t *primitive, const char *name,
                    struct accessor *attribute);
bool gltf_indices(struct gltf *gltf, const json_t *primitive, struct accessor *indices);

/* The same for a name with a number, such as TEXCOORD_1. */
bool gltf_attribute_set(struct gltf *gltf, const json_t *primitive, const char *stem, unsigned set,
                        struct accessor *attribute);

/* What the primitive's Draco stream says it holds, without decoding it; 0 when it has none. */
bool gltf_draco_count(struct gltf *gltf, const json_t *primitive, uint64_t *count);
