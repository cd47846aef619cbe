#include "cli/options.h"

#include <string.h>

#include "base/text.h"

enum { HELP_WIDTH = 80 }; /* After the indent. */

static bool refuse_unknown(const struct options_desc *desc, const char *name, struct error *err)
{
    return fail(err, ERR_UNKNOWN_FIELD, "unknown flag %s%s", name,
                param_suggest(desc->flags, name + strspn(name, "-"), "--").text);
}

static const struct param *find_own(const struct options_desc *desc, const char *name)
{
    if (strcmp(name, "-o") == 0)
        return param_find(desc->flags, "output");
    return text_starts_with(name, "--") ? param_find(desc->flags, name + 2) : NULL;
}

/* Stores a flag of the command's own, or appends a setting to `rest`. Moves past either. */
static bool take_flag(const struct options_desc *desc, char *const **arguments, struct buffer *rest,
                      struct error *err)
{
    char *const *start = *arguments;
    char name[64], *equals = strchr(*start, '=');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(*start, "="), *start);
    const struct param *own = find_own(desc, name);
    if (!own && !(desc->settings && text_starts_with(name, "--")))
        return refuse_unknown(desc, name, err);
    if (!own && !settings_check_flag(name, desc->flags, err))
        return false;

    bool stands_alone = equals || (own && own->type == PARAM_BOOLEAN);
    const char *value = equals ? equals + 1 : stands_alone ? "true" : start[1];
    if (!value)
        return fail(err, ERR_MISSING_FIELD, "%s needs a value; see --help", name);
    *arguments += stands_alone ? 1 : 2;
    if (own)
        return param_store_text(own, name, value, desc->owner, err);
    buffer_append(rest, start, (size_t)(*arguments - start) * sizeof *start);
    return true;
}

bool options_read(const struct options_desc *desc, char *const *arguments, struct buffer *operands,
                  struct error *err)
{
    struct buffer rest = {0};
    bool ok = true, flags_ended = false;
    param_store_defaults(desc->flags, desc->owner);
    while (ok && *arguments) {
        if (flags_ended || (*arguments)[0] != '-' || strcmp(*arguments, "-") == 0)
            *BUFFER_PUSH(operands, char *) = *arguments++;
        else if (strcmp(*arguments, "--") == 0)
            flags_ended = true, arguments++;
        else
            ok = take_flag(desc, &arguments, &rest, err);
    }
    *BUFFER_PUSH(&rest, char *) = NULL;
    if (ok && desc->settings)
        ok = settings_read(desc->settings, BUFFER_ITEMS(&rest, char *), err);
    buffer_finish(&rest);
    return ok;
}

void options_print_json(json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(value);
}

json_t *options_json_text(const char *text)
{
    char printable[PATH_MAX];
    text_copy(printable, sizeof printable, text);
    text_make_printable(printable);
    return json_string(printable);
}

static void print_wrapped(FILE *out, const char *text)
{
    while (text && *text) {
        const char *space = strlen(text) > HELP_WIDTH ? memrchr(text, ' ', HELP_WIDTH + 1) : NULL;
        int length = space ? (int)(space - text) : (int)strlen(text);
        fprintf(out, "        %.*s\n", length, text);
        text += length + (space != NULL);
    }
}

void options_print_field(FILE *out, const char *prefix, const struct param *field)
{
    static const char *const kinds[] = {
        [PARAM_BOOLEAN] = "true|false", [PARAM_VECTOR] = "X,Y,Z",
        [PARAM_DIRECTION] = "X,Y,Z",    [PARAM_COLOR] = "a colour",
        [PARAM_MESH] = "a model",       [PARAM_NAME] = "a name or an index",
        [PARAM_TEXT] = "text"};
    const char *between = field->type == PARAM_CHOICES ? "," : "|";
    fprintf(out, "  %s%s%s%s  (", prefix, field->name, field->fallback ? "=" : "",
            field->fallback ? field->fallback : "");
    if (field->choices)
        for (size_t i = 0; field->choices[i]; i++)
            fprintf(out, "%s%s", i == 0 ? "" : between, field->choices[i]);
    else if (kinds[field->type])
        fputs(kinds[field->type], out);
    else
        fprintf(out, "%g to %g", field->min, field->max);
    fputs(")\n", out);
    print_wrapped(out, field->description);
}
