#include "cli/plan.h"

#include <string.h>

#include "base/memory.h"
#include "cli/output.h"

static char *fill_in(const char *pattern, const char *model)
{
    char name[NAME_MAX + 1];
    struct buffer path = {0};
    source_name(model, name);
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

bool plan_check_source(const struct plan *plan, const struct source *source, struct error *err)
{
    for (size_t i = 0; source->folder[0] && i < source->upload->file_count; i++) {
        char path[PATH_MAX + UPLOAD_NAME_SIZE];
        snprintf(path, sizeof path, "%s/%s", source->folder, source->upload->files[i].name);
        if (!plan_check_file(plan, path, err))
            return false;
    }
    return true;
}

bool plan_check_models(const struct plan *plan, int64_t max_model_mb, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && json_object_size(plan->replaced) > 0 && i < plan->count; i++) {
        struct source source;
        if (source_is_stream(plan->steps[i].model))
            continue;
        /* A model that cannot be read is reported when it is rendered. The files that were read
         * before the failure are still checked. */
        source_init(&source, plan->steps[i].model, max_model_mb, &(struct error){0});
        ok = plan_check_source(plan, &source, err);
        source_finish(&source);
    }
    return ok;
}
