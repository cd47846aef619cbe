/* Assimp copies a Collada node for each use and believes declared counts, so a small file can take
 * all memory before there is a scene to count. This reads the tags alone, beforehand. */
#pragma once

#include "import/reader.h"

/* Fails on a limit, a cycle or a cut-off file. Other faults in the XML are for Assimp to judge. */
bool collada_preflight(const struct source *source, const struct builder *builder,
                       struct error *err);
