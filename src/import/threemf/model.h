/* Reads a model part: its unit, objects and build. */
#pragma once

#include "import/threemf/document.h"

/* Adds what the part defines to the document, and queues the parts that it refers to. */
bool model_read(struct document *document, uint32_t part, struct error *err);
