/* Changes of filament at a height, which are not drawn. */
#pragma once

#include "import/threemf/slicer/project.h"

/* Warns if there are any. `project` is the JSON of PrusaSlicer 3, or NULL. */
void layer_changes_warn(const struct document *document, const json_t *project);
