/* Signed URLs. `sig`, the last parameter, is the hex HMAC-SHA256 of the path and query before
 * "&sig=", exactly as they are sent. `keys` is a list (api/list.h). */
#pragma once

#include "http/http.h"

/* Whether the request has a `sig` at all. */
bool signature_is_present(const struct http_request *request);

/* Whether this parameter of a signed URL belongs to the signature and not to the render. */
bool signature_owns(const char *name);

/* Accepts any of the keys. `expires` becomes the URL's, in Unix seconds, or 0 when it has none. */
bool signature_check(const char *keys, const struct http_request *request, int64_t *expires,
                     struct error *err);

/* Appends `sig` to a path and query, made with the first key. */
void signature_append(const char *keys, struct buffer *target);
