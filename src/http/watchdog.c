#include "http/watch.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"

#define ROUND_MS 250.0

struct watched {
    LIST_ENTRY(watched) link;
    int socket;
    _Atomic double deadline_ms, idle_deadline_ms;
    double idle_ms;
    _Atomic enum watch_cut cut;
};

struct watch {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool stopping;
    LIST_HEAD(, watched) connections;
};

static bool is_silent(const struct watched *watched, double now_ms)
{
    struct tcp_info info;
    socklen_t size = sizeof info;
    return now_ms >= watched->idle_deadline_ms &&
           getsockopt(watched->socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           MIN(info.tcpi_last_data_recv, info.tcpi_last_data_sent) >= watched->idle_ms;
}

static void cut_overdue(struct watch *watch)
{
    double now_ms = clock_now_ms();
    for (struct watched *at = LIST_FIRST(&watch->connections); at; at = LIST_NEXT(at, link)) {
        bool late = now_ms >= at->deadline_ms;
        if (at->cut != CUT_NONE || !(late || is_silent(at, now_ms)))
            continue;
        at->cut = late ? CUT_LATE : CUT_SILENT;
        /* Closing then resets the connection, and drops what the client has not read. */
        if (late)
            setsockopt(at->socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
                       sizeof(struct linger));
        shutdown(at->socket, SHUT_RDWR);
    }
}

static void *make_rounds(void *context)
{
    struct watch *watch = context;
    pthread_mutex_lock(&watch->lock);
    while (!watch->stopping) {
        cut_overdue(watch);
        struct timespec next = clock_timespec(clock_now_ms() + ROUND_MS);
        pthread_cond_clockwait(&watch->stop, &watch->lock, CLOCK_MONOTONIC, &next);
    }
    pthread_mutex_unlock(&watch->lock);
    return NULL;
}

struct watch *watch_create(struct error *err)
{
    struct watch *watch = NEW(struct watch);
    pthread_mutex_init(&watch->lock, NULL);
    pthread_cond_init(&watch->stop, NULL);
    if (pthread_create(&watch->thread, NULL, make_rounds, watch) == 0)
        return watch;
    error_record(err, ERR_INTERNAL, "cannot start a thread");
    free(watch);
    return NULL;
}

void watch_destroy(struct watch *watch)
{
    if (!watch)
        return;
    pthread_mutex_lock(&watch->lock);
    watch->stopping = true;
    pthread_cond_signal(&watch->stop);
    pthread_mutex_unlock(&watch->lock);
    pthread_join(watch->thread, NULL);
    pthread_cond_destroy(&watch->stop);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}

struct watched *watch_add(struct watch *watch, int socket, double idle_ms)
{
    struct watched *watched = NEW(struct watched);
    watched->socket = socket;
    watched->idle_ms = idle_ms;
    watched->deadline_ms = watched->idle_deadline_ms = NO_DEADLINE;
    pthread_mutex_lock(&watch->lock);
    LIST_INSERT_HEAD(&watch->connections, watched, link);
    pthread_mutex_unlock(&watch->lock);
    return watched;
}

void watch_remove(struct watch *watch, struct watched *watched)
{
    pthread_mutex_lock(&watch->lock);
    LIST_REMOVE(watched, link);
    pthread_mutex_unlock(&watch->lock);
    free(watched);
}

void watched_allow(struct watched *watched, double ms)
{
    double now_ms = clock_now_ms();
    watched->deadline_ms = now_ms + ms;
    watched->idle_deadline_ms = now_ms + watched->idle_ms;
}

double watched_pause(struct watched *watched)
{
    double left_ms = watched->deadline_ms - clock_now_ms();
    watched->deadline_ms = watched->idle_deadline_ms = NO_DEADLINE;
    return left_ms;
}

void watched_extend(struct watched *watched, double ms)
{
    watched->deadline_ms = watched->deadline_ms + ms;
}

enum watch_cut watched_cut(const struct watched *watched)
{
    return watched->cut;
}
