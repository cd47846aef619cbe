/* What slicers keep beside the model: names, the roles and filaments of volumes, the filaments'
 * colours, and plates. It reads Bambu Studio, OrcaSlicer, and PrusaSlicer 2 and 3. */
#pragma once

#include "import/threemf/document.h"

/* Afterward every volume that differs from the rest of its object is a component. Settings that
 * cannot be read give a warning. */
void slicer_read_project(struct document *document);
