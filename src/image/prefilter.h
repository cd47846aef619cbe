/* Turns an equirectangular picture of the light all around into a map for image-based lighting:
 * the picture itself, and levels that are blurred by the GGX lobes of ever rougher surfaces. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "image/radiance.h"

/* Level k is for the roughness ((k + 2) / 10)², and level 0 also for any less. The last is the
 * cosine-weighted mean too, which is what a matte surface gathers.
 * shaders/lib/environment.glsl depends on these numbers, and on the sizes of the levels. */
enum { PREFILTER_LEVELS = 9, PREFILTER_MAX_WIDTH = 2048 };

struct prefilter_size {
    uint32_t width, height;
};

/* Holds no pointers. The levels follow one another, each by rows from the top, as GL_RGB9_E5. */
struct prefiltered_map {
    struct prefilter_size sharp; /* Of level 0, without its border. */
    uint32_t texels[];
};

/* Includes a border of one texel, which continues the level across its seam and its poles. */
struct prefilter_size prefilter_level_size(const struct prefiltered_map *map, int level);

size_t prefilter_map_bytes(const struct prefiltered_map *map);

/* Reads the rest of the picture, and appends a struct prefiltered_map. The same pixels always give
 * the same bytes. */
bool prefilter_append(struct buffer *out, struct radiance_reader *picture, struct error *err);
