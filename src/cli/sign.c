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
#include "cli/options.h"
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
        return fail(err, ERR_BAD_VALUE, "give one URL to sign, such as '" ROUTE "mesh=demo:knot'");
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
    struct buffer urls = {0};
    struct error err = {0};
    const char *keys = settings.api.access.signing_key;
    bool ok = options_read(&(struct options_desc){{flags, LENGTH(flags)}, &options, &settings},
                           arguments, &urls, &err);
    options.url = BUFFER_COUNT(&urls, char *) == 1 ? *BUFFER_ITEMS(&urls, char *) : NULL;
    ok = ok && check_options(&options, keys, &err);
    if (ok)
        print_signed(&options, keys);
    else
        log_line("%s", err.detail);
    buffer_finish(&urls);
    return ok ? EXIT_SUCCESS : EXIT_USAGE;
}
