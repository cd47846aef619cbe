/* The shadows that the key light casts on the model. A zeroed map is empty. */
#pragma once

#include "render/frame_state.h"
#include "render/interpolator.h"
#include "render/visibility.h"

struct shadow_map {
    struct visibility depths; /* As the light sees them. */
    float darkness;
};

/* Aims the map at the frame's models. The caller then rasterises them into `depths`. */
void shadow_map_reset(struct shadow_map *map, const struct frame_state *state);
void shadow_map_finish(struct shadow_map *map);

/* The share of the key light that reaches each point of a batch. The normals need not be of unit
 * length. `sides` multiplies them: 1 for a front, -1 for a back, and 0 for a point with neither. */
void shadow_map_read(const struct shadow_map *map, size_t count, float (*positions)[BATCH_POINTS],
                     float (*normals)[BATCH_POINTS], const float *sides, float *shares);
