/* Works out a primitive's attributes at points of it, looks up its maps there, and writes the
 * records that a lighting program reads (shaders/lib/record.glsl). */
#pragma once

#include "render/fragments.h"
#include "render/occlusion.h"
#include "render/sampler.h"
#include "render/shadow_map.h"

/* What dims the light. Either may be NULL. */
struct light_maps {
    const struct occlusion *occlusion;
    const struct shadow_map *shadow;
};

/* Writes a record for each fragment, or four if the key's program runs at every sample. */
void interpolate_fragments(const struct visibility *visibility, const struct light_maps *light,
                           const struct draw *draw, const struct shader_key *key,
                           const struct fragment *fragments, size_t count, quad_bits *records);

/* Writes a record for each corner of `count` triangles. */
void interpolate_corners(const struct draw *draw, const struct shader_key *key, size_t first,
                         size_t count, quad_bits *records);

/* The material's alpha at the samples of at most SAMPLER_POINTS / SAMPLES fragments. */
void interpolate_alphas(const struct visibility *visibility, const struct draw *draw,
                        const struct fragment *fragments, size_t count, quad *alphas);
