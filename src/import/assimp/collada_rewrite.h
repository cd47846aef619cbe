/* Rewrites what Assimp would refuse or misread in a valid Collada file. */
#pragma once

#include "import/assimp/collada_document.h"

/* Returns `file`, which `collada` was read from, or else its rewritten text, which `copy` owns. */
struct bytes collada_rewrite(const struct collada *collada, struct bytes file,
                             struct builder *builder, struct buffer *copy);
