/* What a slicer's project says in settings parts of its own: the names of its objects, its build
 * plates, and which meshes are modifiers, negative volumes, or support blockers and enforcers. */
#pragma once

#include "import/threemf/document.h"

/* Names the objects, removes those helper meshes, and tells the builder the number of plates. Call
 * it once every model part is read. Unreadable settings give a warning. */
void slicer_read_project(struct document *document);
