/* Writes the records that a lighting program reads (shaders/lib/record.glsl): a point's attributes,
 * the texels of its maps, and the light that reaches it. They are only written, since they may be a
 * GPU's memory. */
#pragma once

#include "render/fragments.h"
#include "render/occlusion.h"
#include "render/shadow_map.h"

/* What dims the light. Either may be NULL. */
struct light_maps {
    const struct occlusion *occlusion;
    const struct shadow_map *shadow;
};

/* Writes a record for each fragment, or four if the key's program runs at every sample. */
void records_write_fragments(const struct visibility *visibility, const struct light_maps *light,
                             const struct draw *draw, const struct shader_key *key,
                             const struct fragment *fragments, size_t count, quad_bits *records);

/* Writes a record for each corner of `count` triangles. */
void records_write_corners(const struct draw *draw, const struct shader_key *key, size_t first,
                           size_t count, quad_bits *records);
