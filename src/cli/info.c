/* facetd info */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/machine.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/model_list.h"
#include "cli/options.h"
#include "store/description.h"

struct options {
    bool json;
};

struct result {
    bool ended;
    json_t *description; /* NULL after a failure, which `err` then holds. */
    struct error err;
};

struct run {
    struct options options;
    struct settings settings;
    struct model_list models;
    bool several; /* The command line names a folder, or more than one model. */
    struct importer *importer;

    pthread_mutex_t lock; /* Guards the rest. */
    struct result *results;
    size_t printed, failures;
};

static const struct param flags[] = {{"json", BOOLEAN(struct options, json), NULL, NULL}};

void info_print_help(FILE *out)
{
    fputs(
        "Usage: facetd info MODEL... [--json] [--SETTING VALUE]...\n\n"
        "Describes models: their format, counts, bounds, up axis, hash and warnings. MODEL is a\n"
        "file, a folder, a demo such as demo:knot, or - for standard input. It needs no OpenGL.\n\n"
        "  --json\n"
        "        Print what GET /v1/meshes/NAME would. For a folder or several models, print a\n"
        "        line for each, with its path.\n\n"
        "Examples:\n"
        "  facetd info fox.glb\n"
        "  facetd info part.stl --json | jq .bounds\n"
        "  facetd info models --json | jq -r 'select(.closed | not) | .path'\n\n"
        "Settings, each also a FACETD_ variable:\n",
        out);
    settings_print_some(out, "config imports timeout " SETTINGS_OF_IMPORT);
}

static json_t *describe(const struct run *run, const struct listed_model *listed, struct error *err)
{
    const char *path = listed->path;
    struct input_desc desc = {path, run->settings.api.max_model_mb, .top = listed->folder};
    char name[NAME_MAX + 1];
    struct input input;
    input_name(path, name);
    struct model *model =
        input_init(&input, &desc, err) ? input_import(&input, run->importer, NULL, err) : NULL;
    struct origin origin = !input.upload           ? origin_of_demo(path)
                           : input_is_stream(path) ? (struct origin){name, "", time(NULL)}
                                                   : origin_of_file(name, path);
    json_t *description = model ? description_create(model, &origin) : NULL;
    model_release(model);
    input_finish(&input);
    return description;
}

static void print_scalar(const json_t *value)
{
    if (json_is_string(value))
        fputs(json_string_value(value), stdout);
    else
        json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
}

/* An object is printed as its `name`, and then its other members with their keys. */
static void print_line(const char *label, json_t *value)
{
    const char *key, *separator = "";
    json_t *member;
    printf("%-10s ", label);
    if (!json_is_object(value))
        print_scalar(value);
    json_object_foreach (value, key, member) {
        fputs(separator, stdout);
        if (strcmp(key, "name") != 0)
            printf("%s ", key);
        print_scalar(member);
        separator = ", ";
    }
    putchar('\n');
}

static void print_point(const char *label, struct vec point)
{
    printf("%-10s %g, %g, %g\n", label, point.x, point.y, point.z);
}

static void print_bounds(json_t *bounds)
{
    struct vec min = {0}, max = {0};
    json_unpack(bounds, "{s[FFF] s[FFF]}", "min", &min.x, &min.y, &min.z, "max", &max.x, &max.y,
                &max.z);
    print_point("size", vec_sub(max, min));
    print_point("min", min);
    print_point("max", max);
}

/* Each item gets a line, labelled with the singular of the list's name. */
static void print_list(const char *plural, const json_t *list)
{
    char label[32];
    text_copy(label, MIN(sizeof label, strlen(plural)), plural);
    for (size_t i = 0; i < json_array_size(list); i++)
        print_line(label, json_array_get(list, i));
}

static void print_text(json_t *description)
{
    const char *key;
    json_t *value;
    json_object_foreach (description, key, value) {
        if (strcmp(key, "bounds") == 0)
            print_bounds(value);
        else if (json_is_array(value))
            print_list(key, value);
        else if (!json_is_null(value))
            print_line(key, value);
    }
}

/* Takes over the description. */
static void print_description(const struct run *run, const char *path, json_t *description)
{
    if (run->several) {
        json_t *with_path = json_pack("{so}", "path", options_json_text(path));
        json_object_update_new(with_path, description);
        description = with_path;
    }
    if (!run->options.json)
        print_text(description);
    else if (run->several)
        json_dumpf(description, stdout, JSON_REAL_PRECISION(15));
    else
        options_print_json(json_incref(description));
    if (run->several)
        putchar('\n');
    json_decref(description);
}

/* Models are read side by side, and printed in their order. */
static void describe_one(void *context, size_t index)
{
    struct run *run = context;
    struct result *result = &run->results[index];
    result->description = describe(run, &run->models.items[index], &result->err);
    pthread_mutex_lock(&run->lock);
    result->ended = true;
    for (; run->printed < run->models.count && run->results[run->printed].ended; run->printed++) {
        const char *path = run->models.items[run->printed].path;
        result = &run->results[run->printed];
        run->failures += !result->description;
        if (result->description)
            print_description(run, path, result->description);
        else
            input_report(path, &result->err);
    }
    pthread_mutex_unlock(&run->lock);
}

static bool parse_arguments(struct run *run, char *const *arguments, struct error *err)
{
    struct buffer operands = {0};
    bool ok =
        options_read(&(struct options_desc){{flags, LENGTH(flags)}, &run->options, &run->settings},
                     arguments, &operands, err) &&
        (operands.size > 0 || fail(err, ERR_MISSING_FIELD, "name a model; see --help"));
    for (size_t i = 0; ok && i < BUFFER_COUNT(&operands, char *); i++) {
        const char *operand = BUFFER_ITEMS(&operands, char *)[i];
        run->several = i > 0 || input_is_folder(operand);
        ok = model_list_add(&run->models, operand, err);
    }
    buffer_finish(&operands);
    return ok;
}

static bool describe_all(struct run *run, struct error *err)
{
    struct import_limits *limits = &run->settings.service.import;
    limits->parallel = limits->parallel ? limits->parallel : machine_cores();
    run->importer = importer_create(limits, err);
    if (!run->importer)
        return false;
    run->results = memory_alloc(run->models.count, sizeof *run->results);
    parallel_for(run->models.count, (int)limits->parallel, describe_one, run);
    free(run->results);
    importer_destroy(run->importer);
    if (run->failures > 0 && run->several)
        return fail(err, ERR_MODEL_UNREADABLE, "%zu of %zu models failed", run->failures,
                    run->models.count);
    return run->failures == 0 && run->models.unread_folders == 0;
}

int info_run(char *const *arguments)
{
    struct run run = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct error err = {0};
    int status = !parse_arguments(&run, arguments, &err) ? EXIT_USAGE
                 : describe_all(&run, &err)              ? EXIT_SUCCESS
                                                         : EXIT_FAILURE;
    if (err.code != ERR_NONE)
        log_line("%s", err.detail);
    model_list_finish(&run.models);
    return status;
}
