/* Slicers keep modifiers, negative volumes and support blockers and enforcers among a model's
 * meshes, and say which they are in a settings part of their own. */
#pragma once

#include "import/threemf/document.h"

/* Takes them out of the document, once every model part is read. Unreadable settings only warn. */
void slicer_hide_helpers(struct document *document);
