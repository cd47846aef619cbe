/* Groups primitives by material and closedness, keeping the file's order within each group. */
#pragma once

#include "mesh/draft.h"

/* Reorders `indices`, which are the mesh's, and gives it its batches, ranks and parts. `closed` is
 * from shells_init. */
void batches_sort(struct mesh *mesh, const struct draft *draft, const bool *closed,
                  uint32_t *indices);
