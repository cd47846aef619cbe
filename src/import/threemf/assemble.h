/* Places the build's objects in the builder, in the root model's unit. */
#pragma once

#include "import/threemf/document.h"

/* For a document that threemf_preflight has accepted. */
bool assemble_build(struct document *document, struct error *err);
