/* Cuts a slicer project's negative volumes out of the other volumes of their objects. */
#pragma once

#include "import/threemf/document.h"

/* A volume that is too intricate to cut stays whole, with a warning. */
void negative_subtract(struct document *document);
