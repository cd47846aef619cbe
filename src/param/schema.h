/* Converts parameters to JSON Schema, and back. */
#pragma once

#include "param/param.h"

/* A schema that accepts exactly what param_store does. New reference. */
json_t *schema_from_param(const struct param *param);

/* An object with each row's schema under its name. New reference. */
json_t *schema_from_table(struct param_table table);

/* Reads the short form that effect headers use (docs/writing-an-effect.md). `param` borrows the
 * name and the schema's strings, and needs schema_param_finish even after a failure. */
bool schema_param_init(struct param *param, const char *name, const json_t *schema,
                       struct error *err);
void schema_param_finish(struct param *param);
