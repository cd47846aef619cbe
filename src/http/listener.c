#include "http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_port(const char *text)
{
    return *text && text[strspn(text, "0123456789")] == '\0' &&
           strtoul(text, NULL, 10) <= UINT16_MAX;
}

static bool resolve(const char *address, struct addrinfo **found, struct error *err)
{
    const char *colon = strrchr(address, ':');
    int length = colon ? (int)(colon - address) : 0;
    bool bracketed = length > 2 && address[0] == '[' && colon[-1] == ']';
    if (length == 0 || !is_port(colon + 1) || (!bracketed && strchr(address, ':') != colon))
        return fail(err, ERR_BAD_VALUE,
                    "cannot listen on \"%s\": write HOST:PORT, such as 127.0.0.1:8080 or "
                    "[::1]:8080",
                    address);
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", length - 2 * bracketed, address + bracketed);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int result = getaddrinfo(host, colon + 1, &hints, found);
    return result == 0 ||
           fail(err, ERR_BAD_VALUE, "cannot listen on \"%s\": %s", address, gai_strerror(result));
}

union address {
    struct sockaddr_in6 v6; /* The largest, so that {0} clears all of it. */
    struct sockaddr_in v4;
    struct sockaddr any;
};

static bool is_loopback(const union address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

static bool describe(struct listener *listener)
{
    union address bound = {0};
    socklen_t size = sizeof bound;
    char host[80], port[8];
    if (getsockname(listener->fd, &bound.any, &size) != 0 ||
        getnameinfo(&bound.any, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    snprintf(listener->address, sizeof listener->address,
             bound.any.sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    listener->is_loopback = is_loopback(&bound);
    return true;
}

static bool open_socket(struct listener *listener, const struct addrinfo *at)
{
    const int on = 1;
    int fd = listener->fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* Accepted sockets inherit TCP_NODELAY. */
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
           setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
           bind(fd, at->ai_addr, at->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
}

/* A name with both kinds of address, such as localhost, means its IPv4 one. */
static const struct addrinfo *prefer_ipv4(const struct addrinfo *found)
{
    for (const struct addrinfo *at = found; at; at = at->ai_next)
        if (at->ai_family == AF_INET)
            return at;
    return found;
}

bool listener_init(struct listener *listener, const char *address, struct error *err)
{
    *listener = (struct listener){.fd = -1};
    struct addrinfo *found;
    if (!resolve(address, &found, err))
        return false;
    bool ok = (open_socket(listener, prefer_ipv4(found)) && describe(listener)) ||
              fail(err, ERR_BAD_VALUE, "cannot listen on %s: %s", address, strerror(errno));
    freeaddrinfo(found);
    if (!ok)
        listener_finish(listener);
    return ok;
}

void listener_finish(struct listener *listener)
{
    if (listener->fd >= 0)
        close(listener->fd);
    listener->fd = -1;
}
