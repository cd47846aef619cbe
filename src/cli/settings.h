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
    int64_t max_connections, idle_timeout_s;
    struct service_desc service;
    struct api api;
};

/* `arguments` holds only flags and their values, and ends with NULL. */
bool settings_read(struct settings *settings, char *const *arguments, struct error *err);

void settings_print_help(FILE *out);
