/* Slicers keep modifiers, negative volumes and support blockers and enforcers among a model's
 * meshes, and say which they are in a settings part of their own. */
#pragma once

#include "import/threemf/document.h"

/* Removes those helper meshes from the document. Call it once every model part is read. Unreadable
 * settings give a warning. */
void slicer_hide_helpers(struct document *document);
