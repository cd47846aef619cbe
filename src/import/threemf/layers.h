/* Blends the layers of a multiproperty into the one colour or texture that a material can have. */
#pragma once

#include "import/threemf/document.h"

struct layer {
    const struct image *image; /* NULL for a plain colour. */
    uint32_t texture;          /* The image's, in the builder. */
    uint32_t multiplies;       /* When 0, it is blended over the layers beneath by its alpha. */
    float color[4];            /* With an image, only alpha counts: the least that any texel has. */
};

/* Layers from the bottom up. The struct has no padding, so it can be compared bytewise. */
struct stack {
    uint32_t count;
    uint32_t name; /* The mesh_material.name of the base material among them. */
    struct layer layers[MAX_LAYERS + 1];
};

/* Lays linear `rgba` over `rgb`. */
static inline void layers_blend(float rgb[3], const float rgba[4], bool multiplies)
{
    for (size_t i = 0; i < 3; i++)
        rgb[i] = multiplies ? rgb[i] * rgba[i] : rgb[i] + (rgba[i] - rgb[i]) * rgba[3];
}

/* The map that shows one layer alone. */
struct mesh_map layers_map(const struct layer *layer);

/* Adds a texture of the whole stack, tiled like `top`, its highest image. Takes the work, in
 * texels, out of `budget`; false when that is too small. */
bool layers_bake(struct builder *builder, const struct stack *stack, const struct layer *top,
                 uint64_t *budget, struct mesh_map *map);
