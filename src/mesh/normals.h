/* Makes normals that keep curves smooth, creases crisp and flat faces flat. */
#pragma once

#include "mesh/draft.h"

/* A position, with the normal that some of the corners there share. */
struct fan {
    uint32_t position;
    float normal[3];
};

/* Appends to `fans`, and writes the index of each corner's fan. Cuts `twins` at the creases.
 * Needs the draft's radius. `repeats` is as in struct shells. */
void normals_compute(const struct draft *draft, uint32_t *twins, const struct buffer *repeats,
                     struct buffer *fans, uint32_t *corner_fans);
