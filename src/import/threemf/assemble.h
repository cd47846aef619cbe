/* Describes the build as a scene graph, in the root model's unit. Each of its items is a part. */
#pragma once

#include "import/threemf/document.h"

/* Refuses missing objects, cycles, deep nesting, and more than the limits or nothing to draw, in
 * time linear in the file. Only then does it place anything. */
bool assemble_build(struct document *document, struct error *err);
