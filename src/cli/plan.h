/* Which file each model is rendered to, checked before any is written. */
#pragma once

#include <jansson.h>

#include "cli/input.h"
#include "import/sandbox/importer.h"

#define PLAN_PLACEHOLDER "{name}"

struct plan_step {
    const char *model; /* Borrowed. */
    char *output;
};

/* A zeroed plan is empty. */
struct plan {
    struct plan_step *steps;
    size_t count;
    json_t *replaced; /* The outputs that exist already, by device and inode. */
};

/* Refuses two models with one output. Needs plan_finish even after a failure. */
bool plan_init(struct plan *plan, char *const *models, size_t count, const char *pattern,
               struct error *err);
void plan_finish(struct plan *plan);

/* These fail when an output would replace an input, under any of its names. They check one file,
 * the side files of an input that has been imported, and the side files of every model. */
bool plan_check_file(const struct plan *plan, const char *path, struct error *err);
bool plan_check_side_files(const struct plan *plan, const struct input *input, struct error *err);
bool plan_check_models(const struct plan *plan, const struct import_limits *limits,
                       int64_t max_model_mb, struct error *err);
