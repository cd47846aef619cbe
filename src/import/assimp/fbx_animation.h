/* The blend shapes and takes of an FBX file. */
#pragma once

#include "import/assimp/fbx_document.h"
#include "import/assimp/scene.h"

/* The scene's objects must have been identified. */
void fbx_add_animations(const struct fbx *fbx, struct assimp_scene *scene);
