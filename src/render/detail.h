/* Chooses the level of detail for `detail=auto`. */
#pragma once

#include "scene/view.h"

/* How sharply the glossiest material that the asset is drawn with reflects, from 0 to 1.
 * `materials` gives the one that is drawn for each of the asset's. */
double detail_gloss(const struct scene *scene, const struct asset *asset,
                    const uint32_t *materials);

/* The errors that would not show, for levels_choose. False when no level may be drawn. */
bool detail_tolerance(const struct scene *scene, struct view view, const struct mesh_info *rest,
                      double gloss, struct mesh_errors *tolerated);
