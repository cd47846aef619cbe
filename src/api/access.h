/* Who may ask. */
#pragma once

#include "http/http.h"

enum auth { AUTH_AUTO, AUTH_NONE };

/* Each member is the setting of the same name. */
struct access {
    char token[512];
    enum auth auth;
};

/* Refuses to serve the network with no token by accident. */
bool access_check_listener(const struct access *access, const struct http_server *server,
                           struct error *err);

/* With a token, requires it. Without one, keeps web pages out: a browser can reach loopback, but it
 * gives away the page's own name as Host or Origin. */
bool access_check(const struct access *access, const struct http_request *request,
                  struct error *err);
