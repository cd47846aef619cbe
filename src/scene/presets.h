/* Presets: named sets of request fields, which the operator defines and `preset` chooses. */
#pragma once

#include "effect/catalog.h"
#include "param/fields.h"
#include "scene/environments.h"

/* Parses the setting, which may be empty, and checks each preset as a request. Returns a new
 * reference, which any thread may read. */
json_t *presets_parse(const char *json, const struct catalog *catalog,
                      const struct environments *environments, struct error *err);

/* If the fields name a preset, adds those of its fields that they lack. */
bool presets_apply(json_t *presets, struct fields *fields, struct error *err);
