/* Multi-material painting, as the slicers' TriangleSelector writes it. A painted triangle has a
 * tree of subdivisions in hexadecimal, read from the last digit to the first. The low two bits of a
 * digit say how many sides are halved. With none, the high two give the filament; with some, they
 * give the corner from which the sides are counted, and the pieces follow, last first. */
#pragma once

#include "import/threemf/document.h"

/* They differ in how filaments past the sixteenth are written. */
enum painting_dialect { PAINTING_BAMBU, PAINTING_PRUSA };

/* Keeps a triangle's painting, and adds its further pieces to the document's count of triangles.
 * One that is damaged is left out. */
void segmentation_add(struct document *document, struct object *object, size_t triangle,
                      const char *text, enum painting_dialect dialect);

/* Replaces painted triangles by their pieces. Neighbours are split to meet them, so that a closed
 * mesh stays closed. Fails only at the limit on triangles. */
bool segmentation_apply(struct document *document, struct error *err);
