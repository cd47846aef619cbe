#include "cli/render_arguments.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"
#include "scene/presets.h"

#define SECOND_MESH_NAME "second" /* Replaces a second model's path in the fields. */

static const char *const formats[][2] = {
    {".png", "png"}, {".apng", "png"}, {".jpg", "jpeg"}, {".jpeg", "jpeg"}, {".webp", "webp"},
    {".gif", "gif"}, {".mp4", "mp4"},  {".zip", "zip"},  {".stl", "stl"},   {".glb", "glb"},
};

bool render_arguments_is_field(const char *operand)
{
    size_t length = strcspn(operand, "=/");
    return length > 0 && operand[length] == '=' && access(operand, F_OK) != 0;
}

static bool add_operand(struct fields *fields, const char *operand, struct error *err)
{
    char name[256];
    const char *value = strchr(operand, '=') + 1;
    snprintf(name, sizeof name, "%.*s", (int)(value - 1 - operand), operand);
    if (strcmp(name, "mesh") == 0)
        return fail(err, ERR_CONFLICT, "leave out \"mesh=\", and name the model by itself");
    return fields_add_text(fields, name, value, strlen(value), err);
}

static bool add_request(struct fields *fields, const char *path, struct error *err)
{
    struct blob file;
    bool ok = blob_init_file(&file, strcmp(path, "-") == 0 ? "/dev/stdin" : path, err) &&
              fields_add_json(fields, (const char *)file.data, file.size, err);
    blob_finish(&file);
    return ok;
}

static void replace(struct fields *fields, const char *name, const char *text)
{
    json_object_del(fields->values, name);
    json_object_del(fields->texts, name);
    fields_add_text(fields, name, text, strlen(text), &(struct error){0});
}

static bool add_format(struct fields *fields, const char *output, struct error *err)
{
    const char *extension = strrchr(output, '.');
    if (!extension || strchr(extension, '/'))
        return true;
    for (size_t i = 0; i < LENGTH(formats); i++) {
        if (text_ends_like(extension, formats[i][0])) {
            replace(fields, "format", formats[i][1]);
            return true;
        }
    }
    return fail(err, ERR_BAD_VALUE,
                "no format is known for %s; end the name in .png, .apng, .jpg, .webp, .gif, .mp4, "
                ".zip, .stl or .glb, or add format=NAME",
                extension);
}

/* A field can hold only a mesh's name, so the path of the effect's second model is taken out. */
static void take_second(struct fields *fields, const struct catalog *catalog, char second[PATH_MAX])
{
    const struct effect *effect = catalog_find(catalog, fields_text(fields, "effect"));
    const struct param *param = effect ? effect_second_mesh(effect) : NULL;
    if (!param)
        return;
    char field[128];
    snprintf(field, sizeof field, "params.%s", param->name);
    const char *path = fields_text(fields, field);
    if (!path[0] || text_starts_with(path, DEMO_PREFIX))
        return;
    text_copy(second, PATH_MAX, path);
    replace(fields, field, SECOND_MESH_NAME);
}

/* A path may be longer than the field can hold, so it is taken out too. */
static void take_environment(struct fields *fields, char path[PATH_MAX])
{
    const char *given = fields_text(fields, ENVIRONMENT_FIELD);
    if (!strchr(given, '/') && !text_ends_like(given, ".hdr") && !text_ends_like(given, ".exr"))
        return;
    text_copy(path, PATH_MAX, given);
    replace(fields, ENVIRONMENT_FIELD, STUDIO_NAME);
}

static bool find_environment(struct render_arguments *arguments, const struct service *service,
                             struct error *err)
{
    const struct environment *named =
        environments_find(&service->environments, &arguments->timeline.scene, err);
    if (named && named->path)
        text_copy(arguments->environment, PATH_MAX, named->path);
    return named;
}

static bool read_fields(struct fields *fields, const struct render_arguments_desc *desc,
                        struct error *err)
{
    if (desc->request[0] && !add_request(fields, desc->request, err))
        return false;
    for (size_t i = 0; i < desc->operand_count; i++)
        if (render_arguments_is_field(desc->operands[i]) &&
            !add_operand(fields, desc->operands[i], err))
            return false;
    /* The output's extension wins over a preset's format, except that a sheet is a PNG too. */
    bool has_format = fields_has(fields, "format");
    if (!presets_apply(desc->service->presets, fields, err))
        return false;
    json_object_del(fields->values, "mesh");
    bool is_sheet = strcmp(fields_text(fields, "format"), "sheet") == 0;
    return has_format || (is_sheet && text_ends_like(desc->output, ".png")) ||
           add_format(fields, desc->output, err);
}

/* A request refuses a sequence in a format that holds one frame. So the fields are parsed as if for
 * PNG, and the format is put back afterward. */
static bool parse_numbered(struct fields *fields, const struct service *service,
                           struct timeline *timeline, struct error *err)
{
    struct scene given = {.format = FORMAT_PNG};
    if (!fields_store(fields, "format", param_find(scene_fields, "format"), &given, err))
        return false;
    if (given.format == FORMAT_ZIP || given.format == FORMAT_SHEET || given.format == FORMAT_MP4)
        return fail(err, ERR_CONFLICT,
                    "this format holds all the frames in one file; leave out {frame}, or choose "
                    "png, jpg, webp, gif, stl or glb");
    replace(fields, "format", "png");
    fields->sequence = true;
    bool ok = request_parse(fields, &service->catalog, &service->limits, timeline, err);
    timeline->scene.format = given.format;
    return ok;
}

bool render_arguments_init(struct render_arguments *arguments,
                           const struct render_arguments_desc *desc, struct error *err)
{
    const struct service *service = desc->service;
    struct fields fields = {0};
    *arguments = (struct render_arguments){0};
    bool ok = read_fields(&fields, desc, err);
    if (ok) {
        take_second(&fields, &service->catalog, arguments->second);
        take_environment(&fields, arguments->environment);
        ok = desc->numbered ? parse_numbered(&fields, service, &arguments->timeline, err)
                            : request_parse(&fields, &service->catalog, &service->limits,
                                            &arguments->timeline, err);
    }
    fields_finish(&fields);
    return ok && find_environment(arguments, service, err);
}

void render_arguments_finish(struct render_arguments *arguments)
{
    timeline_finish(&arguments->timeline);
}
