/* facetd info */
#include <stdlib.h>
#include <string.h>

#include "asset/demo.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/options.h"
#include "store/description.h"

struct options {
    bool json;
};

static const struct param flags[] = {{"json", BOOLEAN(struct options, json), NULL, NULL}};

void info_print_help(FILE *out)
{
    fputs("Usage: facetd info MODEL [--json] [--SETTING VALUE]...\n\n"
          "Describes a model: its format, counts, bounds, up axis, hash and warnings. MODEL is a\n"
          "file, a demo such as demo:knot, or - for standard input. It needs no OpenGL.\n\n"
          "  --json\n"
          "        Print what GET /v1/meshes/NAME would.\n\n"
          "Examples:\n"
          "  facetd info fox.glb\n"
          "  facetd info part.stl --json | jq .bounds\n\n"
          "Settings, each also a FACETD_ variable:\n",
          out);
    settings_print_some(out, "config timeout " SETTINGS_OF_IMPORT);
}

static json_t *describe_demo(size_t index, struct error *err)
{
    struct origin origin = origin_of_demo(demo_name(index));
    struct model *model = model_demo(index, NULL, err);
    json_t *description = model ? description_create(model, &origin) : NULL;
    model_release(model);
    return description;
}

static json_t *describe_upload(const char *path, const struct upload *upload,
                               struct import_limits limits, struct error *err)
{
    char name[NAME_MAX + 1];
    input_name(path, name);
    struct origin origin =
        input_is_stream(path) ? (struct origin){name, "", time(NULL)} : origin_of_file(name, path);
    limits.parallel = 1;
    struct importer *importer = importer_create(&limits, err);
    struct model *model = importer ? model_import_once(importer, upload, NULL, err) : NULL;
    json_t *description = model ? description_create(model, &origin) : NULL;
    model_release(model);
    importer_destroy(importer);
    return description;
}

static json_t *describe(const char *path, const struct settings *settings, struct error *err)
{
    struct input input;
    json_t *description = NULL;
    if (input_init(&input, path, settings->api.max_model_mb, err))
        description = input.upload
                          ? describe_upload(path, input.upload, settings->service.import, err)
                          : describe_demo(input.demo, err);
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

int info_run(char *const *arguments)
{
    struct options options = {0};
    struct settings settings;
    struct buffer paths = {0};
    struct error err = {0};
    bool parsed = options_read(&(struct options_desc){{flags, LENGTH(flags)}, &options, &settings},
                               arguments, &paths, &err) &&
                  (BUFFER_COUNT(&paths, char *) == 1 ||
                   fail(&err, ERR_BAD_VALUE, "name one model; see --help"));
    json_t *description = parsed ? describe(*BUFFER_ITEMS(&paths, char *), &settings, &err) : NULL;
    buffer_finish(&paths);
    if (!description) {
        log_line("%s", err.detail);
        return parsed ? EXIT_FAILURE : EXIT_USAGE;
    }
    if (options.json)
        options_print_json(json_incref(description));
    else
        print_text(description);
    json_decref(description);
    return EXIT_SUCCESS;
}
