/* facetd effects */
#include <stdlib.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"

struct options {
    bool json;
};

static const struct param flags[] = {{"json", BOOLEAN(struct options, json), NULL, NULL}};

void effects_print_help(FILE *out)
{
    fputs("Usage: facetd effects [NAME] [--json] [--effects-dir FOLDER]\n\n"
          "Lists the effects, or the parameters of one. It needs no OpenGL.\n\n"
          "  --json\n"
          "        Print what GET /v1/effects would, or one entry of it.\n",
          out);
    settings_print_some(out, "effects-dir");
    fputs("\nExamples:\n"
          "  facetd effects\n"
          "  facetd effects crystals\n",
          out);
}

/* Fails after the list if any effect's header has a mistake. */
static bool print_all(const struct catalog *catalog, bool as_json)
{
    bool ok = true;
    if (as_json)
        options_print_json(catalog_describe(catalog));
    for (size_t i = 0; i < catalog->count; i++) {
        const struct effect *effect = catalog->effects[i];
        if (effect->problem.code != ERR_NONE)
            log_line("%s", effect->problem.detail);
        else if (!as_json)
            printf("%-12s %s\n", effect->name, effect->summary);
        ok &= effect->problem.code == ERR_NONE;
    }
    return ok;
}

static void print_one(const struct effect *effect, bool as_json)
{
    if (as_json) {
        options_print_json(effect_describe(effect));
        return;
    }
    printf("%s: %s\n\n", effect->name, effect->summary);
    for (size_t i = 0; i < effect->param_count; i++)
        options_print_field(stdout, "params.", &effect->params[i]);
    printf("%sTry: facetd render demo:knot -o knot.png effect=%s\n",
           effect->param_count ? "\n" : "", effect->name);
}

static bool print_named(const struct catalog *catalog, const char *name, bool as_json,
                        struct error *err)
{
    const struct effect *effect = catalog_find(catalog, name);
    if (effect && !effect_check(effect, err))
        return false;
    if (effect) {
        print_one(effect, as_json);
        return true;
    }
    struct nearest nearest = {.word = name};
    for (size_t i = 0; i < catalog->count; i++)
        nearest_offer(&nearest, catalog->names[i]);
    return fail(err, ERR_BAD_VALUE, "unknown effect \"%s\"%s", name,
                nearest_suggest(&nearest, "").text);
}

int effects_run(char *const *arguments)
{
    struct options options = {0};
    struct settings settings;
    struct buffer names = {0};
    struct effects_dir dir = {0};
    struct error err = {0};
    bool ok = options_read(&(struct options_desc){{flags, LENGTH(flags)}, &options, &settings},
                           arguments, &names, &err) &&
              (BUFFER_COUNT(&names, char *) <= 1 ||
               fail(&err, ERR_BAD_VALUE, "name at most one effect")) &&
              effects_dir_init(&dir, settings.service.effects_dir, &err) &&
              (!names.size ||
               print_named(&dir.catalog, *BUFFER_ITEMS(&names, char *), options.json, &err));
    if (!ok)
        log_line("%s", err.detail);
    else if (!names.size)
        ok = print_all(&dir.catalog, options.json);
    effects_dir_finish(&dir);
    buffer_finish(&names);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}
