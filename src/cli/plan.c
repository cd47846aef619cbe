#include "cli/plan.h"

#include <string.h>

#include "base/memory.h"
#include "cli/output.h"
#include "import/formats.h"

static char *fill_in(const char *pattern, const char *model)
{
    char name[NAME_MAX + 1];
    struct buffer path = {0};
    input_name(model, name);
    for (const char *at; (at = strstr(pattern, PLAN_PLACEHOLDER));
         pattern = at + strlen(PLAN_PLACEHOLDER))
        buffer_printf(&path, "%.*s%s", (int)(at - pattern), pattern, name);
    buffer_printf(&path, "%s", pattern);
    return (char *)path.data;
}

/* Adds a step to `seen` under `key`, and fails when another step has that key. */
static bool add_unique(const struct plan *plan, json_t *seen, const char *key, size_t index,
                       struct error *err)
{
    const json_t *other = json_object_get(seen, key);
    if (other)
        return fail(err, ERR_CONFLICT, "%s and %s would both be written to %s; render them apart",
                    plan->steps[json_integer_value(other)].model, plan->steps[index].model,
                    plan->steps[index].output);
    json_object_set_new_nocheck(seen, key, json_integer((json_int_t)index));
    return true;
}

bool plan_init(struct plan *plan, char *const *models, size_t count, const char *pattern,
               struct error *err)
{
    *plan = (struct plan){memory_alloc(count, sizeof *plan->steps), count, json_object()};
    json_t *paths = json_object();
    bool ok = count == 1 || strstr(pattern, PLAN_PLACEHOLDER) ||
              fail(err, ERR_CONFLICT,
                   "%zu models need a pattern, such as -o 'out/" PLAN_PLACEHOLDER
                   ".png'; if \"%s\" is a field, write it as FIELD=VALUE",
                   count, models[count - 1]);
    for (size_t i = 0; ok && i < count; i++) {
        char file_id[OUTPUT_FILE_ID_SIZE];
        plan->steps[i] = (struct plan_step){models[i], fill_in(pattern, models[i])};
        ok = add_unique(plan, paths, plan->steps[i].output, i, err) &&
             (!output_file_id(plan->steps[i].output, stdout, file_id) ||
              add_unique(plan, plan->replaced, file_id, i, err));
    }
    json_decref(paths);
    for (size_t i = 0; ok && i < count; i++)
        ok = plan_check_file(plan, models[i], err);
    return ok;
}

void plan_finish(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        free(plan->steps[i].output);
    free(plan->steps);
    json_decref(plan->replaced);
    *plan = (struct plan){0};
}

bool plan_check_file(const struct plan *plan, const char *path, struct error *err)
{
    char file_id[OUTPUT_FILE_ID_SIZE];
    const json_t *index =
        output_file_id(path, stdin, file_id) ? json_object_get(plan->replaced, file_id) : NULL;
    return !index ||
           output_check_overwrite(plan->steps[json_integer_value(index)].output, path, err);
}

bool plan_check_side_files(const struct plan *plan, const struct input *input, struct error *err)
{
    for (size_t i = 0; i < input->broker.file_count; i++) {
        char path[PATH_MAX + UPLOAD_NAME_SIZE];
        snprintf(path, sizeof path, "%s/%s", input->root, input->broker.files[i].name);
        if (!plan_check_file(plan, path, err))
            return false;
    }
    return true;
}

static bool may_have_side_files(const char *model)
{
    const struct model_format *format = model_format_of(model);
    return (!format || format->has_side_files) && !input_is_stream(model);
}

bool plan_check_models(const struct plan *plan, const struct import_limits *limits,
                       int64_t max_model_mb, struct error *err)
{
    struct importer *importer = NULL;
    bool ok = true;
    for (size_t i = 0; ok && json_object_size(plan->replaced) > 0 && i < plan->count; i++) {
        if (!may_have_side_files(plan->steps[i].model))
            continue;
        if (!importer && !(importer = importer_create(limits, err)))
            return false;
        /* A model that cannot be read is reported when it is rendered. */
        struct input input;
        if (input_init(&input, plan->steps[i].model, max_model_mb, &(struct error){0}) &&
            input.upload)
            importer_find_files(importer, input.upload);
        ok = plan_check_side_files(plan, &input, err);
        input_finish(&input);
    }
    importer_destroy(importer);
    return ok;
}
