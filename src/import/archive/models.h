/* Reads all the models of an upload, and counts the copies of one only once. */
#pragma once

#include "import/archive/bundle.h"

/* `source` is the one that opened the bundle. Among several, a model that cannot be read is left
 * out with a warning, unless it is the one that was sent as the model, or all fail. */
bool models_read(const struct bundle *bundle, const struct source *source, struct builder *builder,
                 struct error *err);
