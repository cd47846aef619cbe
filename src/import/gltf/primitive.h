/* A mesh's primitives, counted and then placed in the scene. */
#pragma once

#include "import/gltf/pose.h"

/* How one node shows its mesh. */
struct placement {
    struct transform world;
    const json_t *weights; /* Of morph targets; may be NULL. */
    struct skin skin;
    uint64_t instance_count;
    struct accessor translations, rotations, scales; /* Of instances; any may have no elements. */
};

/* The triangles, lines or points that it declares. Decodes no geometry. */
bool primitive_count(struct gltf *gltf, const json_t *json, uint64_t *count);

/* Gives every instance to the builder. */
bool primitive_place(struct gltf *gltf, const json_t *json, const struct placement *placement);
