/* The daemon's settings. Each is a flag, a FACETD_ variable and a key of the --config file, in that
 * order of priority. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "api/api.h"

struct settings {
    char config[PATH_MAX];
    char listen[128];
    double grace_s;
    struct http_limits http;
    struct service_desc service;
    struct api api;
};

/* `arguments` holds only flags and their values, and ends with NULL. Secrets are wiped from it
 * and from the environment. */
bool settings_read(struct settings *settings, char *const *arguments, struct error *err);

void settings_print_help(FILE *out);

/* Prints help on the settings in `names`, which are separated by spaces. */
void settings_print_some(FILE *out, const char *names);
#define SETTINGS_OF_IMPORT \
    "max-model-mb max-triangles max-unpacked-mb max-texture-side import-memory-mb memory-mb"

/* A JSON Schema for each setting, by its name. New reference. */
json_t *settings_describe(void);

/* Refuses a flag that is not a setting, and suggests the nearest setting or flag of `own`. */
bool settings_check_flag(const char *name, struct param_table own, struct error *err);
