/* Places the build's objects in the builder, in the root model's unit. */
#pragma once

#include "import/threemf/document.h"

/* The document must have passed threemf_preflight. */
bool assemble_build(struct document *document, struct error *err);
