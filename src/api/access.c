#include "api/access.h"

#include <arpa/inet.h>
#include <string.h>

#include "api/cors.h"
#include "api/signature.h"
#include "base/digest.h"
#include "base/text.h"

#define BEARER "Bearer "

bool access_prepare(struct access *access, const struct http_server *server, struct error *err)
{
    access->is_public = !http_server_is_loopback(server);
    if (!cors_check_setting(access->allow_origin, err))
        return false;
    return !access->is_public || access->token[0] || access->signing_key[0] ||
           access->auth == AUTH_NONE ||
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

/* Takes HOST or HOST:PORT. */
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

static bool is_own(const char *url, const char *host)
{
    size_t scheme = strlen("http://");
    return host && text_starts_with(url, "http://") &&
           cors_origin_size(url) == scheme + strlen(host) &&
           strncasecmp(url + scheme, host, strlen(host)) == 0;
}

/* An <img> or a link sends no Origin, and may hide its Referer, but not its Sec-Fetch-Site. */
static bool is_cross_origin(const struct access *access, const struct http_request *request)
{
    const char *page = http_request_header(request, "Origin");
    const char *site = http_request_header(request, "Sec-Fetch-Site");
    page = page ? page : http_request_header(request, "Referer");
    if (cors_allows(access->allow_origin, page ? page : ""))
        return false;
    return (page && !is_own(page, http_request_header(request, "Host"))) ||
           (site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0);
}

static bool check_local(const struct access *access, const struct http_request *request,
                        struct error *err)
{
    const char *host = http_request_header(request, "Host");
    if (host && !is_loopback(host))
        return fail(err, ERR_FOREIGN_ORIGIN,
                    "without a token, Host must be localhost; set --token or --auth none");
    return !is_cross_origin(access, request) || fail(err, ERR_FOREIGN_ORIGIN,
                                                     "without a token, pages of another Origin are "
                                                     "refused; set --allow-origin or --token");
}

bool access_check(const struct access *access, enum protection protection,
                  const struct http_request *request, struct grant *grant, struct error *err)
{
    if (protection == NEEDS_NOTHING)
        return true;
    grant->is_signed = protection == NEEDS_TOKEN_OR_SIGNATURE && signature_is_present(request);
    if (grant->is_signed)
        return signature_check(access->signing_key, request, &grant->expires, err);
    grant->is_private = access->token[0];
    if (grant->is_private)
        return check_token(access, request, err);
    if (access->auth == AUTH_NONE)
        return true;
    return access->is_public
               ? fail(err, ERR_UNAUTHORIZED,
                      "this server has no --token, so it serves only renders with a signed URL")
               : check_local(access, request, err);
}
