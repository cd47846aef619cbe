/* Makes one asset of several models. Each is read into a builder of its own, and becomes a part. */
#pragma once

#include "asset/builder.h"

/* Returns a builder for one more model, which shares the limit of `target`. The caller destroys it.
 */
struct builder *combine_begin(const struct builder *target);

/* Call it when the model has been read. Refuses an empty one. */
bool combine_end(struct builder *target, struct builder *model, struct error *err);

struct combined_model {
    struct builder *builder; /* It can only be destroyed afterward. */
    const char *name;
};

/* Moves the models into `target`, which has nothing but warnings, and places them as layout.h says.
 * A lone model keeps its own parts and plates. */
void combine_all(struct builder *target, const struct combined_model *models, size_t count);
