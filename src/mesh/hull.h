/* Picks the few positions that framing needs. */
#pragma once

#include "mesh/set.h"

enum { HULL_GRID = 40, HULL_MAX_POINTS = 6 * HULL_GRID * HULL_GRID };

/* Makes `hull`, a set of float[3], stand for these positions too. It holds every distinct position
 * when they are few, else the two ends of each column of a grid, along each axis. */
void hull_extend(struct set *hull, const float (*positions)[3], size_t count);
