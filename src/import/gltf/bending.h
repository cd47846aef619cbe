/* The joints, weights and morph targets of a primitive's vertices. */
#pragma once

#include "import/gltf/accessor.h"

/* Which of the two some node applies to a mesh. */
struct gltf_bends {
    bool skin, morphs;
};

/* Zeroed, it is empty. */
struct bending {
    struct buffer joint_sets, targets;
    struct buffer influences, deltas; /* Of the latest vertex. */
};

bool bending_init(struct bending *bending, struct gltf *gltf, const json_t *primitive,
                  struct gltf_bends bends);
void bending_finish(struct bending *bending);

/* What it points at lasts until the next call. */
struct bending_vertex bending_read(struct bending *bending, uint64_t vertex, struct vec position);
