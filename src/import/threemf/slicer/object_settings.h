/* The XML in which Bambu Studio, OrcaSlicer and PrusaSlicer 2 describe objects and plates. */
#pragma once

#include "import/threemf/slicer/project.h"

/* Returns how many plates the part has. */
uint32_t object_settings_read(struct document *document, const struct source_file *part);
