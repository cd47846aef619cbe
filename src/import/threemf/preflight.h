/* Checks what a build would place, in time linear in the file, before any of it is placed. */
#pragma once

#include "import/threemf/document.h"

/* Refuses missing objects, cycles, deep nesting, and more than the limit or nothing to draw.
 * Removes each placement that is hidden or leads to no triangle. */
bool threemf_preflight(struct document *document, struct error *err);
