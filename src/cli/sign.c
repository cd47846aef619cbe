/* facetd sign */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "api/cors.h"
#include "api/signature.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/settings.h"

#define ROUTE "/v1/render?"

struct options {
    const char *url;
    int64_t expires, expires_in;
};

static const struct param flags[] = {
    {"expires", INTEGER(struct options, expires, 1, 1e11), NULL,
     "When the URL stops working, in Unix seconds."},
    {"expires-in", INTEGER(struct options, expires_in, 1, 1e10), NULL,
     "The same, in seconds from now."},
};

void sign_print_help(FILE *out)
{
    fputs("Usage: facetd sign [--FLAG VALUE]... '/v1/render?mesh=NAME&...'\n\n"
          "Prints the URL, which may also be a whole one, with its signature. The key is the\n"
          "first of --signing-key or --signing-key-file, given in any way that serve takes.\n\n",
          out);
    for (size_t i = 0; i < LENGTH(flags); i++)
        fprintf(out, "  --%-12s %s\n", flags[i].name, flags[i].description);
}

/* Reads this command's URL and flags, and appends the other flags to `rest` as settings. */
static bool read_options(struct options *options, char *const *arguments, struct buffer *rest,
                         struct error *err)
{
    while (*arguments) {
        char *const *start = arguments;
        struct flag flag;
        if (!options->url && !text_starts_with(*arguments, "--")) {
            options->url = *arguments++;
            continue;
        }
        if (!settings_take_flag(&arguments, &flag, err))
            return false;
        const struct param *own =
            param_find((struct param_table){flags, LENGTH(flags)}, flag.name + 2);
        if (!own)
            buffer_append(rest, start, (size_t)(arguments - start) * sizeof *start);
        else if (!param_store_text(own, flag.name, flag.value, options, err))
            return false;
    }
    *BUFFER_PUSH(rest, char *) = NULL;
    return true;
}

static bool has_parameter(const char *target, const char *name)
{
    for (const char *at = target; (at = strpbrk(at, "?&")); at++)
        if (text_starts_with(at + 1, name))
            return true;
    return false;
}

static bool check_options(const struct options *options, const char *keys, struct error *err)
{
    const char *target = options->url ? options->url + cors_origin_size(options->url) : "";
    if (!text_starts_with(target, ROUTE) || !target[strlen(ROUTE)])
        return fail(err, ERR_BAD_VALUE, "give a URL to sign, such as '" ROUTE "mesh=demo:knot'");
    if (has_parameter(target, "sig="))
        return fail(err, ERR_BAD_VALUE, "the URL is signed already; remove its sig");
    if (has_parameter(target, "expires=") + !!options->expires + !!options->expires_in > 1)
        return fail(err, ERR_CONFLICT, "give only one of --expires, --expires-in and expires=");
    return *keys || fail(err, ERR_MISSING_FIELD,
                         "set --signing-key-file or --signing-key (FACETD_SIGNING_KEY)");
}

/* Escapes what a client would escape or drop on its own, which would spoil the signature. */
static void append_escaped(struct buffer *out, const char *target)
{
    for (const unsigned char *c = (const unsigned char *)target; *c; c++)
        if (*c <= ' ' || *c > '~' || strchr("\"#'<>[\\]^`{|}", *c))
            buffer_printf(out, "%%%02X", *c);
        else
            buffer_printf(out, "%c", *c);
}

static void print_signed(const struct options *options, const char *keys)
{
    struct buffer target = {0};
    size_t origin = cors_origin_size(options->url);
    int64_t expires = options->expires_in ? time(NULL) + options->expires_in : options->expires;
    append_escaped(&target, options->url + origin);
    if (expires)
        buffer_printf(&target, "&expires=%" PRId64, expires);
    signature_append(keys, &target);
    printf("%.*s%s\n", (int)origin, options->url, (char *)target.data);
    buffer_finish(&target);
}

int sign_run(char *const *arguments)
{
    struct options options = {0};
    struct settings settings;
    struct buffer rest = {0};
    struct error err = {0};
    const char *keys = settings.api.access.signing_key;
    bool ok = read_options(&options, arguments, &rest, &err) &&
              settings_read(&settings, BUFFER_ITEMS(&rest, char *), &err) &&
              check_options(&options, keys, &err);
    if (ok)
        print_signed(&options, keys);
    else
        log_line("%s", err.detail);
    buffer_finish(&rest);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}
