/* Finds the objects of an FBX file that its author does not see. */
#pragma once

#include "import/assimp/fbx_document.h"
#include "import/assimp/scene.h"

/* Sets `hidden` on invisible objects, on those in hidden layers, and on coarser levels of detail.
 * Hides nothing if that would leave nothing to draw. The objects must have been identified. */
void fbx_hide_objects(const struct fbx *fbx, struct assimp_scene *scene);
