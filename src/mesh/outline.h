/* Picks the few positions that framing needs. */
#pragma once

#include "mesh/set.h"

enum { OUTLINE_GRID = 40, OUTLINE_MAX_POINTS = 6 * OUTLINE_GRID * OUTLINE_GRID };

/* Fills the empty set `outline` with float[3]: every distinct position when they are few, else the
 * two ends of each column of a grid, along each axis. */
void outline_pick(struct set *outline, const float (*positions)[3], size_t count);
