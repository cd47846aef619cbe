#include "cli/plan.h"

#include <string.h>
#include <sys/stat.h>

#include "base/machine.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/output.h"

static bool take(const char **pattern, const char *placeholder)
{
    bool found = text_starts_with(*pattern, placeholder);
    *pattern += found ? strlen(placeholder) : 0;
    return found;
}

/* It makes one pass, so braces in a model's name stay as they are. */
static char *output_path(const struct plan *plan, const struct listed_model *model, int frame)
{
    char name[NAME_MAX + 1];
    input_name(model->path, name);
    const char *file = path_name(model->relative), *extension = path_extension(file);
    struct buffer path = {0};
    for (const char *at = plan->desc.pattern; *at;) {
        if (take(&at, "{name}"))
            buffer_printf(&path, "%s", name);
        else if (take(&at, "{path}"))
            buffer_printf(&path, "%.*s%s", (int)(file - model->relative), model->relative, name);
        else if (take(&at, "{ext}"))
            buffer_printf(&path, "%s", extension + (*extension == '.'));
        else if (take(&at, PLAN_FRAME))
            buffer_printf(&path, "%04d", plan->desc.first_frame + frame);
        else
            buffer_printf(&path, "%c", *at++);
    }
    return (char *)path.data;
}

static bool names_each_model(const char *pattern)
{
    return strstr(pattern, "{name}") || strstr(pattern, "{path}");
}

char *plan_prepare_output(const struct plan *plan, const struct listed_model *model, int frame)
{
    char *path = output_path(plan, model, frame);
    if (plan->numbered || names_each_model(plan->desc.pattern))
        output_make_folders(path);
    return path;
}

/* An empty file does not count, because a power cut can leave one in place of a new output. */
bool plan_skips(const struct plan *plan, const struct listed_model *model, int frame)
{
    if (!plan->desc.skip_existing)
        return false;
    struct stat status;
    char *path = output_path(plan, model, frame);
    bool exists = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                  status.st_size > 0;
    free(path);
    return exists;
}

/* Adds a model to `seen` under `key`, and fails when another model has that key. */
static bool add_unique(json_t *seen, const char *key, const char *model, const char *output,
                       struct error *err)
{
    const char *other = json_string_value(json_object_get(seen, key));
    if (other)
        return fail(err, ERR_CONFLICT,
                    "%s and %s would both be written to %s; tell them apart in -o with {path} or "
                    "{ext}",
                    other, model, output);
    json_object_set_new_nocheck(seen, key, json_string_nocheck(model));
    return true;
}

static void add_existing(struct plan *plan, const char *file_id, const char *output)
{
    char folder[PATH_MAX];
    json_object_set_new_nocheck(plan->existing, file_id, json_string_nocheck(output));
    if (!realpath(output, folder))
        return;
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        json_object_set_nocheck(plan->folders, folder, json_true());
    }
}

/* `seen` has the outputs of the earlier models, by path and by device and inode. */
static bool add_outputs(struct plan *plan, const struct listed_model *model, json_t *seen[2],
                        struct error *err)
{
    bool ok = true;
    for (int frame = 0; ok && frame < (plan->numbered ? plan->desc.max_frames : 1); frame++) {
        char file_id[OUTPUT_FILE_ID_SIZE], *output = output_path(plan, model, frame);
        ok = frame > 0 || add_unique(seen[0], output, model->path, output, err);
        if (ok && output_file_id(output, stdout, file_id)) {
            ok = frame > 0 || add_unique(seen[1], file_id, model->path, output, err);
            add_existing(plan, file_id, output);
        }
        free(output);
    }
    return ok;
}

static bool add_step(struct plan *plan, const struct listed_model *model, struct error *err)
{
    /* An earlier run may have written its STL, GLB or ZIP files into the folder of models. */
    if (plan->desc.skip_existing && model->folder &&
        !plan_check_file(plan, model->path, &(struct error){0}))
        return true;
    bool skipped = true;
    for (int frame = 0; skipped && frame < (plan->numbered ? plan->desc.max_frames : 1); frame++)
        skipped = plan_skips(plan, model, frame);
    if (!skipped)
        plan->steps[plan->count++] = model;
    return plan_check_file(plan, model->path, err);
}

bool plan_init(struct plan *plan, const struct plan_desc *desc, struct error *err)
{
    const struct model_list *models = desc->models;
    *plan = (struct plan){.desc = *desc,
                          .numbered = strstr(desc->pattern, PLAN_FRAME),
                          .steps = memory_alloc(models->count, sizeof(void *)),
                          .existing = json_object(),
                          .folders = json_object()};
    const struct listed_model *last = &models->items[models->count - 1];
    if (models->count > 1 && !names_each_model(desc->pattern))
        return last->folder
                   ? fail(err, ERR_CONFLICT,
                          "%zu models need a pattern, such as -o 'out/{path}.png'", models->count)
                   : fail(err, ERR_CONFLICT,
                          "%zu models need a pattern, such as -o 'out/{name}.png'; if \"%s\" is a "
                          "field, write it as FIELD=VALUE",
                          models->count, last->path);
    json_t *seen[2] = {json_object(), json_object()};
    bool ok = true;
    for (size_t i = 0; ok && i < models->count; i++)
        ok = add_outputs(plan, &models->items[i], seen, err);
    json_decref(seen[0]);
    json_decref(seen[1]);
    for (size_t i = 0; ok && i < models->count; i++)
        ok = add_step(plan, &models->items[i], err);
    return ok;
}

void plan_finish(struct plan *plan)
{
    free(plan->steps);
    json_decref(plan->existing);
    json_decref(plan->folders);
    *plan = (struct plan){0};
}

bool plan_check_file(const struct plan *plan, const char *path, struct error *err)
{
    char file_id[OUTPUT_FILE_ID_SIZE];
    const json_t *output =
        output_file_id(path, stdin, file_id) ? json_object_get(plan->existing, file_id) : NULL;
    return !output || output_check_overwrite(json_string_value(output), path, err);
}

bool plan_check_side_files(const struct plan *plan, const struct input *input, struct error *err)
{
    for (size_t i = 0; i < input->broker.file_count; i++) {
        char path[INPUT_PATH_SIZE];
        input_side_file(input, i, path);
        if (!plan_check_file(plan, path, err))
            return false;
    }
    return true;
}

struct side_file_check {
    const struct plan *plan;
    struct buffer models; /* struct input_desc */
    struct importer *importer;
    atomic_bool failed;
    struct error *err; /* Written by the thread that sets `failed`. */
};

/* Side files lie under a model's root, so they are safe unless an output is there too. */
static bool has_output_nearby(const struct plan *plan, const struct input_desc *model)
{
    char root[PATH_MAX], name[UPLOAD_NAME_SIZE];
    input_locate(model, root, name);
    return name[0] && json_object_get(plan->folders, root);
}

/* A model that cannot be read is reported when it is rendered. */
static void check_model(void *context, size_t index)
{
    struct side_file_check *check = context;
    const struct input_desc *model = &BUFFER_ITEMS(&check->models, struct input_desc)[index];
    struct input input;
    struct error err = {0};
    if (input_init(&input, model, &(struct error){0}) && input.upload)
        importer_find_files(check->importer, input.upload);
    if (!plan_check_side_files(check->plan, &input, &err) && !atomic_exchange(&check->failed, true))
        *check->err = err;
    input_finish(&input);
}

bool plan_check_models(const struct plan *plan, const struct import_limits *limits,
                       int64_t max_model_mb, struct error *err)
{
    const struct model_list *models = plan->desc.models;
    struct side_file_check check = {plan, .err = err};
    for (size_t i = 0; json_object_size(plan->existing) > 0 && i < models->count; i++) {
        struct input_desc model = {models->items[i].path, max_model_mb,
                                   .top = models->items[i].folder};
        if (input_may_have_side_files(model.path) && has_output_nearby(plan, &model))
            *BUFFER_PUSH(&check.models, struct input_desc) = model;
    }
    if (check.models.size == 0)
        return true;
    struct import_limits on_all_cores = *limits;
    on_all_cores.parallel = machine_cores();
    check.importer = importer_create(&on_all_cores, err);
    bool started = check.importer;
    if (started)
        parallel_for(BUFFER_COUNT(&check.models, struct input_desc), (int)on_all_cores.parallel,
                     check_model, &check);
    importer_destroy(check.importer);
    buffer_finish(&check.models);
    return started && !check.failed;
}
