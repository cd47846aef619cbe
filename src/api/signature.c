#include "api/signature.h"

#include <stdlib.h>
#include <time.h>

#include "api/list.h"
#include "base/digest.h"

#define MARKER "&sig="

bool signature_is_present(const struct http_request *request)
{
    for (size_t i = 0; i < request->query_count; i++)
        if (strcmp(request->query[i].name, "sig") == 0)
            return true;
    return false;
}

bool signature_owns(const char *name)
{
    return strcmp(name, "sig") == 0 || strcmp(name, "expires") == 0;
}

static bool check_digest(const char *keys, const char *target, struct error *err)
{
    const char *marker = strstr(target, MARKER), *given = marker ? marker + strlen(MARKER) : "";
    if (strlen(given) != DIGEST_SIZE - 1 || given[strspn(given, "0123456789abcdef")])
        return fail(err, ERR_BAD_SIGNATURE,
                    "sig must be the last parameter, and 64 lower-case hex digits");
    bool valid = false;
    for (struct list_item key = {keys, 0}; list_next(&key);) {
        char expected[DIGEST_SIZE];
        digest_keyed_hex(key.text, key.size, target, (size_t)(marker - target), expected);
        valid |= digest_same_secret(given, expected);
    }
    return valid || fail(err, ERR_BAD_SIGNATURE,
                         "the signature does not match; sign the path and query exactly as they "
                         "are sent, percent escapes included");
}

static bool check_expiry(const struct http_request *request, int64_t *expires, struct error *err)
{
    *expires = 0;
    for (size_t i = 0; i < request->query_count; i++) {
        const char *text = request->query[i].value;
        if (strcmp(request->query[i].name, "expires") != 0)
            continue;
        if (*expires || !*text || text[strspn(text, "0123456789")])
            return fail(err, ERR_BAD_SIGNATURE, "give expires once, in whole Unix seconds");
        *expires = strtoll(text, NULL, 10);
        if (*expires <= time(NULL))
            return fail(err, ERR_EXPIRED_SIGNATURE, "this URL has expired; sign a new one");
    }
    return true;
}

bool signature_check(const char *keys, const struct http_request *request, int64_t *expires,
                     struct error *err)
{
    if (!*keys)
        return fail(err, ERR_BAD_SIGNATURE, "this server has no --signing-key to check sig with");
    /* A body could add fields that nobody signed. */
    if (request->has_body)
        return fail(err, ERR_BAD_SIGNATURE, "a signed request cannot have a body");
    return check_digest(keys, request->target, err) && check_expiry(request, expires, err);
}

void signature_append(const char *keys, struct buffer *target)
{
    char digest[DIGEST_SIZE];
    struct list_item key = {keys, 0};
    list_next(&key);
    digest_keyed_hex(key.text, key.size, target->data, target->size, digest);
    buffer_printf(target, MARKER "%s", digest);
}
