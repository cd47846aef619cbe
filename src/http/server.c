#include <pthread.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/memory.h"
#include "http/exchange.h"
#include "http/listener.h"

/* Half of this is the most that one read takes. libmicrohttpd clears all of it after a request. */
#define CONNECTION_BYTES ((size_t)256 * 1024)

struct http_server {
    struct http_desc desc;
    struct listener listener;
    struct MHD_Daemon *daemon;
    struct watchdog *watchdog;
    atomic_uint_least64_t inflight_bytes;

    pthread_mutex_t lock;
    pthread_cond_t idle;
    unsigned running;
    bool draining;
};

static void add_running(struct http_server *server, struct exchange *exchange)
{
    pthread_mutex_lock(&server->lock);
    exchange->running = !server->draining;
    server->running += exchange->running;
    pthread_mutex_unlock(&server->lock);
    if (!exchange->running)
        error_record(&exchange->err, ERR_SHUTTING_DOWN,
                     "the server is shutting down; send the request again");
}

static void remove_running(struct http_server *server)
{
    pthread_mutex_lock(&server->lock);
    if (--server->running == 0)
        pthread_cond_broadcast(&server->idle);
    pthread_mutex_unlock(&server->lock);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **timer,
                          enum MHD_ConnectionNotificationCode event)
{
    struct http_server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        watchdog_remove(server->watchdog, *timer);
        return;
    }
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *timer = watchdog_add(server->watchdog, socket, server->desc.limits.idle_timeout_s * 1e3);
    watchdog_timer_set(*timer, server->desc.limits.header_timeout_s * 1e3);
}

static void *on_target(void *context, const char *target, struct MHD_Connection *connection)
{
    struct http_server *server = context;
    return exchange_create(&server->desc, connection, &server->inflight_bytes, target);
}

/* Called once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_progress(void *server, struct MHD_Connection *connection,
                                   const char *path, const char *method, const char *version,
                                   const char *data, size_t *size, void **state)
{
    (void)connection;
    struct exchange *exchange = *state;
    bool ok;
    if (!exchange->begun) {
        exchange->begun = true;
        add_running(server, exchange);
        ok = exchange_begin(exchange, method, path, version);
    } else if (*size > 0) {
        ok = exchange_receive(exchange, data, *size);
        *size = 0;
    } else {
        ok = exchange_answer(exchange);
    }
    return ok ? MHD_YES : MHD_NO;
}

static void on_end(void *server, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason)
{
    (void)connection;
    struct exchange *exchange = *state;
    if (!exchange)
        return;
    bool running = exchange->running;
    if (exchange->begun)
        exchange_end(exchange, reason);
    exchange_destroy(exchange);
    *state = NULL;
    if (running)
        remove_running(server);
}

struct http_server *http_server_create(const struct http_desc *desc, struct error *err)
{
    struct http_server *server = NEW(struct http_server);
    server->desc = *desc;
    pthread_mutex_init(&server->lock, NULL);
    pthread_cond_init(&server->idle, NULL);
    if (listener_init(&server->listener, desc->listen, err))
        return server;
    http_server_destroy(server);
    return NULL;
}

bool http_server_start(struct http_server *server, struct error *err)
{
    server->watchdog = watchdog_create(err);
    if (!server->watchdog)
        return false;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, server->listener.fd, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, server->desc.limits.max_connections, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, server},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_target, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_end, server},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, on_progress, server, MHD_OPTION_ARRAY,
                                      options, MHD_OPTION_END);
    return server->daemon || fail_errno(err, "start the HTTP server");
}

const char *http_server_address(const struct http_server *server)
{
    return server->listener.address;
}

bool http_server_is_loopback(const struct http_server *server)
{
    return server->listener.is_loopback;
}

void http_server_drain(struct http_server *server, double grace_ms)
{
    struct timespec deadline = clock_timespec(clock_now_ms() + fmin(grace_ms, 1e12));
    if (server->daemon)
        MHD_quiesce_daemon(server->daemon);
    /* The accepting thread may still hold the descriptor, so it stays open but stops listening. */
    shutdown(server->listener.fd, SHUT_RDWR);

    pthread_mutex_lock(&server->lock);
    server->draining = true;
    while (server->running > 0)
        if (pthread_cond_clockwait(&server->idle, &server->lock, CLOCK_MONOTONIC, &deadline) != 0)
            break;
    pthread_mutex_unlock(&server->lock);
}

void http_server_destroy(struct http_server *server)
{
    if (!server)
        return;
    if (server->daemon) {
        /* Takes the listening socket back, so that it is closed once. */
        MHD_quiesce_daemon(server->daemon);
        MHD_stop_daemon(server->daemon);
    }
    watchdog_destroy(server->watchdog);
    listener_finish(&server->listener);
    pthread_cond_destroy(&server->idle);
    pthread_mutex_destroy(&server->lock);
    free(server);
}
