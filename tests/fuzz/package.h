/* Wraps a fuzz input in a sound 3MF package, so that mutations reach the XML instead of failing
 * the ZIP's checksums. */
#pragma once

#include "import/reader.h"

/* Pieces of `input` between separators become the parts. The first is the root model, and each
 * other starts with a line that names it. The caller frees the result's data. */
struct bytes package_wrap(struct bytes input, const char *separator);
