/* facetd health */
#include <errno.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"

#define SCHEME "http://"
#define ROUTE "/readyz"

struct options {
    int64_t within_s;
};

struct target {
    char authority[256]; /* HOST, or HOST:PORT. */
    char path[1024];
};

static const struct param flags[] = {
    {"within", INTEGER(struct options, within_s, 1, 3600), "3", "Seconds to wait for the answer."},
};

static char timeout_message[512];

void health_print_help(FILE *out)
{
    fputs("Usage: facetd health [URL] [--within SECONDS]\n\n"
          "Asks a daemon whether it is ready. Exits with 0 when /readyz answers 200, and with 1\n"
          "when it answers anything else, or nothing within 3 seconds.\n\n"
          "Without a URL it asks where `facetd serve` would listen, going by --listen,\n"
          "FACETD_LISTEN and --config. A wildcard address means loopback.\n\n"
          "Examples:\n"
          "  facetd health\n"
          "  facetd health --config /etc/facetd.json\n"
          "  facetd health http://127.0.0.1:9000\n",
          out);
}

static bool parse_target(struct target *target, const char *url, struct error *err)
{
    static const char *const wildcards[][2] = {{"0.0.0.0:", "127.0.0.1:"}, {"[::]:", "[::1]:"}};
    const char *rest = url + (text_starts_with(url, SCHEME) ? strlen(SCHEME) : 0), *loopback = "";
    if (strstr(rest, "://") || strpbrk(rest, " \t\r\n?#@") || !*rest || *rest == '/')
        return fail(err, ERR_BAD_VALUE, "write the URL as " SCHEME "HOST:PORT, not \"%s\"", url);
    for (size_t i = 0; i < LENGTH(wildcards); i++)
        if (text_starts_with(rest, wildcards[i][0]))
            rest += strlen(wildcards[i][0]), loopback = wildcards[i][1];
    int length = (int)strcspn(rest, "/");
    snprintf(target->authority, sizeof target->authority, "%s%.*s", loopback, length, rest);
    const char *path = rest + length;
    snprintf(target->path, sizeof target->path, "%.*s%s",
             (int)strlen(path) - text_ends_like(path, "/"), path,
             text_ends_like(path, ROUTE) || text_ends_like(path, ROUTE "/") ? "" : ROUTE);
    return !text_ends_like(target->authority, ":0") ||
           fail(err, ERR_BAD_VALUE, "port 0 is a different one at each start; give the URL");
}

static bool resolve(const char *authority, struct addrinfo **found, struct error *err)
{
    char host[NI_MAXHOST];
    bool bracketed = authority[0] == '[';
    int length = (int)strcspn(authority + bracketed, bracketed ? "]" : ":");
    const char *colon = strchr(authority + bracketed + length, ':');
    snprintf(host, sizeof host, "%.*s", length, authority + bracketed);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int result = getaddrinfo(host, colon ? colon + 1 : "80", &hints, found);
    return result == 0 ||
           fail(err, ERR_BAD_VALUE, "cannot find %s: %s", authority, gai_strerror(result));
}

/* Returns a socket, or -1. */
static int connect_to(const char *authority, struct error *err)
{
    struct addrinfo *found;
    int fd = -1, reason = 0;
    if (!resolve(authority, &found, err))
        return -1;
    for (const struct addrinfo *at = found; at && fd < 0; at = at->ai_next) {
        fd = socket(at->ai_family, SOCK_STREAM, 0);
        bool connected = fd >= 0 && connect(fd, at->ai_addr, at->ai_addrlen) == 0;
        reason = errno;
        if (fd >= 0 && !connected)
            close(fd), fd = -1;
    }
    freeaddrinfo(found);
    if (fd < 0)
        error_record(err, ERR_INTERNAL, "cannot reach %s: %s", authority, strerror(reason));
    return fd;
}

static bool ask(const struct target *target, struct error *err)
{
    int fd = connect_to(target->authority, err);
    if (fd < 0)
        return false;
    char reply[4096] = "";
    dprintf(fd, "GET %s HTTP/1.0\r\nHost: %s\r\n\r\n", target->path, target->authority);
    recv(fd, reply, sizeof reply - 1, MSG_WAITALL);
    close(fd);
    reply[strcspn(reply, "\r\n")] = '\0';
    if (!text_starts_with(reply, "HTTP/1.") || !strchr(reply, ' '))
        return fail(err, ERR_INTERNAL, "%s does not answer in HTTP", target->authority);
    const char *status = strchr(reply, ' ') + 1;
    return strtol(status, NULL, 10) == 200 ||
           fail(err, ERR_INTERNAL, "%s is not ready: %s", target->authority, status);
}

static void exit_on_timeout(int number)
{
    (void)number;
    (void)!write(STDERR_FILENO, timeout_message, strlen(timeout_message));
    _exit(EXIT_FAILURE);
}

/* An alarm bounds every step at once, the name lookup among them. */
static bool probe(const struct target *target, unsigned within_s, struct error *err)
{
    snprintf(timeout_message, sizeof timeout_message,
             "facetd: no answer from %s in %u s (--within)\n", target->authority, within_s);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGALRM, exit_on_timeout);
    alarm(within_s);
    bool ready = ask(target, err);
    alarm(0);
    return ready;
}

int health_run(char *const *arguments)
{
    struct options options = {0};
    struct settings settings;
    struct target target;
    struct buffer urls = {0};
    struct error err = {0};
    bool parsed =
        options_read(&(struct options_desc){{flags, LENGTH(flags)}, &options, &settings}, arguments,
                     &urls, &err) &&
        (BUFFER_COUNT(&urls, char *) <= 1 || fail(&err, ERR_BAD_VALUE, "give at most one URL")) &&
        parse_target(&target, urls.size ? *BUFFER_ITEMS(&urls, char *) : settings.listen, &err);
    buffer_finish(&urls);
    if (parsed && probe(&target, (unsigned)options.within_s, &err))
        return printf("%s is ready\n", target.authority) < 0;
    log_line("%s", err.detail);
    return parsed ? EXIT_FAILURE : EXIT_USAGE;
}
