#include "http/watch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"

#define ROUND_MS 250.0

struct watched {
    LIST_ENTRY(watched) link;
    int socket;
    _Atomic double deadline_ms;
    atomic_bool cut;
};

struct watch {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool stopping;
    LIST_HEAD(, watched) connections;
};

static void cut_overdue(struct watch *watch)
{
    double now_ms = clock_now_ms();
    for (struct watched *at = LIST_FIRST(&watch->connections); at; at = LIST_NEXT(at, link)) {
        if (at->cut || now_ms < at->deadline_ms)
            continue;
        at->cut = true;
        /* Closing then resets the connection, and drops what the client has not read. */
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

struct watched *watch_add(struct watch *watch, int socket)
{
    struct watched *watched = NEW(struct watched);
    watched->socket = socket;
    watched->deadline_ms = NO_DEADLINE;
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

double watched_allow(struct watched *watched, double ms)
{
    double now_ms = clock_now_ms(), left_ms = watched->deadline_ms - now_ms;
    watched->deadline_ms = now_ms + ms;
    return left_ms;
}

void watched_extend(struct watched *watched, double ms)
{
    watched->deadline_ms = watched->deadline_ms + ms;
}

bool watched_was_cut(const struct watched *watched)
{
    return watched->cut;
}
