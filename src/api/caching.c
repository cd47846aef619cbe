#include "api/caching.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/macros.h"
#include "base/text.h"

enum { TAG_DIGITS = 32, TAG_SIZE = TAG_DIGITS + 1, YEAR_S = 365 * 24 * 3600 };

bool caching_identify_build(const struct service *service, char build[DIGEST_SIZE],
                            struct error *err)
{
    const struct device_name *device = pool_device(service->pool);
    struct blob binary;
    struct buffer both = {0};
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "read /proc/self/exe");
    if (!blob_adopt(&binary, fd, err))
        return false;
    digest_hex(binary.data, binary.size, build);
    buffer_printf(&both, "%s %s %s %" PRIu64 " %" PRId64, build, device->renderer, device->version,
                  service->import.texture_bytes, service->import.memory_mb);
    digest_hex(both.data, both.size, build);
    buffer_finish(&both);
    blob_finish(&binary);
    return true;
}

static void make_tag(const struct call *call, const struct identity *identity, char tag[TAG_SIZE])
{
    char digest[DIGEST_SIZE];
    digest_keyed_hex(call->api->build, DIGEST_SIZE, identity->digest, DIGEST_SIZE, digest);
    snprintf(tag, TAG_SIZE, "%.*s", TAG_DIGITS, digest);
}

static bool is_get_or_head(const struct http_request *request)
{
    return strcmp(request->method, "POST") != 0;
}

bool caching_is_conditional(const struct http_request *request)
{
    return is_get_or_head(request) && http_request_header(request, "If-None-Match");
}

bool caching_client_has_tag(const struct http_request *request, const char *tag)
{
    struct buffer list = {0};
    bool has = caching_is_conditional(request) &&
               precondition_lists(http_request_list(request, "If-None-Match", &list), tag, true);
    buffer_finish(&list);
    return has;
}

bool caching_client_has(const struct call *call, const struct identity *identity)
{
    char tag[TAG_SIZE];
    make_tag(call, identity, tag);
    return caching_client_has_tag(call->request, tag);
}

bool caching_revalidate_built_in(const struct call *call)
{
    char tag[TAG_SIZE];
    snprintf(tag, sizeof tag, "%.*s", TAG_DIGITS, call->api->build);
    http_reply_header(call->reply, "ETag", "\"%s\"", tag);
    http_reply_header(call->reply, "Cache-Control", "no-cache");
    return caching_client_has_tag(call->request, tag);
}

void caching_add_headers(const struct call *call, const struct identity *identity)
{
    const struct grant *grant = &call->trace->grant;
    char tag[TAG_SIZE];
    make_tag(call, identity, tag);
    http_reply_header(call->reply, "ETag", "\"%s\"", tag);
    /* A cache would key the reply by its URL alone, although the body also affects it. */
    if (is_get_or_head(call->request) && call->request->has_body) {
        http_reply_header(call->reply, "Cache-Control", "no-store");
        return;
    }
    if (!identity->is_pinned) {
        http_reply_header(call->reply, "Cache-Control", "no-cache");
        return;
    }
    /* One second is subtracted, because part of the current second has passed. */
    int64_t age_s = grant->expires ? grant->expires - time(NULL) - 1 : YEAR_S;
    http_reply_header(call->reply, "Cache-Control", "%s, max-age=%" PRId64 ", immutable%s",
                      grant->is_private ? "private" : "public", CLAMP(age_s, 0, YEAR_S),
                      grant->expires ? ", must-revalidate" : "");
}
