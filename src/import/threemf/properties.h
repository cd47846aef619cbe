/* Reads the resources that colour a model: images, and groups of properties. */
#pragma once

#include "import/threemf/document.h"

/* For a child of <resources>. Ignores those that are neither. */
bool properties_open(struct document *document, uint32_t part, struct xml *xml,
                     const struct xml_element *element);

/* For a child of the newest group. */
void properties_add_entry(struct document *document, uint32_t part,
                          const struct xml_element *element);
