/* What a request chooses inside a model by name: a part, a clip, a camera, a variant, a material.
 */
#pragma once

#include "scene/timeline.h"

/* Sets `chosen` from `names` and `plate`. A refusal lists the names that the model has. */
bool selection_bind(struct scene *scene, const struct asset *asset, struct error *err);

/* For an asset that is only a picture: fits the camera to it, or refuses what needs a shape. */
bool selection_show_picture(struct timeline *timeline, const struct asset *asset,
                            struct error *err);

/* Makes the scene's camera the chosen one of the file, as the clip has it at the scene's time. It
 * looks at a point as far away as the centre of `rest`. */
void selection_aim_camera(struct scene *scene, const struct asset *asset,
                          const struct mesh_info *rest);

/* What the scene replaces of this material of the asset: nothing, if it chooses another. */
const struct material_override *selection_override(const struct scene *scene,
                                                   const struct asset *asset,
                                                   const struct mesh_material *material);
