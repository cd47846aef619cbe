/* One import, in the calling process: opens archives, picks a reader and runs it. */
#pragma once

#include "import/reader.h"

/* Feeds the model to `builder` with the reader that it matches, after opening any ZIP. */
bool import_read(const struct source *source, struct builder *builder, struct error *err);

/* The whole import, in this process. Seals `flat`, which the caller has begun. */
bool import_flatten(const struct source *source, struct blob *flat, struct error *err);
