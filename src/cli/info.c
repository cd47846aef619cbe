/* facetd info */
#include <stdlib.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/source.h"
#include "mesh/demo.h"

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

static bool describe_demo(size_t index, struct store_entry *entry, struct error *err)
{
    struct blob flat;
    struct mesh mesh;
    if (!demo_build(index, &flat, err))
        return false;
    mesh_view(&mesh, &flat);
    entry->info = *mesh.info;
    text_copy(entry->name, sizeof entry->name, demo_name(index));
    digest_hex(flat.data, flat.size, entry->hash);
    blob_finish(&flat);
    return true;
}

static bool describe_upload(const struct upload *upload, struct import_limits limits,
                            struct store_entry *entry, struct error *err)
{
    struct blob flat = {0};
    struct mesh mesh;
    limits.parallel = 1;
    struct importer *importer = importer_create(&limits, err);
    if (!importer)
        return false;
    bool ok = importer_run(importer, upload, &flat, &mesh, err);
    if (ok) {
        entry->info = *mesh.info;
        model_hash_upload(upload, entry->hash);
    }
    blob_finish(&flat);
    importer_destroy(importer);
    return ok;
}

static bool describe(const char *path, const struct settings *settings, struct store_entry *entry,
                     struct error *err)
{
    struct source source;
    char name[NAME_MAX + 1];
    source_name(path, name);
    text_copy(entry->name, sizeof entry->name, name);
    text_make_printable(entry->name);
    bool ok = source_init(&source, path, settings->api.max_model_mb, err) &&
              (source.upload ? describe_upload(source.upload, settings->service.import, entry, err)
                             : describe_demo(source.demo, entry, err));
    source_finish(&source);
    return ok;
}

static void print_point(const char *label, struct vec point)
{
    printf("%-10s %g, %g, %g\n", label, point.x, point.y, point.z);
}

static void print_text(const struct store_entry *entry)
{
    const struct mesh_info *info = &entry->info;
    printf("name       %s\nformat     %s\ntriangles  %llu\nlines      %llu\npoints     %llu\n",
           entry->name, info->format, (unsigned long long)info->triangles,
           (unsigned long long)info->lines, (unsigned long long)info->points);
    print_point("size", vec_sub(info->max, info->min));
    print_point("min", info->min);
    print_point("max", info->max);
    printf("up         %s\nhash       %s\n", param_find(scene_fields, "up")->choices[info->up + 1],
           entry->hash);
    for (size_t i = 0; i < info->warning_count; i++)
        printf("warning    %s\n", info->warnings[i]);
}

int info_run(char *const *arguments)
{
    struct options options = {0};
    struct settings settings;
    struct store_entry entry = {0};
    struct buffer paths = {0};
    struct error err = {0};
    bool parsed = options_read(&(struct options_desc){{flags, LENGTH(flags)}, &options, &settings},
                               arguments, &paths, &err) &&
                  (BUFFER_COUNT(&paths, char *) == 1 ||
                   fail(&err, ERR_BAD_VALUE, "name one model; see --help"));
    bool ok = parsed && describe(*BUFFER_ITEMS(&paths, char *), &settings, &entry, &err);
    buffer_finish(&paths);
    if (!ok)
        log_line("%s", err.detail);
    else if (options.json)
        options_print_json(record_describe(&entry));
    else
        print_text(&entry);
    return ok ? EXIT_SUCCESS : parsed ? EXIT_FAILURE : EXIT_USAGE;
}
