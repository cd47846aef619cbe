/* Closes cracks that only rounding opened, as where a cylinder's last vertex is at sin(2 pi). */
#pragma once

#include "mesh/draft.h"

/* Merges vertices of edges without a twin that are within a millionth of the draft's radius.
 * Returns whether any corner changed. Every triangle keeps some area. */
bool seams_close(struct draft *draft, const uint32_t *twins);
