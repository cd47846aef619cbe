#include "cli/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"

#define S struct settings

static const char *const auths[] = {"auto", "none", NULL};

static const struct param rows[] = {
    {"config", TEXT(S, config), NULL, "A JSON file of settings, keyed by these names."},
    {"listen", TEXT(S, listen), "127.0.0.1:8080", "HOST:PORT. Port 0 takes a free one."},
    {"token", TEXT(S, api.access.token), NULL, "Required of clients, as a bearer token."},
    {"auth", CHOICE(S, api.access.auth, auths), "auto",
     "With none, and no token, anyone on any address is served."},
    {"data-dir", TEXT(S, service.data_dir), NULL,
     "Where uploaded meshes are kept. By default $XDG_STATE_HOME/facetd."},
    {"mesh-dir", TEXT(S, service.mesh_dir), NULL,
     "A read-only folder of models, served by file name."},
    {"effects-dir", TEXT(S, service.effects_dir), NULL,
     "A folder of your own effects, read at the start."},
    {"workers", INTEGER(S, service.workers, 1, 256), NULL,
     "Render processes. By default one a core, as memory allows."},
    {"imports", INTEGER(S, service.import.parallel, 1, 256), NULL,
     "Models parsed at once. By default one a worker."},
    {"queue", INTEGER(S, service.queue, 0, 100000), "128",
     "Requests that may wait; the next gets 429."},
    {"timeout", NUMBER(S, service.import.timeout_s, 0.001, 86400), "30",
     "Seconds for each frame or import, waiting included."},
    {"grace", NUMBER(S, grace_s, 0, 86400), "30",
     "Seconds that running requests get after SIGTERM."},
    {"idle-timeout", INTEGER(S, idle_timeout_s, 1, 86400), "60",
     "Seconds that a connection may stay silent."},
    {"max-connections", INTEGER(S, max_connections, 1, 100000), "1024", "Open at once."},
    {"resident-mb", INTEGER(S, service.resident_mb, 1, 1e7), "2048",
     "Meshes kept ready to draw, in the daemon and all workers together."},
    {"store-mb", INTEGER(S, service.store_mb, 1, 1e9), "20480", "Uploaded files, in all."},
    {"import-memory-mb", INTEGER(S, service.import.memory_mb, 16, 1e7), "6144",
     "Memory that parsing one model may take."},
    {"max-model-mb", INTEGER(S, api.max_model_mb, 1, 1e5), "512", "One upload, with side files."},
    {"max-json-kb", INTEGER(S, api.max_json_kb, 1, 1e6), "1024", "One request's JSON."},
    {"max-triangles", INTEGER(S, service.import.max_triangles, 1, 4e8), "20000000",
     "In one model, after instancing."},
    {"max-unpacked-mb", INTEGER(S, service.import.max_unpacked_mb, 1, 1e6), "2048",
     "One model's archives once unpacked; also its textures once decoded."},
    {"max-texture-side", INTEGER(S, service.import.max_texture_side, 1, 20000), "16384",
     "Pixels along either side of a texture."},
    {"max-emitted", INTEGER(S, service.max_emitted, 1, 1e9), "10000000",
     "Triangles that an effect emits in one frame."},
    {"max-frames", INTEGER(S, service.request.max_frames, 1, 100000), "1000", "In one reply."},
    {"max-megapixels", INTEGER(S, service.request.max_megapixels, 1, 1e7), "1000",
     "Millions of pixels in one reply."},
};

static const struct param_table table = {rows, LENGTH(rows)};

static bool read_flags(struct settings *settings, char *const *arguments, struct error *err)
{
    for (; *arguments; arguments++) {
        char flag[64];
        text_copy(flag, MIN(sizeof flag, strcspn(*arguments, "=") + 1), *arguments);
        if (!text_starts_with(flag, "--"))
            return fail(err, ERR_BAD_VALUE, "expected a flag, not \"%s\"; see --help", flag);
        const struct param *param = param_find(table, flag + 2);
        if (!param)
            return fail(err, ERR_UNKNOWN_FIELD, "unknown flag %s; did you mean --%s?", flag,
                        param_nearest(table, flag + 2));
        const char *equals = strchr(*arguments, '=');
        const char *value = equals ? equals + 1 : *++arguments;
        if (!value)
            return fail(err, ERR_MISSING_FIELD, "%s needs a value", flag);
        if (!param_store_text(param, flag, value, settings, err))
            return false;
    }
    return true;
}

static bool read_variables(struct settings *settings, struct error *err)
{
    for (const struct param *param = rows; param < rows + LENGTH(rows); param++) {
        char name[64];
        snprintf(name, sizeof name, "FACETD_%s", param->name);
        for (char *c = name; *c; c++)
            *c = (char)(*c == '-' ? '_' : toupper(*c));
        const char *value = getenv(name);
        if (value && *value && !param_store_text(param, name, value, settings, err))
            return false;
    }
    return true;
}

static bool read_key(struct settings *settings, const char *path, const char *key,
                     const json_t *value, struct error *err)
{
    char label[PATH_MAX + 64];
    snprintf(label, sizeof label, "%s: %s", path, key);
    const struct param *param = param_find(table, key);
    if (!param)
        return fail(err, ERR_UNKNOWN_FIELD, "%s: unknown key \"%s\"; did you mean \"%s\"?", path,
                    key, param_nearest(table, key));
    return param_store(param, label, value, settings, err);
}

static bool read_config(struct settings *settings, const char *path, struct error *err)
{
    struct blob file;
    if (!blob_init_file(&file, path, err))
        return false;
    json_t *config = param_parse_json(path, (const char *)file.data, file.size, err), *value;
    blob_finish(&file);
    bool ok =
        json_is_object(config) || fail(err, ERR_BAD_VALUE, "%s must hold a JSON object", path);
    const char *key;
    json_object_foreach (config, key, value)
        ok = ok && read_key(settings, path, key, value, err);
    json_decref(config);
    return ok;
}

bool settings_read(struct settings *settings, char *const *arguments, struct error *err)
{
    /* The file has the least say, but the others name it, so they are read before and after. */
    char path[PATH_MAX];
    *settings = (struct settings){0};
    param_store_defaults(table, settings);
    if (!read_variables(settings, err) || !read_flags(settings, arguments, err))
        return false;
    text_copy(path, sizeof path, settings->config);
    return !path[0] || (read_config(settings, path, err) && read_variables(settings, err) &&
                        read_flags(settings, arguments, err));
}

void settings_print_help(FILE *out)
{
    for (const struct param *param = rows; param < rows + LENGTH(rows); param++) {
        fprintf(out, "  --%-18s %s", param->name, param->description);
        if (param->fallback)
            fprintf(out, " [%s]", param->fallback);
        fputc('\n', out);
    }
}
