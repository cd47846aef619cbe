/* What request_parse accepts, as JSON Schema. Rules that compare two numbers, such as
 * sequence.start below sequence.frames, and the operator's limits are beyond it. */
#pragma once

#include "effect/catalog.h"
#include "scene/environments.h"

#define SCHEMAS_POINTER "#/components/schemas/"

/* Adds to `schemas`, which lies at SCHEMAS_POINTER, "RenderRequest" and a "Params.EFFECT" for each
 * effect. A one-call upload has no `mesh`, so none is required. */
void request_schema_add(const struct catalog *catalog, const struct environments *environments,
                        json_t *schemas);

/* The schema of every field by its dotted name. Where effects share a parameter's name, it has
 * theirs as alternatives. New reference. */
json_t *request_schema_dotted(const struct catalog *catalog,
                              const struct environments *environments);
