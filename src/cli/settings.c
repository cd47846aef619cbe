#include "cli/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/list.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "param/schema.h"

#define S struct settings
#define VARIABLE_PREFIX "FACETD_"

enum { NAME_SIZE = 64, NEAR_MISS = 4 /* Two edits. */ };

static const char *const auths[] = {"auto", "none", NULL};

static const struct param rows[] = {
    {"config", TEXT(S, config), NULL, "A JSON file of settings, keyed by these names."},
    {"listen", TEXT(S, listen), "127.0.0.1:8080", "HOST:PORT. Port 0 takes a free one."},
    {"token", TEXT(S, api.access.token), NULL, "Required of clients, as a bearer token."},
    {"token-file", TEXT(S, api.access.token), NULL, "A file that holds the token."},
    {"signing-key", TEXT(S, api.access.signing_key), NULL,
     "Keys for signed URLs, between commas. Any is accepted; the first signs."},
    {"signing-key-file", TEXT(S, api.access.signing_key), NULL, "A file of such keys, one a line."},
    {"allow-origin", TEXT(S, api.access.allow_origin), NULL,
     "Origins whose pages may call, between commas, or *."},
    {"log-requests", BOOLEAN(S, api.log_requests), "true",
     "Log every request. With false, only those that the server fails."},
    {"auth", CHOICE(S, api.access.auth, auths), "auto",
     "With none, and no token, anyone on any address is served."},
    {"data-dir", TEXT(S, service.data_dir), NULL,
     "Where uploaded meshes are kept. By default $XDG_STATE_HOME/facetd."},
    {"mesh-dir", TEXT(S, service.mesh_dir), NULL,
     "A read-only folder of models, served by their paths in it."},
    {"mesh-url", TEXT(S, service.mesh_url), NULL,
     "Where other names are fetched: s3://BUCKET/PREFIX or http(s)://HOST/PREFIX."},
    {"mesh-url-ttl", NUMBER(S, service.mesh_url_ttl_s, 0, 1e9), "60",
     "Seconds before a fetched model is checked again by its ETag."},
    {"effects-dir", TEXT(S, service.effects_dir), NULL,
     "A folder of your own effects. Changes to it apply with no restart."},
    {"environments-dir", TEXT(S, service.environments_dir), NULL,
     "A folder of equirectangular .hdr files for light.environment, read at the start."},
    {"presets", TEXT(S, service.presets), NULL,
     "A JSON object that gives names to sets of request fields, for `preset`."},
    {"device", TEXT(S, service.device), "auto",
     "What draws: software, gpu, or a number in EGL's list. auto prefers a GPU."},
    {"workers", INTEGER(S, service.workers, 1, 256), NULL,
     "Render processes. By default one a core, as memory allows."},
    {"imports", INTEGER(S, service.import.parallel, 1, 256), NULL,
     "Models parsed at once. By default one a worker."},
    {"queue", INTEGER(S, service.queue, 0, 100000), "128",
     "Requests that may wait; the next gets 429."},
    {"timeout", NUMBER(S, service.import.timeout_s, 0.001, 86400), "30",
     "Seconds for each frame, waiting included; for an import to wait, and again to compute."},
    {"grace", NUMBER(S, grace_s, 0, 86400), "30",
     "Seconds that running requests get after SIGTERM."},
    {"idle-timeout", INTEGER(S, http.idle_timeout_s, 1, 86400), "60",
     "Seconds that a connection may stay silent."},
    {"max-connections", INTEGER(S, http.max_connections, 1, 100000), "1024",
     "Connections open at once."},
    {"header-timeout", NUMBER(S, http.header_timeout_s, 0.1, 86400), "10",
     "Seconds for a client to send a request's headers."},
    {"min-rate-kb", INTEGER(S, http.min_rate_kb, 0, 1e9), "8",
     "KiB a second that a client must average on a body or reply; 0 for any."},
    {"slow-grace", NUMBER(S, http.slow_grace_s, 0.1, 86400), "20",
     "Seconds that a client may fall behind that rate."},
    {"memory-mb", INTEGER(S, service.memory_mb, 64, 1e8), NULL,
     "For all processes together. By default the cgroup's limit, else the machine's memory."},
    {"max-inflight-mb", INTEGER(S, http.max_inflight_mb, 1, 1e7), NULL,
     "Request bodies held at once; the next gets 429. By default a quarter of --memory-mb."},
    {"resident-mb", INTEGER(S, service.resident_mb, 1, 1e7), NULL,
     "Meshes kept ready to draw, in all processes. By default a quarter of --memory-mb."},
    {"store-mb", INTEGER(S, service.store_mb, 1, 1e9), "20480", "Uploaded files, in all."},
    {"asset-cache-mb", INTEGER(S, service.asset_cache_mb, 0, 1e9), "4096",
     "Imported models cached in --data-dir, within what the uploads leave of --store-mb."},
    {"import-memory-mb", INTEGER(S, service.import.memory_mb, 16, 1e7), NULL,
     "Memory that parsing one model may take. By default 6144, or less to suit --memory-mb."},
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

static bool is_secret(const struct param *param)
{
    return param->offset == offsetof(S, api.access.token) ||
           param->offset == offsetof(S, api.access.signing_key);
}

static bool is_list(const struct param *param)
{
    return param->offset == offsetof(S, api.access.signing_key) ||
           param->offset == offsetof(S, api.access.allow_origin);
}

static bool names_secret_file(const struct param *param)
{
    return is_secret(param) && text_ends_like(param->name, "-file");
}

/* Stores a secret or a list without the blanks around it. No refusal repeats the value. */
static bool store_trimmed(const struct param *param, const char *label, const char *text,
                          size_t size, char *to, struct error *err)
{
    const char *blanks = is_list(param) ? LIST_SEPARATORS : " \t\r\n";
    if (size >= strlen(BYTE_ORDER_MARK) &&
        memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK), size -= strlen(BYTE_ORDER_MARK);
    if (memchr(text, '\0', size))
        return fail(err, ERR_BAD_VALUE, "%s must be UTF-8 text; spell a binary key in hex", label);
    while (size > 0 && strchr(blanks, text[size - 1]))
        size--;
    while (size > 0 && strchr(blanks, *text))
        text++, size--;
    if (size == 0)
        return !is_secret(param) ||
               fail(err, ERR_BAD_VALUE, "%s is empty; give it a secret, or leave it out", label);
    if (!is_list(param) && memchr(text, '\n', size))
        return fail(err, ERR_BAD_VALUE, "%s must be one line", label);
    size_t used = strlen(to);
    if ((double)(used + size) >= param->max)
        return fail(err, ERR_OUT_OF_RANGE, "%s must be shorter than %g bytes", label, param->max);
    sprintf(to + used, "%s%.*s", used ? "," : "", (int)size, text);
    return true;
}

/* With `more`, a list grows instead of starting over. */
static bool store_text(struct settings *settings, const struct param *param, const char *label,
                       const char *text, bool more, struct error *err)
{
    if (!is_secret(param) && !is_list(param))
        return param_store_text(param, label, text, settings, err);
    char *to = (char *)settings + param->offset;
    if (!more || !is_list(param))
        *to = '\0';
    if (!names_secret_file(param))
        return store_trimmed(param, label, text, strlen(text), to, err);
    struct blob file;
    char file_label[PATH_MAX];
    snprintf(file_label, sizeof file_label, "%.200s %.2000s", label, text);
    bool ok = blob_init_file(&file, text, err) &&
              store_trimmed(param, file_label, (const char *)file.data, file.size, to, err);
    blob_finish(&file);
    return ok;
}

/* Other processes can read this one's arguments and environment. */
static void wipe_if_secret(const struct param *param, char *value)
{
    if (is_secret(param) && !names_secret_file(param))
        memset(value, '*', strlen(value));
}

struct flag {
    char name[NAME_SIZE]; /* With its dashes. */
    char *value;
};

/* Reads `--name value` or `--name=value`, and moves past it. */
static bool take_flag(char *const **arguments, struct flag *flag, struct error *err)
{
    char *argument = *(*arguments)++, *equals = strchr(argument, '=');
    text_copy(flag->name, MIN(sizeof flag->name, strcspn(argument, "=") + 1), argument);
    if (!text_starts_with(argument, "--"))
        return fail(err, ERR_BAD_VALUE, "expected a flag, not \"%s\"; see --help", flag->name);
    flag->value = equals ? equals + 1 : *(*arguments)++;
    return flag->value || fail(err, ERR_MISSING_FIELD, "%s needs a value; see --help", flag->name);
}

bool settings_check_flag(const char *name, struct param_table own, struct error *err)
{
    if (param_find(table, name + 2))
        return true;
    struct nearest nearest = {.word = name + 2};
    for (size_t i = 0; i < own.count + table.count; i++)
        nearest_offer(&nearest, i < own.count ? own.rows[i].name : rows[i - own.count].name);
    return fail(err, ERR_UNKNOWN_FIELD, "unknown flag %s%s", name,
                nearest_suggest(&nearest, "--").text);
}

static bool read_flags(struct settings *settings, char *const *arguments, struct error *err)
{
    bool given[LENGTH(rows)] = {0};
    while (*arguments) {
        struct flag flag;
        if (!take_flag(&arguments, &flag, err) ||
            !settings_check_flag(flag.name, (struct param_table){0}, err))
            return false;
        const struct param *param = param_find(table, flag.name + 2);
        if (!store_text(settings, param, flag.name, flag.value, given[param - rows], err))
            return false;
        given[param - rows] = true;
        wipe_if_secret(param, flag.value);
    }
    return true;
}

static void name_variable(const struct param *param, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, VARIABLE_PREFIX "%s", param->name);
    for (char *c = name; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper(*c));
}

/* An unknown variable is no error: Kubernetes sets FACETD_PORT and more for a service so named. */
static void warn_of_near_misses(void)
{
    char known[LENGTH(rows)][NAME_SIZE], name[NAME_SIZE];
    for (size_t i = 0; i < LENGTH(rows); i++)
        name_variable(&rows[i], known[i]);
    for (char **variable = environ; *variable; variable++) {
        if (!text_starts_with(*variable, VARIABLE_PREFIX))
            continue;
        text_copy(name, MIN(sizeof name, strcspn(*variable, "=") + 1), *variable);
        struct nearest nearest = {.word = name};
        for (size_t i = 0; i < LENGTH(rows); i++)
            nearest_offer(&nearest, known[i]);
        if (nearest.best && nearest.distance <= NEAR_MISS && strcmp(name, nearest.best) != 0)
            log_warning("%s is not a setting, and is ignored; did you mean %s?", name,
                        nearest.best);
    }
}

static bool read_variables(struct settings *settings, struct error *err)
{
    warn_of_near_misses();
    for (const struct param *param = rows; param < rows + LENGTH(rows); param++) {
        char name[NAME_SIZE];
        name_variable(param, name);
        char *value = getenv(name);
        if (!value || !*value)
            continue;
        if (!store_text(settings, param, name, value, false, err))
            return false;
        wipe_if_secret(param, value);
    }
    return true;
}

static bool read_string(struct settings *settings, const struct param *param, const char *label,
                        const json_t *value, bool more, struct error *err)
{
    return json_is_string(value)
               ? store_text(settings, param, label, json_string_value(value), more, err)
               : fail(err, ERR_BAD_VALUE, "%s must be a string", label);
}

static bool read_key(struct settings *settings, const char *path, const char *key,
                     const json_t *value, struct error *err)
{
    char label[PATH_MAX + 64];
    snprintf(label, sizeof label, "%s: %s", path, key);
    const struct param *param = param_find(table, key);
    if (!param)
        return fail(err, ERR_UNKNOWN_FIELD, "%s: unknown key \"%s\"%s", path, key,
                    param_suggest(table, key, "").text);
    if (param->offset == offsetof(S, service.presets)) {
        char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        bool ok = text && param_store_text(param, label, text, settings, err);
        free(text);
        return ok;
    }
    if (!is_secret(param) && !is_list(param))
        return param_store(param, label, value, settings, err);
    if (!is_list(param) || !json_is_array(value))
        return read_string(settings, param, label, value, false, err);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!read_string(settings, param, label, json_array_get(value, i), i > 0, err))
            return false;
    return true;
}

static bool read_config(struct settings *settings, const char *path, struct error *err)
{
    struct blob file;
    if (!blob_init_file(&file, path, err))
        return false;
    json_t *config = param_parse_json(path, (const char *)file.data, file.size, err), *value;
    blob_finish(&file);
    /* The parser quotes the text around a fault, which may be a secret. */
    char *quote = strstr(err->detail, " near '");
    if (quote)
        *quote = '\0';
    bool ok =
        json_is_object(config) || fail(err, ERR_BAD_VALUE, "%s must hold a JSON object", path);
    const char *key;
    json_object_foreach (config, key, value)
        ok = ok && read_key(settings, path, key, value, err);
    json_decref(config);
    return ok;
}

/* Flags and variables override the file, so it is read first, although they give its path. */
static const char *find_config(char *const *arguments)
{
    const char *path = getenv(VARIABLE_PREFIX "CONFIG");
    struct flag flag;
    while (*arguments && take_flag(&arguments, &flag, &(struct error){0}))
        if (strcmp(flag.name, "--config") == 0)
            path = flag.value;
    return path ? path : "";
}

bool settings_read(struct settings *settings, char *const *arguments, struct error *err)
{
    const char *config = find_config(arguments);
    *settings = (struct settings){0};
    param_store_defaults(table, settings);
    bool ok = (!config[0] || read_config(settings, config, err)) && read_variables(settings, err) &&
              read_flags(settings, arguments, err);
    service_settle_memory(&settings->service);
    if (!settings->http.max_inflight_mb)
        settings->http.max_inflight_mb = settings->service.memory_mb / 4;
    return ok;
}

json_t *settings_describe(void)
{
    json_t *schemas = json_object();
    for (size_t i = 0; i < LENGTH(rows); i++)
        json_object_set_new(schemas, rows[i].name, schema_from_param(&rows[i]));
    return schemas;
}

/* What --help calls a setting's value: its unit, where it has one. */
static const char *unit_of(const struct param *param)
{
    static const char *const by_ending[][2] = {
        {"-mb", "MiB"},       {"rate-kb", "KiB/s"},    {"-kb", "KiB"},    {"timeout", "SECONDS"},
        {"grace", "SECONDS"}, {"-side", "PIXELS"},     {"-file", "FILE"}, {"config", "FILE"},
        {"-dir", "FOLDER"},   {"listen", "HOST:PORT"}, {"-url", "URL"},   {"-ttl", "SECONDS"},
        {"presets", "JSON"}};
    for (size_t i = 0; i < LENGTH(by_ending); i++)
        if (text_ends_like(param->name, by_ending[i][0]))
            return by_ending[i][1];
    if (param->type == PARAM_BOOLEAN)
        return "true|false";
    return is_list(param) ? "LIST" : param->type == PARAM_TEXT ? "TEXT" : "N";
}

static void print_setting(FILE *out, const struct param *param)
{
    fprintf(out, "  --%s %s", param->name, param->choices ? "" : unit_of(param));
    for (size_t i = 0; param->choices && param->choices[i]; i++)
        fprintf(out, "%s%s", i ? "|" : "", param->choices[i]);
    if (param->fallback)
        fprintf(out, "  (default %s)", param->fallback);
    fprintf(out, "\n        %s\n", param->description);
}

void settings_print_help(FILE *out)
{
    for (size_t i = 0; i < LENGTH(rows); i++)
        print_setting(out, &rows[i]);
}

void settings_print_some(FILE *out, const char *names)
{
    for (char name[NAME_SIZE]; *names; names += strspn(names, " ")) {
        size_t length = strcspn(names, " ");
        text_copy(name, MIN(sizeof name, length + 1), names);
        const struct param *param = param_find(table, name);
        if (param)
            print_setting(out, param);
        names += length;
    }
}
