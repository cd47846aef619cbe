/* One request and its reply, on their connection's thread. Private to src/http. */
#pragma once

#include <microhttpd.h>
#include <stdatomic.h>

#include "http/http.h"
#include "http/watchdog.h"

struct exchange {
    struct http_request request; /* First, so that a request leads back to its exchange. */
    struct http_reply reply;
    struct error err; /* Once set, the reply is a refusal and the rest of the body is dropped. */

    const struct http_desc *desc;
    struct MHD_Connection *connection;
    int socket;
    struct watchdog_timer *timer;
    atomic_uint_least64_t *inflight; /* The server's sum of every `reserved`. */
    uint64_t reserved;
    struct http_outcome outcome;
    struct buffer strings; /* Holds the method and the path. */
    bool is_http_1_0;
    bool begun, running; /* Whether its headers have arrived, and a drain waits for it. */

    struct buffer query; /* Of struct http_field. */
    struct http_body_limit limit;
    bool body_unread;        /* The reply goes out ahead of the body. */
    double drop_deadline_ms; /* When to give up on a refused body that keeps coming. */

    struct buffer pending; /* What the stream appended last. */
    size_t pending_sent;
};

/* `target` is the path and query as they were sent. */
struct exchange *exchange_create(const struct http_desc *desc, struct MHD_Connection *connection,
                                 atomic_uint_least64_t *inflight, const char *target);

/* These are the steps of a request, in order. False closes the connection. */
bool exchange_begin(struct exchange *exchange, const char *method, const char *path,
                    const char *version);
bool exchange_receive(struct exchange *exchange, const void *data, size_t size);
bool exchange_answer(struct exchange *exchange);

/* Reports the end of a request that has begun. */
void exchange_end(struct exchange *exchange, enum MHD_RequestTerminationCode reason);

/* May block for some seconds, while a refused client finishes sending. */
void exchange_destroy(struct exchange *exchange);
