/* Chooses the level of detail for `detail=auto`. */
#pragma once

#include "scene/view.h"

/* The level of the mesh to draw; see levels_choose. `extent` is half its box in effect space. */
size_t detail_level(const struct scene *scene, const struct view *view, const struct mesh *mesh,
                    struct vec extent);
