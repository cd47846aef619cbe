#include "http/watchdog.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"

#define INTERVAL_MS 250.0

struct watchdog_timer {
    LIST_ENTRY(watchdog_timer) link;
    int socket;
    _Atomic double deadline_ms, idle_deadline_ms;
    double idle_ms;
    _Atomic enum watchdog_expiry expiry;
};

struct watchdog {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool stopping;
    LIST_HEAD(, watchdog_timer) connections;
};

static bool is_idle(const struct watchdog_timer *timer, double now_ms)
{
    struct tcp_info info;
    socklen_t size = sizeof info;
    return now_ms >= timer->idle_deadline_ms &&
           getsockopt(timer->socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           MIN(info.tcpi_last_data_recv, info.tcpi_last_data_sent) >= timer->idle_ms;
}

static void close_expired(struct watchdog *watchdog)
{
    double now_ms = clock_now_ms();
    for (struct watchdog_timer *at = LIST_FIRST(&watchdog->connections); at;
         at = LIST_NEXT(at, link)) {
        bool late = now_ms >= at->deadline_ms;
        if (at->expiry != EXPIRY_NONE || !(late || is_idle(at, now_ms)))
            continue;
        at->expiry = late ? EXPIRY_DEADLINE : EXPIRY_IDLE;
        /* Closing then resets the connection, and drops what the client has not read. */
        if (late)
            setsockopt(at->socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
                       sizeof(struct linger));
        shutdown(at->socket, SHUT_RDWR);
    }
}

static void *run(void *context)
{
    struct watchdog *watchdog = context;
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->stopping) {
        close_expired(watchdog);
        struct timespec next = clock_timespec(clock_now_ms() + INTERVAL_MS);
        pthread_cond_clockwait(&watchdog->stop, &watchdog->lock, CLOCK_MONOTONIC, &next);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

struct watchdog *watchdog_create(struct error *err)
{
    struct watchdog *watchdog = NEW(struct watchdog);
    pthread_mutex_init(&watchdog->lock, NULL);
    pthread_cond_init(&watchdog->stop, NULL);
    if (pthread_create(&watchdog->thread, NULL, run, watchdog) == 0)
        return watchdog;
    error_record(err, ERR_INTERNAL, "cannot start a thread");
    free(watchdog);
    return NULL;
}

void watchdog_destroy(struct watchdog *watchdog)
{
    if (!watchdog)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopping = true;
    pthread_cond_signal(&watchdog->stop);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    pthread_cond_destroy(&watchdog->stop);
    pthread_mutex_destroy(&watchdog->lock);
    free(watchdog);
}

struct watchdog_timer *watchdog_add(struct watchdog *watchdog, int socket, double idle_ms)
{
    struct watchdog_timer *timer = NEW(struct watchdog_timer);
    timer->socket = socket;
    timer->idle_ms = idle_ms;
    timer->deadline_ms = timer->idle_deadline_ms = NO_DEADLINE;
    pthread_mutex_lock(&watchdog->lock);
    LIST_INSERT_HEAD(&watchdog->connections, timer, link);
    pthread_mutex_unlock(&watchdog->lock);
    return timer;
}

void watchdog_remove(struct watchdog *watchdog, struct watchdog_timer *timer)
{
    pthread_mutex_lock(&watchdog->lock);
    LIST_REMOVE(timer, link);
    pthread_mutex_unlock(&watchdog->lock);
    free(timer);
}

void watchdog_timer_set(struct watchdog_timer *timer, double ms)
{
    double now_ms = clock_now_ms();
    timer->deadline_ms = now_ms + ms;
    timer->idle_deadline_ms = now_ms + timer->idle_ms;
}

double watchdog_timer_pause(struct watchdog_timer *timer)
{
    double left_ms = timer->deadline_ms - clock_now_ms();
    timer->deadline_ms = timer->idle_deadline_ms = NO_DEADLINE;
    return left_ms;
}

void watchdog_timer_extend(struct watchdog_timer *timer, double ms)
{
    timer->deadline_ms = timer->deadline_ms + ms;
}

enum watchdog_expiry watchdog_timer_expiry(const struct watchdog_timer *timer)
{
    return timer->expiry;
}
