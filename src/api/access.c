#include "api/access.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/digest.h"
#include "base/text.h"

#define BEARER "Bearer "

bool access_check_listener(const struct access *access, const struct http_server *server,
                           struct error *err)
{
    return access->token[0] || access->auth == AUTH_NONE || http_server_is_loopback(server) ||
           fail(err, ERR_BAD_VALUE,
                "%s can be reached from other machines; set --token (FACETD_TOKEN), or "
                "--auth none (FACETD_AUTH=none) to let anyone in",
                http_server_address(server));
}

static bool check_token(const struct access *access, const struct http_request *request,
                        struct error *err)
{
    const char *header = http_request_header(request, "Authorization");
    if (!header || strncasecmp(header, BEARER, strlen(BEARER)) != 0)
        return fail(err, ERR_UNAUTHORIZED, "send the token as \"Authorization: Bearer TOKEN\"");
    const char *given = header + strlen(BEARER);
    return digest_same_secret(given + strspn(given, " "), access->token) ||
           fail(err, ERR_UNAUTHORIZED, "the token in the Authorization header is wrong");
}

/* For HOST or HOST:PORT. */
static bool is_loopback(const char *authority)
{
    char host[64];
    struct in_addr address;
    text_copy(host, sizeof host, authority);
    if (text_starts_with(host, "[::1]"))
        return true;
    host[strcspn(host, ":")] = '\0';
    return strcasecmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static bool check_local(const struct http_request *request, struct error *err)
{
    const char *host = http_request_header(request, "Host");
    const char *origin = http_request_header(request, "Origin");
    if (host && !is_loopback(host))
        return fail(err, ERR_FOREIGN_ORIGIN,
                    "without a token, Host must be localhost; set --token or --auth none");
    bool own = !origin || (host && text_starts_with(origin, "http://") &&
                           strcasecmp(origin + strlen("http://"), host) == 0);
    return own || fail(err, ERR_FOREIGN_ORIGIN,
                       "without a token, pages of another Origin are refused; set --token or "
                       "--auth none");
}

bool access_check(const struct access *access, const struct http_request *request,
                  struct error *err)
{
    if (access->token[0])
        return check_token(access, request, err);
    return access->auth == AUTH_NONE || check_local(request, err);
}
