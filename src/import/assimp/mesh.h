/* Gives one of Assimp's meshes to the builder. */
#pragma once

#include "import/assimp/material.h"

/* What bends a mesh. */
struct assimp_bends {
    uint32_t *joints;                  /* The joint of each of its bones, or NO_INDEX. */
    const struct aiAnimMesh **targets; /* A target that is NULL changes nothing. */
    uint32_t target_count;
};

uint64_t assimp_count_primitives(const struct aiMesh *mesh);

/* Whether its vertex colours are drawn. */
bool assimp_is_painted(const struct assimp_model *model, const struct aiMesh *mesh);

/* `bends` is NULL for a rigid mesh. */
bool assimp_add_mesh(struct builder *builder, const struct aiMesh *mesh,
                     const struct assimp_bends *bends, bool painted, uint32_t material,
                     struct error *err);

/* Warns when Assimp, which keeps vertices as floats, has rounded the shape. */
void assimp_check_precision(const struct assimp_model *model);

/* Always false. */
bool assimp_refuse_index(struct error *err);
