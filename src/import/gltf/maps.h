/* A material's textures: images, samplers and texture transforms. */
#pragma once

#include "import/gltf/material.h"

/* Calls texture_expect and texture_queue for the image of each texture. */
bool gltf_maps_expect(struct gltf *gltf);

/* Fills `map` from a textureInfo, which may be NULL, and notes its coordinates in `material`.
 * An image that is missing or cannot be decoded gives a warning and no map. */
bool gltf_map(struct gltf *gltf, const json_t *info, struct gltf_material *material,
              struct mesh_map *map);

/* Whether two maps have the same coordinates everywhere. */
bool gltf_maps_coincide(const struct mesh_map *a, const struct mesh_map *b);
