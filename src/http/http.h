/* The HTTP listener. Each connection has a thread, so handlers and streams may block. */
#pragma once

#include "base/blob.h"
#include "base/buffer.h"

/* A name and value of the query, percent-decoded. Neither holds a zero byte. */
struct http_field {
    const char *name, *value;
};

/* Lives until its reply, streamed or not, has ended. */
struct http_request {
    const char *method;
    const char *path;   /* Percent-decoded. */
    const char *target; /* The path and query as they were sent. */
    const struct http_field *query;
    size_t query_count;
    /* Sealed, and possibly of size 0, by the time of `handle`. A GET or HEAD that has no body has
     * no descriptor either. */
    struct blob body;
    bool has_body;     /* The headers announce a body. */
    char client[46];   /* The peer's IP address. */
    double started_ms; /* When its first line arrived. */
    void *notes;       /* `notes_size` bytes for the callbacks, zeroed at first. */
};

/* NULL when absent. */
const char *http_request_header(const struct http_request *request, const char *name);

/* Appends every line of a header that is a list, between commas. Returns the text of `list`, or
 * NULL when the header is absent. */
const char *http_request_list(const struct http_request *request, const char *name,
                              struct buffer *list);

/* Whether the client has closed its connection. Does not block. */
bool http_request_abandoned(const struct http_request *request);

/* A body of unknown length, sent as it is made. */
struct http_stream {
    /* Appends more bytes, or none at the end. False aborts the connection. */
    bool (*read)(void *context, struct buffer *out);
    /* Called exactly once, however the reply ends. */
    void (*close)(void *context);
    void *context;
};

/* Starts zeroed. The listener owns whatever a handler leaves in it. Set one body at most. */
struct http_reply {
    unsigned status;
    struct buffer headers; /* Written by http_reply_header. */
    struct buffer text;
    struct blob blob;
    struct http_stream stream;
};

/* Bytes that a header cannot hold, controls and non-ASCII, are percent-encoded. */
__attribute__((format(printf, 3, 4))) void
http_reply_header(struct http_reply *reply, const char *name, const char *format, ...);

struct http_body_limit {
    uint64_t bytes;
    const char *setting; /* Named in the refusal, such as "--max-json-kb". */
};

/* How a request ended. */
struct http_outcome {
    unsigned status;              /* Of the reply, or of `err` when it came to no reply. */
    const struct error *err;      /* Why it was refused or cut short; else ERR_NONE. */
    uint64_t bytes_in, bytes_out; /* Of the bodies, as far as they were read or queued. */
    double duration_ms;
};

/* Each member is the setting of the same name. */
struct http_limits {
    int64_t max_connections, idle_timeout_s;
    double header_timeout_s;
    /* A request's or reply's body gets `slow_grace_s`, and a second for each `min_rate_kb`. */
    double slow_grace_s;
    int64_t min_rate_kb;     /* 0 for no minimum. */
    int64_t max_inflight_mb; /* For all request bodies. Small ones, or a single one, always fit. */
};

struct http_desc {
    const char *listen; /* HOST:PORT or [IPV6]:PORT. Port 0 takes a free one. */
    struct http_limits limits;
    size_t notes_size;
    void *context;

    /* Sees a request before its body is read: refuses it, or says how large the body may be. */
    bool (*admit)(void *context, const struct http_request *request, struct http_body_limit *limit,
                  struct error *err);
    /* Answers a whole request. On failure the reply is emptied and `refuse` fills it. */
    bool (*handle)(void *context, const struct http_request *request, struct http_reply *reply,
                   struct error *err);
    /* Writes the reply for any error. */
    void (*refuse)(void *context, const struct http_request *request, const struct error *err,
                   struct http_reply *reply);
    /* These are optional. `begin` is called first for every request, `amend` may add headers to
     * every reply, and `end` is called last, when the request's headers and query are gone. */
    void (*begin)(void *context, const struct http_request *request);
    void (*amend)(void *context, const struct http_request *request, struct http_reply *reply);
    void (*end)(void *context, const struct http_request *request,
                const struct http_outcome *outcome);
};

struct http_server;

/* Binds the address. Clients wait in the queue until http_server_start. */
struct http_server *http_server_create(const struct http_desc *desc, struct error *err);
bool http_server_start(struct http_server *server, struct error *err);

/* What was bound, as HOST:PORT with the real port. */
const char *http_server_address(const struct http_server *server);
bool http_server_is_loopback(const struct http_server *server);

/* Stops accepting, refuses new requests on open connections with ERR_SHUTTING_DOWN, and waits up to
 * `grace_ms` for the running ones. */
void http_server_drain(struct http_server *server, double grace_ms);

/* Closes every connection, waiting for handlers that are still blocked. */
void http_server_destroy(struct http_server *server);
