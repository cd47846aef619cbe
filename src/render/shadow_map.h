/* The shadows that the key light casts on the model. A zeroed map is empty. */
#pragma once

#include "render/frame_state.h"
#include "render/visibility.h"

struct shadow_map {
    struct visibility depths; /* As the light sees them. */
    float darkness;
};

/* Aims the map at the frame's models. The caller then rasterises them into `depths`. */
void shadow_map_reset(struct shadow_map *map, const struct frame_state *state);
void shadow_map_finish(struct shadow_map *map);

/* The share of the key light that reaches a point in effect space. The fourth lane of `position`
 * is ignored, and `normal` need not be of unit length. */
float shadow_map_at(const struct shadow_map *map, quad position, quad normal);
