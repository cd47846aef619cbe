/* Reads the resources that colour a model: images, and groups of properties. */
#pragma once

#include "import/threemf/document.h"

/* Reads a child of <resources>. Ignores one that is neither an image nor a group. */
bool properties_open(struct document *document, uint32_t part, struct xml *xml,
                     const struct xml_element *element);

/* Reads a child element of the group that was opened last. */
void properties_add_entry(struct document *document, uint32_t part,
                          const struct xml_element *element);

/* Reads #RRGGBB or #RRGGBBAA as linear RGBA. */
bool properties_parse_color(const char *text, float rgba[4]);
