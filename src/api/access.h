/* Access control: the token, signed URLs, and the rules for a daemon with neither. */
#pragma once

#include "http/http.h"

enum auth { AUTH_AUTO, AUTH_NONE };

struct access {
    /* Each is the setting of the same name. Keys and origins are lists (api/list.h). */
    char token[4096], signing_key[4096], allow_origin[4096];
    enum auth auth;

    bool is_public; /* Other machines can reach the listener. */
};

/* The credentials that a route requires. */
enum protection {
    NEEDS_TOKEN,
    NEEDS_TOKEN_OR_SIGNATURE,
    NEEDS_NOTHING, /* For probes and static files. */
};

/* How a request was authorised. */
struct grant {
    bool is_signed;
    bool is_private; /* It used the token, so its reply is not for shared caches. */
    int64_t expires; /* Unix seconds; 0 for never. */
};

/* Checks the settings, and refuses to serve the network unguarded by accident. */
bool access_prepare(struct access *access, const struct http_server *server, struct error *err);

/* With a token, requires it or a signature. Without one, keeps web pages out: a browser can reach
 * loopback, but its headers reveal the page that sent it. */
bool access_check(const struct access *access, enum protection protection,
                  const struct http_request *request, struct grant *grant, struct error *err);
