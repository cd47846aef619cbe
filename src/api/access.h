/* Who may ask. */
#pragma once

#include "http/http.h"

enum auth { AUTH_AUTO, AUTH_NONE };

struct access {
    /* Each is the setting of the same name. Keys and origins are lists (api/list.h). */
    char token[4096], signing_key[4096], allow_origin[4096];
    enum auth auth;

    bool is_public; /* Other machines can reach the listener. */
};

/* What a route asks of a request. */
enum guard {
    GUARD_TOKEN,
    GUARD_TOKEN_OR_SIGNATURE,
    GUARD_NONE, /* For probes and static files. */
};

/* How a request got in. */
struct pass {
    bool is_signed;
    bool is_private; /* By the token, so its reply is not for shared caches. */
    int64_t expires; /* Unix seconds; 0 for never. */
};

/* Checks the settings, and refuses to serve the network unguarded by accident. */
bool access_prepare(struct access *access, const struct http_server *server, struct error *err);

/* With a token, requires it or a signature. Without one, keeps web pages out: a browser can reach
 * loopback, but its headers give away the page that sent it. */
bool access_check(const struct access *access, enum guard guard, const struct http_request *request,
                  struct pass *pass, struct error *err);
