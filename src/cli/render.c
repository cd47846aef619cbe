/* facetd render */
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/plan.h"
#include "cli/progress.h"
#include "cli/render_arguments.h"
#include "service/job.h"

struct options {
    char output[PATH_MAX], request[PATH_MAX];
};

struct run {
    struct options options;
    struct settings settings;
    struct render_arguments arguments;
    struct plan plan;
    struct service service;
    struct model *second;
};

static const struct param flags[] = {
    {"output", TEXT(struct options, output), NULL, NULL},
    {"request", TEXT(struct options, request), NULL, NULL},
};

void render_print_help(FILE *out)
{
    fputs(
        "Usage: facetd render MODEL... -o OUT [FIELD=VALUE]... [--FLAG VALUE]...\n\n"
        "Renders models with no daemon. MODEL is a file, whose side files come from its folder;\n"
        "demo:cube, demo:knot, demo:sphere or demo:torus; or - for standard input.\n\n"
        "  -o, --output OUT\n"
        "        The file to write, or - for standard output. {name} stands for each model's\n"
        "        name. The extension gives the format: png, apng, jpg, webp, gif, mp4, zip, stl,\n"
        "        glb.\n"
        "  --request FILE\n"
        "        A request in JSON, as the API takes it. Each FIELD=VALUE wins over it.\n\n"
        "Examples:\n"
        "  facetd render fox.glb -o fox.png width=1024 background=ffffff shadow=0.5\n"
        "  facetd render demo:knot -o spin.webp effect=crystals sequence.turns=1\n"
        "  facetd render a.stl -o ab.gif effect=voxelize params.into=b.stl sequence.frames=60\n"
        "  facetd render parts/*.stl -o 'out/{name}.png' width=256\n\n"
        "Fields, with their defaults. Any sequence.* makes an animation.\n"
        "  effect, params.NAME\n"
        "        See facetd effects.\n"
        "  " ANIMATE_FIELD "\n"
        "        Fields and their keys, in JSON: {\"camera.zoom\": [1, 2]}.\n",
        out);
    for (const struct param *field = scene_fields.rows;
         field < scene_fields.rows + scene_fields.count; field++)
        if (field->type != PARAM_MESH)
            options_print_field(out, "", field);
    fputs("\nSettings, each also a FACETD_ variable:\n", out);
    settings_print_some(out, "config device effects-dir workers timeout resident-mb max-emitted "
                             "max-frames max-megapixels " SETTINGS_OF_IMPORT);
}

static bool check_options(const struct run *run, const struct buffer *models, struct error *err)
{
    int readers = (strcmp(run->options.request, "-") == 0);
    for (size_t i = 0; i < BUFFER_COUNT(models, char *); i++)
        readers += strcmp(BUFFER_ITEMS(models, char *)[i], "-") == 0;
    if (models->size == 0)
        return fail(err, ERR_MISSING_FIELD, "name a model, such as demo:knot; see --help");
    if (!run->options.output[0])
        return fail(err, ERR_MISSING_FIELD, "name the output with -o, such as -o picture.png");
    return readers <= 1 || fail(err, ERR_CONFLICT, "only one input can be -, standard input");
}

static bool parse_arguments(struct run *run, char *const *arguments, struct error *err)
{
    struct buffer operands = {0}, models = {0};
    const struct options *options = &run->options;
    bool ok =
        options_read(&(struct options_desc){{flags, LENGTH(flags)}, &run->options, &run->settings},
                     arguments, &operands, err);
    struct render_arguments_desc desc = {BUFFER_ITEMS(&operands, char *),
                                         BUFFER_COUNT(&operands, char *), options->request,
                                         options->output, &run->service};
    for (size_t i = 0; i < desc.operand_count; i++)
        if (!render_arguments_is_field(desc.operands[i]))
            *BUFFER_PUSH(&models, char *) = desc.operands[i];
    ok = ok && check_options(run, &models, err) &&
         service_init(&run->service, &run->settings.service, err) &&
         render_arguments_init(&run->arguments, &desc, err) &&
         plan_init(&run->plan, BUFFER_ITEMS(&models, char *), BUFFER_COUNT(&models, char *),
                   options->output, err);
    buffer_finish(&operands);
    buffer_finish(&models);
    return ok;
}

/* A lone model is checked when it is read for drawing, so that it is read only once. */
static bool check_inputs_survive(const struct run *run, struct error *err)
{
    const struct plan *plan = &run->plan;
    return plan_check_file(plan, run->options.request, err) &&
           plan_check_file(plan, run->settings.config, err) &&
           (plan->count == 1 || plan_check_models(plan, &run->settings.service.import,
                                                  run->settings.api.max_model_mb, err));
}

static bool start_service(struct run *run, struct error *err)
{
    struct service_desc *desc = &run->settings.service;
    desc->no_data_dir = true;
    desc->mesh_dir[0] = '\0';
    desc->queue = 0; /* Nothing waits, so no spare worker starts. */
    desc->max_workers = (int)run->arguments.timeline.scene.sequence.count;
    desc->skip_warm_up = true;
    return service_start(&run->service, desc, err);
}

static void report(const char *path, const struct error *err)
{
    if (strstr(err->detail, path) && strlen(path) > 1)
        log_line("%s", err->detail);
    else
        log_line("%s: %s", path, err->detail);
}

static void warn(const char *path, const struct model *model)
{
    for (size_t i = 0; model_warning(model, i); i++)
        log_warning("%s: %s", path, model_warning(model, i));
}

static bool read_input(const struct run *run, struct input *input, const char *path,
                       struct error *err)
{
    return input_init(input, path, run->settings.api.max_model_mb, err) &&
           plan_check_file(&run->plan, path, err);
}

/* Imports it as a stored mesh, because in the daemon a second mesh is always a stored one. */
static bool import_second(struct run *run)
{
    const char *path = run->arguments.second;
    struct input input;
    struct error err = {0};
    if (read_input(run, &input, path, &err))
        run->second = model_import_kept(run->service.importer, input.upload, "",
                                        &run->service.observer, &err);
    bool ok = run->second && plan_check_side_files(&run->plan, &input, &err);
    input_finish(&input);
    if (ok)
        warn(path, run->second);
    else
        report(path, &err);
    return ok;
}

static bool write_still(struct job *job, struct output *output, struct error *err)
{
    struct blob file = {0};
    bool ok = job_take_still(job, &file, err) && output_write(output, file.data, file.size, err);
    blob_finish(&file);
    return ok;
}

static bool write_sequence(struct job *job, struct output *output, struct error *err)
{
    struct buffer chunk = {0};
    bool ok;
    do {
        chunk.size = 0;
        ok = job_read_sequence(job, &chunk, err) &&
             output_write(output, chunk.data, chunk.size, err);
    } while (ok && chunk.size > 0);
    progress_clear();
    buffer_finish(&chunk);
    return ok;
}

static void show_progress(const void *step, int done, int total)
{
    char name[NAME_MAX + 1];
    input_name(((const struct plan_step *)step)->model, name);
    progress_show(name, done, total);
}

static bool draw(struct run *run, const struct plan_step *step, const struct input *input,
                 struct output *output, struct error *err)
{
    struct timeline *timeline = &run->arguments.timeline;
    text_copy(timeline->scene.mesh, sizeof timeline->scene.mesh, input->upload ? "" : step->model);
    struct job_desc desc = {.timeline = timeline,
                            .upload = input->upload,
                            .second = run->second,
                            .progress = show_progress,
                            .context = step};
    struct job *job = job_create(&run->service, &desc, err);
    if (!job)
        return false;
    warn(step->model, job_info(job)->models[0]);
    bool ok = plan_check_side_files(&run->plan, input, err) &&
              (job_info(job)->is_sequence ? write_sequence(job, output, err)
                                          : write_still(job, output, err));
    job_destroy(job);
    return ok;
}

static bool render_step(struct run *run, const struct plan_step *step)
{
    struct input input;
    struct output output = {0};
    struct error err = {0};
    bool ok = read_input(run, &input, step->model, &err);
    if (ok && strstr(run->options.output, PLAN_PLACEHOLDER))
        output_make_folders(step->output);
    ok = ok && output_init(&output, step->output, &err) && draw(run, step, &input, &output, &err) &&
         output_commit(&output, &err);
    output_finish(&output);
    input_finish(&input);
    if (!ok)
        report(step->model, &err);
    return ok;
}

static int render_all(struct run *run)
{
    size_t failures = 0;
    if (run->arguments.second[0] && !import_second(run))
        return EXIT_FAILURE;
    for (size_t i = 0; i < run->plan.count; i++)
        failures += !render_step(run, &run->plan.steps[i]);
    if (failures > 0 && run->plan.count > 1)
        log_line("%zu of %zu models failed", failures, run->plan.count);
    return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int render_run(char *const *arguments)
{
    struct run *run = NEW(struct run);
    struct error err = {0};
    bool parsed = parse_arguments(run, arguments, &err) && check_inputs_survive(run, &err);
    int status = parsed ? EXIT_FAILURE : EXIT_USAGE;
    if (parsed && start_service(run, &err))
        status = render_all(run);
    else
        log_line("%s", err.detail);
    model_release(run->second);
    service_finish(&run->service);
    plan_finish(&run->plan);
    render_arguments_finish(&run->arguments);
    free(run);
    return status;
}
