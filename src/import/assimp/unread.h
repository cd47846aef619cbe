/* Warnings about what an FBX or Collada file has that would show, but is not read. */
#pragma once

#include "import/assimp/collada_document.h"
#include "import/assimp/fbx_document.h"

void unread_warn_fbx(const struct fbx *fbx, struct builder *builder);
void unread_warn_collada(const struct collada *collada, struct builder *builder);
