/* Lets pages of other origins read replies. `origins` is --allow-origin, a list (api/list.h). */
#pragma once

#include "http/http.h"

/* Refuses an entry that no browser would send as its Origin. */
bool cors_check_setting(const char *origins, struct error *err);

/* Whether the origin of `url` is allowed. With an empty `url`, whether every origin is. */
bool cors_allows(const char *origins, const char *url);

/* How much of `url` is its scheme, host and port. */
size_t cors_origin_size(const char *url);

/* A preflight is the OPTIONS request that a browser sends first. It never carries a token. */
bool cors_is_preflight(const struct http_request *request);
bool cors_check_preflight(const char *origins, const struct http_request *request,
                          struct error *err);

/* Call it for every reply, refusals included. */
void cors_add_headers(const char *origins, const struct http_request *request,
                      struct http_reply *reply);
