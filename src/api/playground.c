/* Serves the playground from the files of src/web that are embedded in the binary. */
#include <stdio.h>
#include <string.h>

#include "api/caching.h"
#include "api/handlers.h"
#include "base/embedded.h"
#include "base/macros.h"

/* The page shows pictures through blob: URLs, since an <img> cannot send the token. */
#define POLICY                                                                          \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "   \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
    "require-trusted-types-for 'script'"

static const char *media_type(const char *path)
{
    static const struct {
        const char *extension, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < LENGTH(types); i++)
        if (strcmp(strrchr(path, '.'), types[i].extension) == 0)
            return types[i].type;
    return "application/octet-stream";
}

bool handle_playground(const struct call *call, struct error *err)
{
    char path[128];
    snprintf(path, sizeof path, "src/web/%s", call->name ? call->name : "index.html");
    const struct embedded_file *asset = embedded_find(path);
    if (!asset)
        return fail(err, ERR_ROUTE_NOT_FOUND, "the playground has no file \"%.200s\"; open \"/\"",
                    call->request->path);

    struct http_reply *reply = call->reply;
    http_reply_header(reply, "Content-Security-Policy", POLICY);
    http_reply_header(reply, "X-Content-Type-Options", "nosniff");
    if (caching_revalidate_built_in(call)) {
        reply->status = 304;
        return true;
    }
    reply->status = 200;
    http_reply_header(reply, "Content-Type", "%s", media_type(asset->path));
    buffer_append(&reply->text, asset->text, asset->size);
    return true;
}
