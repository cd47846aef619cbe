/* The animations of a Collada file. */
#pragma once

#include "import/assimp/collada_document.h"
#include "import/assimp/scene.h"

/* The scene's objects must have been identified. */
void collada_add_animations(const struct collada *collada, struct assimp_scene *scene);
