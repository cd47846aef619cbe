/* The projects of PrusaSlicer 2. */
#pragma once

#include "import/threemf/slicer/project.h"

/* `settings` may be NULL. Returns how many beds the project has. */
uint32_t prusa2_read(struct document *document, const struct source_file *settings);
