/* Which files each model is rendered to, checked before any is written. */
#pragma once

#include <jansson.h>

#include "cli/input.h"
#include "cli/model_list.h"

#define PLAN_FRAME "{frame}"

/* The plan borrows what this points at. */
struct plan_desc {
    const struct model_list *models;
    const char *pattern;         /* The argument of -o. */
    int first_frame, max_frames; /* The numbers that PLAN_FRAME may take. */
    bool skip_existing;
};

/* A zeroed plan is empty. Once it is made, any thread may use it. */
struct plan {
    struct plan_desc desc;
    bool numbered; /* The pattern has PLAN_FRAME. */

    const struct listed_model **steps; /* The models that are left to render. */
    size_t count;

    json_t *existing; /* The paths of the outputs that exist already, by device and inode. */
    json_t *folders;  /* Its keys are the real paths of all the folders above those. */
};

/* Refuses two models with one output. Needs plan_finish even after a failure. */
bool plan_init(struct plan *plan, const struct plan_desc *desc, struct error *err);
void plan_finish(struct plan *plan);

/* Returns an output's path, which the caller frees, and makes the folders of a pattern. Here and
 * below, `frame` counts from the first frame. */
char *plan_prepare_output(const struct plan *plan, const struct listed_model *model, int frame);

/* Whether --skip-existing leaves that output alone. */
bool plan_skips(const struct plan *plan, const struct listed_model *model, int frame);

/* These fail when an output would replace an input, under any of its names. They check one file,
 * the side files of an input that has been imported, and the side files of every model. */
bool plan_check_file(const struct plan *plan, const char *path, struct error *err);
bool plan_check_side_files(const struct plan *plan, const struct input *input, struct error *err);
bool plan_check_models(const struct plan *plan, const struct import_limits *limits,
                       int64_t max_model_mb, struct error *err);
