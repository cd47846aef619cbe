#include "api/cors.h"

#include "api/list.h"

#define EXPOSED                                                                                 \
    "ETag, Facetd-Camera, Facetd-Error, Facetd-Warning, Location, Retry-After, Server-Timing, " \
    "X-Request-ID"

static bool is_wildcard(struct list_item item)
{
    return item.size == 1 && item.text[0] == '*';
}

size_t cors_origin_size(const char *url)
{
    size_t scheme = strcspn(url, ":/" LIST_SEPARATORS);
    if (scheme == 0 || strncmp(url + scheme, "://", 3) != 0)
        return 0;
    return scheme + 3 + strcspn(url + scheme + 3, "/?#*" LIST_SEPARATORS);
}

bool cors_check_setting(const char *origins, struct error *err)
{
    for (struct list_item item = {origins, 0}; list_next(&item);)
        if (!is_wildcard(item) && cors_origin_size(item.text) != item.size)
            return fail(err, ERR_BAD_VALUE,
                        "--allow-origin takes * or origins such as https://example.com, with no "
                        "path or final slash, not \"%.*s\"",
                        (int)item.size, item.text);
    return true;
}

bool cors_allows(const char *origins, const char *url)
{
    size_t size = cors_origin_size(url);
    for (struct list_item item = {origins, 0}; list_next(&item);)
        if (is_wildcard(item) || (item.size == size && strncasecmp(item.text, url, size) == 0))
            return true;
    return false;
}

bool cors_is_preflight(const struct http_request *request)
{
    return strcmp(request->method, "OPTIONS") == 0 && http_request_header(request, "Origin") &&
           http_request_header(request, "Access-Control-Request-Method");
}

bool cors_check_preflight(const char *origins, const struct http_request *request,
                          struct error *err)
{
    return cors_allows(origins, http_request_header(request, "Origin")) ||
           fail(err, ERR_FOREIGN_ORIGIN, "this Origin is not in --allow-origin");
}

static void answer_preflight(const struct http_request *request, struct http_reply *reply)
{
    const char *headers = http_request_header(request, "Access-Control-Request-Headers");
    http_reply_header(reply, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, DELETE");
    if (headers && *headers)
        http_reply_header(reply, "Access-Control-Allow-Headers", "%.1000s", headers);
    http_reply_header(reply, "Access-Control-Max-Age", "7200");
}

void cors_add_headers(const char *origins, const struct http_request *request,
                      struct http_reply *reply)
{
    if (!*origins)
        return;
    const char *origin = http_request_header(request, "Origin");
    /* Sent even with no Origin, or a cache would reuse this reply for a request with one. */
    http_reply_header(reply, "Vary", "Origin");
    if (!origin || !cors_allows(origins, origin))
        return;
    origin = cors_allows(origins, "") ? "*" : origin;
    http_reply_header(reply, "Access-Control-Allow-Origin", "%s", origin);
    http_reply_header(reply, "Access-Control-Expose-Headers", EXPOSED);
    http_reply_header(reply, "Timing-Allow-Origin", "%s", origin);
    if (cors_is_preflight(request))
        answer_preflight(request, reply);
}
