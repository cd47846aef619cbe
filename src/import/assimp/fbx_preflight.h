/* Checks an FBX file against the limits before Assimp spends memory on it. */
#pragma once

#include "import/reader.h"

/* Stops early at damage, which is left for Assimp to report. */
bool fbx_preflight(const struct source *source, bool is_binary, int64_t version,
                   const struct builder *builder, struct error *err);
