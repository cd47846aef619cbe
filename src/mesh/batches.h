/* Groups primitives by material and closedness, keeping the file's order within each group. */
#pragma once

#include "mesh/draft.h"

struct batches {
    struct buffer list;      /* struct mesh_batch */
    struct buffer materials; /* struct mesh_material: those in use. */
    uint32_t *ranks;         /* NULL when no triangle moved. */
};

/* Reorders `indices`, from vertices_init. `closed` is from shells_init. */
void batches_init(struct batches *batches, const struct builder *draft, const bool *closed,
                  uint32_t *indices);
void batches_finish(struct batches *batches);
