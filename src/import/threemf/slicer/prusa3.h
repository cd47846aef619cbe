/* The projects of PrusaSlicer 3, which keeps its settings as JSON. */
#pragma once

#include "import/threemf/slicer/project.h"

/* Returns how many beds the project has. */
uint32_t prusa3_read(struct document *document, const json_t *project);
