/* A mesh's primitives, counted and then given to the builder. */
#pragma once

#include "import/gltf/bending.h"

/* The triangles, lines or points that it declares. Decodes no geometry. */
bool primitive_count(struct gltf *gltf, const json_t *json, uint64_t *count);

/* `bends` is NULL for a mesh that is placed as it is. */
bool primitive_add(struct gltf *gltf, const json_t *json, const struct gltf_bends *bends);
