/* One import, in the calling process: opens archives, picks readers and runs them. */
#pragma once

#include "import/reader.h"

/* Feeds the models to `builder`, each with the reader that it matches, after opening any ZIP. */
bool import_read(const struct source *source, struct builder *builder, struct error *err);

/* The whole import, in this process. Seals `sealed`, which the caller has begun. */
bool import_asset(const struct source *source, struct blob *sealed, struct error *err);
