/* facetd render */
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/plan.h"
#include "cli/progress.h"
#include "cli/render_arguments.h"
#include "service/job.h"

enum { MAX_THREADS = 512 };

struct options {
    char output[PATH_MAX], request[PATH_MAX];
    bool skip_existing;
};

struct run {
    struct options options;
    struct settings settings;
    struct render_arguments arguments;
    struct model_list models;
    struct plan plan;
    struct service service;
    struct model *second;
    bool imports_early;               /* A lone model is imported while the workers start. */
    int threads;                      /* How many models are in work at once. */
    atomic_size_t finished, failures; /* Of the plan's steps. */
};

/* One model, from its file to its output. */
struct step_context {
    struct run *run;
    const struct listed_model *model;
    struct input input;
    struct model *imported;
};

static const struct param flags[] = {
    {"output", TEXT(struct options, output), NULL, NULL},
    {"request", TEXT(struct options, request), NULL, NULL},
    {"skip-existing", BOOLEAN(struct options, skip_existing), NULL, NULL},
};

void render_print_help(FILE *out)
{
    fputs(
        "Usage: facetd render MODEL... -o OUT [FIELD=VALUE]... [--FLAG VALUE]...\n\n"
        "Renders models with no daemon, on all cores. MODEL is a file, whose side files come from\n"
        "its folder; a folder, for every model under it; demo:cube, demo:knot, demo:sphere or\n"
        "demo:torus; or - for standard input.\n\n"
        "  -o, --output OUT\n"
        "        The file to write, or - for standard output. The extension gives the format:\n"
        "        png, apng, jpg, webp, gif, mp4, zip, stl, glb. It may hold:\n"
        "          {name}   the model's name, without folder and extension\n"
        "          {path}   its path under the folder, without extension\n"
        "          {ext}    its extension, without the dot\n"
        "          {frame}  0000, 0001 and so on, to write a sequence as numbered files\n"
        "  --skip-existing\n"
        "        Leave the outputs that exist as they are, to resume a batch.\n"
        "  --request FILE\n"
        "        A request in JSON, as the API takes it. Each FIELD=VALUE wins over it.\n\n"
        "Examples:\n"
        "  facetd render fox.glb -o fox.png width=1024 background=ffffff shadow=0.5\n"
        "  facetd render demo:knot -o spin.webp effect=crystals sequence.turns=1\n"
        "  facetd render a.stl -o ab.gif effect=voxelize params.into=b.stl sequence.frames=60\n"
        "  facetd render models -o 'out/{path}.png' width=256 --skip-existing\n"
        "  facetd render fox.glb -o 'frames/{frame}.png' clip=Run\n\n"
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
    settings_print_some(out,
                        "config device effects-dir environments-dir workers timeout "
                        "resident-mb max-emitted max-frames max-megapixels " SETTINGS_OF_IMPORT);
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
                                         BUFFER_COUNT(&operands, char *),
                                         options->request,
                                         options->output,
                                         strstr(options->output, PLAN_FRAME),
                                         &run->service};
    for (size_t i = 0; i < desc.operand_count; i++)
        if (!render_arguments_is_field(desc.operands[i]))
            *BUFFER_PUSH(&models, char *) = desc.operands[i];
    ok = ok && check_options(run, &models, err) &&
         service_init(&run->service, &run->settings.service, err) &&
         render_arguments_init(&run->arguments, &desc, err);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&models, char *); i++)
        ok = model_list_add(&run->models, BUFFER_ITEMS(&models, char *)[i], err);
    buffer_finish(&operands);
    buffer_finish(&models);
    return ok;
}

/* A lone model is checked when it is read for drawing, so that it is read only once. */
static bool make_plan(struct run *run, struct error *err)
{
    struct plan *plan = &run->plan;
    const struct sequence *sequence = &run->arguments.timeline.scene.sequence;
    struct plan_desc desc = {
        .models = &run->models,
        .pattern = run->options.output,
        .first_frame = (int)sequence->start,
        .max_frames = (int)(sequence->count ? sequence->count : run->service.limits.max_frames),
        .skip_existing = run->options.skip_existing,
    };
    return plan_init(plan, &desc, err) && plan_check_file(plan, run->options.request, err) &&
           plan_check_file(plan, run->settings.config, err) &&
           plan_check_file(plan, run->arguments.environment, err) &&
           ((run->models.count == 1 && plan->count == 1) ||
            plan_check_models(plan, &run->settings.service.import, run->settings.api.max_model_mb,
                              err));
}

/* With stills there are two models for each worker, so that one is imported while the other is
 * drawn. A sequence keeps the workers busy by itself. */
static bool start_service(struct run *run, struct error *err)
{
    struct service_desc *desc = &run->settings.service;
    struct timeline *timeline = &run->arguments.timeline;
    int most = (int)MIN(run->plan.count, MAX_THREADS);
    desc->queue = timeline->is_sequence ? 0 : most;
    desc->max_workers = most * (int)timeline->scene.sequence.count;
    desc->import.parallel = most;
    desc->skip_warm_up = true;
    environments_keep_only(&run->service.environments, run->arguments.environment,
                           &timeline->scene);
    if (!service_launch(&run->service, desc, err))
        return false;
    run->imports_early = run->plan.count == 1 && pool_divide_early(run->service.pool);
    if (!run->imports_early && !pool_await_start(run->service.pool, err))
        return false;
    int workers = pool_size(run->service.pool);
    run->threads = MIN(most, timeline->is_sequence ? workers : 2 * workers);
    /* Waiting behind another model's slow frames must not fail a model. The pool still ends a frame
     * that itself takes longer than --timeout. */
    if (run->threads > 1)
        run->service.timeout_s *= 2 * run->threads + 1;
    return true;
}

static void warn(const char *path, const struct model *model)
{
    if (!model_warning(model, 0))
        return;
    progress_suspend();
    for (size_t i = 0; model_warning(model, i); i++)
        log_warning("%s: %s", path, model_warning(model, i));
    progress_resume();
}

static bool read_input(const struct run *run, struct input *input, const char *path,
                       const char *top, struct error *err)
{
    struct input_desc desc = {path, run->settings.api.max_model_mb, .top = top};
    return input_init(input, &desc, err) && plan_check_file(&run->plan, path, err);
}

/* Imports it as a stored mesh, because in the daemon a second mesh is always a stored one. */
static bool import_second(struct run *run)
{
    const char *path = run->arguments.second[0] ? run->arguments.second
                                                : identity_second_mesh(&run->arguments.timeline);
    if (!path[0])
        return true;
    struct service *service = &run->service;
    struct input input;
    struct error err = {0};
    if (read_input(run, &input, path, NULL, &err))
        run->second = input.upload ? model_import_kept(service->importer, input.upload, "",
                                                       &service->observer, &err)
                                   : model_demo(input.demo, &service->observer, &err);
    bool ok = run->second && plan_check_side_files(&run->plan, &input, &err);
    input_finish(&input);
    if (ok)
        warn(path, run->second);
    else
        input_report(path, &err);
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
    buffer_finish(&chunk);
    return ok;
}

/* The bar counts the frames of a lone model, and the models of a batch. */
static void show_frames(const void *context, int done, int total)
{
    const struct step_context *step = context;
    const struct run *run = step->run;
    char name[NAME_MAX + 1], label[NAME_MAX + 32];
    input_name(step->model->path, name);
    snprintf(label, sizeof label, "frame %d/%d of %s", done, total, name);
    if (run->plan.count == 1)
        progress_show(name, done, total);
    else
        progress_show(label, (int)run->finished, (int)run->plan.count);
}

static struct job *create_job(const struct step_context *step, struct error *err)
{
    struct run *run = step->run;
    const struct upload *upload = step->input.upload;
    struct timeline timeline = run->arguments.timeline;
    text_copy(timeline.scene.mesh, sizeof timeline.scene.mesh, upload ? "" : step->model->path);
    struct job_desc desc = {.timeline = &timeline,
                            .first = step->imported,
                            .frames_are_stills = run->plan.numbered,
                            .second = run->second,
                            .progress = show_frames,
                            .context = step};
    struct job *job = job_create(&run->service, &desc, err);
    if (!job)
        return NULL;
    warn(step->model->path, job_info(job)->models[0]);
    if (plan_check_side_files(&run->plan, &step->input, err))
        return job;
    job_destroy(job);
    return NULL;
}

static bool write_file(const struct step_context *step, struct job *job, struct error *err)
{
    struct output output;
    char *path = plan_prepare_output(&step->run->plan, step->model, 0);
    bool ok = output_init(&output, path, err) &&
              (job_info(job)->is_sequence ? write_sequence(job, &output, err)
                                          : write_still(job, &output, err)) &&
              output_commit(&output, err);
    output_finish(&output);
    free(path);
    return ok;
}

static bool write_numbered_files(const struct step_context *step, struct job *job,
                                 struct error *err)
{
    const struct plan *plan = &step->run->plan;
    int frame = 0, end = job_info(job)->frames;
    while (frame < end && plan_skips(plan, step->model, frame))
        frame++;
    while (frame < end && plan_skips(plan, step->model, end - 1))
        end--;
    job_skip_frames(job, frame);
    bool ok = true;
    for (; ok && frame < end; frame++) {
        struct blob file = {0};
        char *path = plan_prepare_output(plan, step->model, frame);
        ok = job_take_still(job, &file, err) &&
             (plan_skips(plan, step->model, frame) || output_save(path, file.data, file.size, err));
        free(path);
        blob_finish(&file);
    }
    return ok;
}

static void render_step(void *context, size_t index)
{
    struct run *run = context;
    struct step_context step = {run, run->plan.steps[index], .input = {0}};
    struct error err = {0};
    if (read_input(run, &step.input, step.model->path, step.model->folder, &err))
        step.imported =
            input_import(&step.input, run->service.importer, &run->service.observer, &err);
    struct error no_workers = {0};
    bool can_draw =
        step.imported && (!run->imports_early || pool_await_start(run->service.pool, &no_workers));
    struct job *job = can_draw ? create_job(&step, &err) : NULL;
    model_release(step.imported);
    input_finish(&step.input);
    bool ok = job && (run->plan.numbered ? write_numbered_files(&step, job, &err)
                                         : write_file(&step, job, &err));
    job_destroy(job);
    if (!ok) {
        run->failures++;
        progress_suspend();
        if (no_workers.code != ERR_NONE)
            log_line("%s", no_workers.detail);
        else
            input_report(step.model->path, &err);
        progress_resume();
    }
    if (run->plan.count > 1)
        progress_show(step.model->relative, (int)++run->finished, (int)run->plan.count);
}

static bool render_all(struct run *run)
{
    struct error err = {0};
    if (!start_service(run, &err)) {
        log_line("%s", err.detail);
        return false;
    }
    if (!import_second(run))
        return false;
    if (run->plan.count > 1)
        progress_show("", 0, (int)run->plan.count);
    parallel_for(run->plan.count, run->threads, render_step, run);
    progress_clear();
    if (run->failures > 0 && run->plan.count > 1)
        log_line("%zu of %zu models failed", (size_t)run->failures, run->plan.count);
    return run->failures == 0;
}

int render_run(char *const *arguments)
{
    struct run *run = NEW(struct run);
    struct error err = {0};
    int status = EXIT_USAGE;
    if (parse_arguments(run, arguments, &err) && make_plan(run, &err)) {
        bool ok = run->plan.count == 0 || render_all(run);
        status = ok && run->models.unread_folders == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    } else {
        log_line("%s", err.detail);
    }
    model_release(run->second);
    service_finish(&run->service);
    plan_finish(&run->plan);
    model_list_finish(&run->models);
    render_arguments_finish(&run->arguments);
    free(run);
    return status;
}
