/* facetd diff */
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/diff_report.h"
#include "cli/diff_views.h"
#include "cli/input.h"
#include "cli/model_list.h"
#include "cli/options.h"
#include "cli/output.h"
#include "import/formats.h"

#define NO_FILE "/dev/null" /* What git gives for the missing side of an added or deleted file. */

enum { MAX_WORKERS = 4 }; /* More take longer to start than twelve pictures take to draw. */

struct options {
    char report[PATH_MAX], path[PATH_MAX];
    int64_t width;
    bool json;
};

struct run {
    struct options options;
    struct settings settings;
    const char *operands[VERSIONS];
    bool of_folders;
    struct service service;
    json_t *results;
    size_t unlisted; /* Models in folders whose files are the same, byte for byte. */
    int status;
};

/* One model in its two versions. */
struct entry {
    const char *name;
    struct input_desc sources[VERSIONS]; /* A version that does not exist has no path. */
    struct input inputs[VERSIONS];
    struct model *models[VERSIONS];
    json_t *result;
    struct findings findings; /* Borrowed from the result. */
};

static const struct param flags[] = {
    {"report", TEXT(struct options, report), NULL, NULL},
    {"path", TEXT(struct options, path), NULL, NULL},
    {"width", INTEGER(struct options, width, 16, 2048), "512", NULL},
    {"json", BOOLEAN(struct options, json), NULL, NULL},
};

void diff_print_help(FILE *out)
{
    fputs(
        "Usage: facetd diff OLD NEW [--FLAG]... [--SETTING VALUE]...\n\n"
        "Compares two models from six sides, and by size, unit, parts, clips and warnings. Exits\n"
        "with 0 when they are alike, 1 when they are not, and 2 on an error. Given two folders,\n"
        "it compares the models that have the same path. /dev/null stands for no model.\n\n"
        "  --report DIR\n"
        "        Write summary.md there, with before, after and difference pictures.\n"
        "  --json\n"
        "        Print the result as JSON.\n"
        "  --width N  (default 512)\n"
        "        Pixels across each view. A larger picture shows smaller changes.\n"
        "  --path FILE\n"
        "        OLD and NEW are copies of this file, as git's are, and use its side files.\n\n"
        "Examples:\n"
        "  facetd diff old/fox.glb fox.glb --report changes\n"
        "  git difftool -y -x 'facetd diff' main\n\n"
        "Settings, each also a FACETD_ variable:\n",
        out);
    settings_print_some(out, "config device workers timeout " SETTINGS_OF_IMPORT);
}

static bool parse_arguments(struct run *run, char *const *arguments, struct error *err)
{
    struct buffer operands = {0};
    struct options *options = &run->options;
    bool ok = options_read(&(struct options_desc){{flags, LENGTH(flags)}, options, &run->settings},
                           arguments, &operands, err) &&
              (BUFFER_COUNT(&operands, char *) == VERSIONS ||
               fail(err, ERR_BAD_VALUE, "give two models or two folders to compare; see --help"));
    if (ok)
        memcpy(run->operands, operands.data, sizeof run->operands);
    buffer_finish(&operands);
    if (!ok)
        return false;
    /* `git difftool -x` gives the file's own path in a variable. */
    if (!options->path[0] && getenv("GIT_DIFFTOOL_EXTCMD") && getenv("BASE"))
        text_copy(options->path, sizeof options->path, getenv("BASE"));
    run->of_folders = input_is_folder(run->operands[BEFORE]);
    if (strcmp(run->operands[BEFORE], NO_FILE) == 0 && strcmp(run->operands[AFTER], NO_FILE) == 0)
        return fail(err, ERR_CONFLICT, "only one of the two can be " NO_FILE);
    return run->of_folders == input_is_folder(run->operands[AFTER]) ||
           fail(err, ERR_CONFLICT, "%s is a folder, and %s is not; give two of a kind",
                run->operands[!run->of_folders], run->operands[run->of_folders]);
}

static bool start_service(struct run *run, struct error *err)
{
    struct service_desc *desc = &run->settings.service;
    desc->environments_dir[0] = '\0';
    desc->queue = 0;
    desc->max_workers = MAX_WORKERS;
    desc->skip_warm_up = true;
    return service_init(&run->service, desc, err) && service_launch(&run->service, desc, err) &&
           pool_await_start(run->service.pool, err);
}

static bool import_versions(struct run *run, struct entry *entry, struct error *err)
{
    for (size_t i = 0; i < VERSIONS; i++) {
        struct error cause = {0};
        if (!entry->sources[i].path)
            continue;
        if (!input_init(&entry->inputs[i], &entry->sources[i], &cause) ||
            !(entry->models[i] =
                  input_import(&entry->inputs[i], run->service.importer, NULL, &cause)))
            return fail(err, cause.code, "the %s version, %.200s: %.780s",
                        i == BEFORE ? "old" : "new", entry->sources[i].path, cause.detail);
        if (entry->sources[i].original && entry->inputs[i].broker.file_count > 0 &&
            json_array_size(entry->findings.notes) == 0)
            finding_add(
                entry->findings.notes, "side files", NULL,
                "both versions use those of the working tree; git diff-models compares them too");
    }
    return true;
}

/* Returns whether all the views are alike. */
static bool add_views(struct entry *entry, const struct diff_view views[DIFF_SIDES])
{
    json_t *list = json_array();
    struct buffer changed = {0};
    for (const struct diff_view *view = views; view < views + DIFF_SIDES; view++) {
        json_array_append_new(list,
                              json_pack("{ss sb sI}", "side", view->side, "alike", view->alike,
                                        "pixels", (json_int_t)view->comparison.pixels));
        if (!view->alike)
            buffer_printf(&changed, "%s%s", changed.size ? ", " : "", view->side);
    }
    json_object_set_new(entry->result, "views", list);
    bool alike = changed.size == 0;
    if (!alike)
        finding_add(entry->findings.changes, "look", NULL, "differs from the %s",
                    (const char *)changed.data);
    buffer_finish(&changed);
    return alike;
}

static bool check_inputs_survive(const struct entry *entry, const char *output, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; i < VERSIONS; i++) {
        for (size_t k = 0; ok && k < entry->inputs[i].broker.file_count; k++) {
            char path[INPUT_PATH_SIZE];
            input_side_file(&entry->inputs[i], k, path);
            ok = output_check_overwrite(output, path, err);
        }
    }
    return ok;
}

/* The pictures of a folder's models go by number, so that no link holds a name from the user. */
static bool save_pictures(const struct run *run, struct entry *entry,
                          const struct diff_view views[DIFF_SIDES], struct error *err)
{
    json_t *pictures = json_object();
    bool ok = true;
    for (enum diff_sheet sheet = 0; ok && sheet < SHEET_COUNT; sheet++) {
        char folder[24] = "", name[64], path[PATH_MAX + sizeof name];
        if (run->of_folders)
            snprintf(folder, sizeof folder, "%zu/", json_array_size(run->results) + 1);
        snprintf(name, sizeof name, "%s%s.png", folder, diff_picture_names[sheet]);
        snprintf(path, sizeof path, "%s/%s", run->options.report, name);
        json_object_set_new(pictures, diff_picture_names[sheet], json_string(name));
        output_make_folders(path);
        struct image image = diff_views_sheet(views, sheet);
        ok = check_inputs_survive(entry, path, err) && output_save_png(path, &image, err);
        free(image.pixels);
    }
    if (ok)
        json_object_set(entry->result, "pictures", pictures);
    json_decref(pictures);
    return ok;
}

/* What is worth knowing of a model that was added or removed. */
static void describe_lone(struct entry *entry, const struct model *model)
{
    const struct mesh_info *whole = &model->asset.info->whole;
    struct vec size = vec_sub(whole->max, whole->min);
    finding_add(entry->findings.changes, "model", NULL, "%s, %g x %g x %g, with %u triangles",
                entry->models[AFTER] ? "added" : "removed", size.x, size.y, size.z,
                whole->triangles);
    for (size_t i = 0; entry->models[AFTER] && model_warning(model, i); i++)
        finding_add(entry->findings.changes, "warnings", model_warning(model, i), "added");
}

static bool compare_versions(struct run *run, struct entry *entry, struct error *err)
{
    const struct asset *assets[VERSIONS] = {0};
    enum mesh_axis up[VERSIONS] = {0};
    for (size_t i = 0; i < VERSIONS; i++) {
        if (entry->models[i]) {
            assets[i] = &entry->models[i]->asset;
            up[i] = (enum mesh_axis)assets[i]->info->whole.up;
        }
    }
    bool has_both = assets[BEFORE] && assets[AFTER];
    if (has_both)
        diff_choose_up(assets, up);
    else
        describe_lone(entry, entry->models[assets[AFTER] ? AFTER : BEFORE]);
    if (!has_both && !run->options.report[0])
        return true;

    struct diff_view views[DIFF_SIDES];
    struct diff_views_desc desc = {&run->service, assets, up, (int)run->options.width};
    bool ok = diff_views_init(views, &desc, err);
    if (ok && has_both)
        diff_facts(assets, up, add_views(entry, views), &entry->findings);
    if (ok && run->options.report[0] &&
        (!run->of_folders || json_array_size(entry->findings.changes) > 0))
        ok = save_pictures(run, entry, views, err);
    diff_views_finish(views);
    return ok;
}

/* A removed model may have gone with its side files, or because it was broken. That is no error. */
static bool accept_unread(struct entry *entry, const struct error *err)
{
    if (entry->sources[AFTER].path ||
        (err->code != ERR_MODEL_UNREADABLE && err->code != ERR_MODEL_EMPTY))
        return false;
    finding_add(entry->findings.changes, "model", NULL, "removed");
    finding_add(entry->findings.notes, "error", err->detail, "not drawn:");
    return true;
}

static void diff_entry(struct run *run, struct entry *entry)
{
    struct error err = {0};
    entry->findings = (struct findings){json_array(), json_array()};
    entry->result =
        json_pack("{so sn sn so so}", "path", options_json_text(entry->name), "status", "alike",
                  "changes", entry->findings.changes, "notes", entry->findings.notes);
    bool ok = import_versions(run, entry, &err) ? compare_versions(run, entry, &err)
                                                : accept_unread(entry, &err);
    if (!ok) {
        finding_add(entry->findings.changes, "error", err.detail, "not compared:");
        input_report(entry->name, &err);
    }
    bool alike = json_array_size(entry->findings.changes) == 0;
    const char *status = !ok                            ? "failed"
                         : !entry->sources[BEFORE].path ? "added"
                         : !entry->sources[AFTER].path  ? "removed"
                         : alike                        ? "alike"
                                                        : "changed";
    json_object_update_new(entry->result, json_pack("{ss sb}", "status", status, "alike", alike));
    json_array_append_new(run->results, entry->result);
    run->status = MAX(run->status, !ok ? EXIT_ERROR : alike ? EXIT_ALIKE : EXIT_NOT_ALIKE);
    if (!run->options.json && ok)
        diff_report_print(entry->result);
    for (size_t i = 0; i < VERSIONS; i++) {
        model_release(entry->models[i]);
        input_finish(&entry->inputs[i]);
    }
}

static void diff_files(struct run *run)
{
    const char *original = run->options.path[0] ? run->options.path : NULL;
    struct entry entry = {0};
    for (size_t i = 0; i < VERSIONS; i++) {
        if (strcmp(run->operands[i], NO_FILE) == 0)
            continue;
        entry.name = original ? original : run->operands[i];
        entry.sources[i] = (struct input_desc){run->operands[i], run->settings.api.max_model_mb,
                                               original ? "." : NULL, original};
    }
    diff_entry(run, &entry);
}

/* Hashes a model with its side files, without the cost of importing it. */
static bool hash_source(struct run *run, const struct input_desc *source, char hash[DIGEST_SIZE])
{
    struct input input = {0};
    bool ok = source->path && input_init(&input, source, &(struct error){0}) && input.upload;
    if (ok && input_may_have_side_files(source->path))
        importer_find_files(run->service.importer, input.upload);
    if (ok)
        model_hash_upload(input.upload, hash);
    input_finish(&input);
    return ok;
}

static bool is_untouched(struct run *run, const struct entry *entry)
{
    char old[DIGEST_SIZE], new[DIGEST_SIZE];
    return hash_source(run, &entry->sources[BEFORE], old) &&
           hash_source(run, &entry->sources[AFTER], new) && strcmp(old, new) == 0;
}

/* Walks the two sorted lists together. */
static void diff_folders(struct run *run)
{
    struct model_list lists[VERSIONS] = {0};
    size_t next[VERSIONS] = {0};
    for (size_t i = 0; i < VERSIONS; i++)
        model_list_add_folder(&lists[i], run->operands[i]);
    while (next[BEFORE] < lists[BEFORE].count || next[AFTER] < lists[AFTER].count) {
        int order = next[BEFORE] == lists[BEFORE].count ? 1
                    : next[AFTER] == lists[AFTER].count
                        ? -1
                        : strcmp(lists[BEFORE].items[next[BEFORE]].relative,
                                 lists[AFTER].items[next[AFTER]].relative);
        struct entry entry = {0};
        for (size_t i = order <= 0 ? BEFORE : AFTER; i <= (order >= 0 ? AFTER : BEFORE); i++) {
            const struct listed_model *model = &lists[i].items[next[i]++];
            entry.name = model->relative;
            entry.sources[i] = (struct input_desc){model->path, run->settings.api.max_model_mb,
                                                   .top = model->folder};
        }
        if (is_untouched(run, &entry))
            run->unlisted++;
        else
            diff_entry(run, &entry);
    }
    for (size_t i = 0; i < VERSIONS; i++) {
        run->status = lists[i].unread_folders > 0 ? EXIT_ERROR : run->status;
        model_list_finish(&lists[i]);
    }
}

static void print_end(const struct run *run)
{
    if (run->options.json && run->of_folders) {
        options_print_json(json_pack("{sb sI sO}", "alike", run->status == EXIT_ALIKE, "identical",
                                     (json_int_t)run->unlisted, "models", run->results));
    } else if (run->options.json) {
        options_print_json(json_incref(json_array_get(run->results, 0)));
    } else if (run->of_folders) {
        struct buffer totals = {0};
        diff_report_totals(run->results, run->unlisted, &totals);
        puts((const char *)totals.data);
        buffer_finish(&totals);
    }
}

static bool save_summary(const struct run *run, struct error *err)
{
    char path[PATH_MAX + 16];
    struct buffer text = {0};
    snprintf(path, sizeof path, "%s/summary.md", run->options.report);
    output_make_folders(path);
    diff_report_markdown(run->results, run->unlisted, &text);
    bool ok = output_save(path, text.data, text.size, err);
    buffer_finish(&text);
    return ok;
}

static bool diff_all(struct run *run, struct error *err)
{
    /* git calls its tool for every file that has changed. */
    if (!run->of_folders && run->options.path[0] && !model_format_of(run->options.path)) {
        log_warning("%s is not a model, and is not compared", run->options.path);
        return true;
    }
    if (!start_service(run, err))
        return false;
    (run->of_folders ? diff_folders : diff_files)(run);
    print_end(run);
    return !run->options.report[0] || save_summary(run, err);
}

int diff_run(char *const *arguments)
{
    struct run *run = NEW(struct run);
    struct error err = {0};
    run->results = json_array();
    bool ok = parse_arguments(run, arguments, &err) && diff_all(run, &err);
    if (!ok)
        log_line("%s", err.detail);
    int status = ok ? run->status : EXIT_ERROR;
    service_finish(&run->service);
    json_decref(run->results);
    free(run);
    return status;
}
