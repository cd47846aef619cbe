/* importer_main: forks a parser for each request. It never reads an upload, so every fork is clean,
 * and it alone signals parsers, since only their parent knows that a process id is still theirs. */
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/child.h"
#include "base/clock.h"
#include "base/text.h"
#include "import/sandbox/parser.h"
#include "import/step/module.h"
#include "import/texture/avif.h"

/* Both lists have an entry for the daemon's channel, one for SIGCHLD, then one for each parser. */
enum { WATCH_DAEMON, WATCH_EXITS, WATCH_PARSERS };

struct server {
    struct buffer watches; /* struct pollfd */
    struct buffer pids;    /* pid_t */
    occt_reader *step;
};

static void watch(struct server *server, int fd, short events, pid_t pid)
{
    *BUFFER_PUSH(&server->watches, struct pollfd) = (struct pollfd){.fd = fd, .events = events};
    *BUFFER_PUSH(&server->pids, pid_t) = pid;
}

/* Sends the reply without blocking, because a parser may have filled the channel. */
static void answer(int channel, const struct parse_reply *reply)
{
    send(channel, reply, sizeof *reply, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(channel);
}

/* Returns -1 after an error. */
static pid_t fork_parser(struct server *server, const struct parse_request *request,
                         const struct channel_fds *fds, struct error *err)
{
    if (request->with_step && !server->step)
        server->step = step_module_load(err);
    if (request->with_step && !server->step)
        return -1;
    if (request->with_avif)
        avif_load();
    pid_t parent = getpid(), pid = fork();
    if (pid < 0)
        error_record_errno(err, "start a parser");
    if (pid != 0)
        return pid;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    parser_main(request, fds, server->step);
}

/* Forks a parser for the next request. Returns false when the daemon is gone. */
static bool accept_request(struct server *server)
{
    struct parse_request request;
    struct channel_fds fds;
    if (channel_receive(CHILD_CHANNEL, &request, sizeof request, &fds, NO_DEADLINE) != CHANNEL_OK ||
        fds.count != PARSER_FD_COUNT)
        return false;
    struct parse_reply refusal = {.outcome = PARSE_REFUSED};
    pid_t pid = fork_parser(server, &request, &fds, &refusal.error);
    if (pid > 0)
        watch(server, fds.fds[PARSER_CHANNEL], 0, pid);
    else
        answer(fds.fds[PARSER_CHANNEL], &refusal);
    close(fds.fds[PARSER_BYTES]);
    close(fds.fds[PARSER_TABLE]);
    return true;
}

static void kill_abandoned(struct server *server)
{
    struct pollfd *watches = BUFFER_ITEMS(&server->watches, struct pollfd);
    for (size_t i = WATCH_PARSERS; i < BUFFER_COUNT(&server->pids, pid_t); i++) {
        if (!watches[i].revents)
            continue;
        kill(BUFFER_ITEMS(&server->pids, pid_t)[i], SIGKILL);
        close(watches[i].fd);
        watches[i].fd = -1;
    }
}

static void report_exit(struct server *server, pid_t pid, int status)
{
    struct pollfd *watches = BUFFER_ITEMS(&server->watches, struct pollfd);
    pid_t *pids = BUFFER_ITEMS(&server->pids, pid_t);
    size_t last = BUFFER_COUNT(&server->pids, pid_t) - 1, i = WATCH_PARSERS;
    while (pids[i] != pid)
        i++;
    if (watches[i].fd >= 0)
        answer(watches[i].fd,
               &(struct parse_reply){.outcome = PARSE_EXITED, .wait_status = status});
    watches[i] = watches[last];
    pids[i] = pids[last];
    server->watches.size -= sizeof *watches;
    server->pids.size -= sizeof *pids;
}

static void reap(struct server *server, int exits)
{
    struct signalfd_siginfo signal;
    (void)!read(exits, &signal, sizeof signal);
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        report_exit(server, pid, status);
}

static bool serve_once(struct server *server)
{
    struct pollfd *watches = BUFFER_ITEMS(&server->watches, struct pollfd);
    if (TEMP_FAILURE_RETRY(poll(watches, BUFFER_COUNT(&server->pids, pid_t), -1)) < 0)
        return false;
    kill_abandoned(server);
    if (watches[WATCH_EXITS].revents)
        reap(server, watches[WATCH_EXITS].fd);
    return !watches[WATCH_DAEMON].revents || accept_request(server);
}

static int watch_exits(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, 0);
}

int importer_main(void)
{
    /* A service manager signals every process at once, and the daemon still has work to finish. */
    signal(SIGTERM, SIG_IGN);
    /* libarchive gives names in the locale's encoding, and the sandbox could not load a locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    text_load_encodings();
    int exits = watch_exits();
    if (exits < 0)
        return EXIT_FAILURE;
    struct server server = {0};
    watch(&server, CHILD_CHANNEL, POLLIN, 0);
    watch(&server, exits, POLLIN, 0);
    while (serve_once(&server))
        continue;
    buffer_finish(&server.watches);
    buffer_finish(&server.pids);
    return EXIT_SUCCESS;
}
