/* Checks a Collada file against the limits before Assimp spends memory on it. */
#pragma once

#include "import/assimp/collada_document.h"

bool collada_preflight(const struct collada *collada, const struct source *source,
                       const struct builder *builder, struct error *err);
