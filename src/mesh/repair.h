/* Turns a draft into a mesh: welds cracks, orients shells, makes normals and sorts batches. */
#pragma once

#include "mesh/draft.h"

/* The draft must hold a primitive, and can only be finished afterward. The caller owns `mesh`. */
void repair_draft(struct draft *draft, struct mesh *mesh);
