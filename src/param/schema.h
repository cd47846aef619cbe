/* Parameters to JSON Schema, and back. */
#pragma once

#include "param/param.h"

/* A schema that accepts exactly what param_store does. New reference. */
json_t *schema_from_param(const struct param *param);

/* Reads the short form that effect headers use; see docs/effects.md. `param` borrows the name and
 * the schema's strings, and needs schema_param_finish even after a failure. */
bool schema_param_init(struct param *param, const char *name, const json_t *schema,
                       struct error *err);
void schema_param_finish(struct param *param);
