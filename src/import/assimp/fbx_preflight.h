/* Checks an FBX file against the limits before Assimp spends memory on it. */
#pragma once

#include "import/assimp/fbx_document.h"

bool fbx_preflight(const struct fbx *fbx, const struct source *source,
                   const struct builder *builder, struct error *err);
