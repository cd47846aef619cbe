/* ETags and Cache-Control, which let browsers and CDNs keep a render. */
#pragma once

#include "api/handlers.h"
#include "service/identity.h"

/* A digest of this binary, the renderer and the limits that can change a model, which every ETag
 * covers. */
bool caching_identify_build(const struct service *service, char build[DIGEST_SIZE],
                            struct error *err);

/* Whether the request is a GET or HEAD with If-None-Match. */
bool caching_is_conditional(const struct http_request *request);

/* Whether it is such a request, and names the ETag that has `tag` between its quotes. */
bool caching_client_has_tag(const struct http_request *request, const char *tag);

/* Whether If-None-Match names this render. */
bool caching_client_has(const struct call *call, const struct identity *identity);

/* For a file inside the binary: adds ETag and Cache-Control, and says whether the client has it. */
bool caching_revalidate_built_in(const struct call *call);

/* Adds ETag and Cache-Control for a render. */
void caching_add_headers(const struct call *call, const struct identity *identity);
