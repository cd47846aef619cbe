#include "http/exchange.h"

#include <inttypes.h>
#include <netdb.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"

#define MEMORY_BODY_BYTES (64 * MIB)

/* Up to here a body is not counted as in flight, so uploads cannot shut out JSON requests. */
#define SMALL_BODY_BYTES (MIB / 16)

/* How long the body of a refused request may keep arriving, and may pause. */
enum { DROP_MS = 10000, DROP_PAUSE_MS = 2000 };

/* How much libmicrohttpd asks for at a time when it cannot use chunked encoding. */
enum { STREAM_BLOCK_BYTES = 64 * 1024 };

static const struct exchange *exchange_of(const struct http_request *request)
{
    return (const struct exchange *)request;
}

const char *http_request_header(const struct http_request *request, const char *name)
{
    return MHD_lookup_connection_value(exchange_of(request)->connection, MHD_HEADER_KIND, name);
}

struct header_list {
    const char *name;
    struct buffer *text;
};

static enum MHD_Result add_line(void *context, enum MHD_ValueKind kind, const char *name,
                                const char *value)
{
    (void)kind;
    const struct header_list *list = context;
    if (strcasecmp(name, list->name) == 0)
        buffer_printf(list->text, "%s,", value ? value : "");
    return MHD_YES;
}

const char *http_request_list(const struct http_request *request, const char *name,
                              struct buffer *list)
{
    MHD_get_connection_values(exchange_of(request)->connection, MHD_HEADER_KIND, add_line,
                              &(struct header_list){name, list});
    return (const char *)list->data;
}

bool http_request_abandoned(const struct http_request *request)
{
    struct pollfd polled = {.fd = exchange_of(request)->socket, .events = POLLRDHUP};
    return poll(&polled, 1, 0) > 0;
}

struct exchange *exchange_create(const struct http_desc *desc, struct MHD_Connection *connection,
                                 atomic_uint_least64_t *inflight, const char *target)
{
    struct exchange *exchange = NEW(struct exchange);
    exchange->desc = desc;
    exchange->connection = connection;
    exchange->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    exchange->timer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    exchange->inflight = inflight;
    exchange->request.target = memory_strdup(target ? target : "");
    exchange->request.started_ms = clock_now_ms();
    exchange->request.notes = memory_alloc(1, desc->notes_size);
    getnameinfo(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        sizeof(struct sockaddr_in6), exchange->request.client, sizeof exchange->request.client,
        NULL, 0, NI_NUMERICHOST);
    watchdog_timer_set(exchange->timer, desc->limits.header_timeout_s * 1e3);
    if (target && strstr(target, "%00"))
        error_record(&exchange->err, ERR_BAD_REQUEST,
                     "the URL holds %%00, a zero byte, which no path or field can; remove it");
    return exchange;
}

/* Returns the time that the client gets for this many bytes of a body, at the minimum rate. */
static double allowance_ms(const struct exchange *exchange, uint64_t bytes)
{
    int64_t rate_kb = exchange->desc->limits.min_rate_kb;
    return rate_kb ? (double)bytes / 1024 / (double)rate_kb * 1e3 : NO_DEADLINE;
}

/* Starts the deadline for a request's or a reply's body. */
static void start_transfer(struct exchange *exchange)
{
    watchdog_timer_set(exchange->timer,
                       exchange->desc->limits.slow_grace_s * 1e3 + allowance_ms(exchange, 0));
}

static enum MHD_Result add_field(void *query, enum MHD_ValueKind kind, const char *name,
                                 const char *value)
{
    (void)kind;
    /* A doubled or trailing '&' is not a field. */
    if (*name || value)
        *BUFFER_PUSH(query, struct http_field) = (struct http_field){name, value ? value : ""};
    return MHD_YES;
}

static void read_query(struct exchange *exchange)
{
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, add_field,
                              &exchange->query);
    exchange->request.query = BUFFER_ITEMS(&exchange->query, struct http_field);
    exchange->request.query_count = BUFFER_COUNT(&exchange->query, struct http_field);
}

static bool check_size(struct exchange *exchange, uint64_t size)
{
    const struct http_body_limit *limit = &exchange->limit;
    if (size <= limit->bytes)
        return true;
    if (!limit->setting)
        return fail(&exchange->err, ERR_BODY_TOO_LARGE,
                    "this route takes a body of at most %" PRIu64 " bytes; send less",
                    limit->bytes);
    return fail(&exchange->err, ERR_BODY_TOO_LARGE,
                "the body is larger than the limit of %" PRIu64 " bytes; send less, or raise %s",
                limit->bytes, limit->setting);
}

static bool reserve(struct exchange *exchange, uint64_t size)
{
    int64_t limit_mb = exchange->desc->limits.max_inflight_mb;
    if (size <= MAX(exchange->reserved, SMALL_BODY_BYTES))
        return true;
    uint64_t total = *exchange->inflight, others;
    do {
        others = total - exchange->reserved;
        if (others > 0 && others + size > limit_mb * MIB)
            return fail(&exchange->err, ERR_UPLOADS_FULL,
                        "other uploads fill the limit of %" PRId64
                        " MiB (--max-inflight-mb); try again shortly",
                        limit_mb);
    } while (!atomic_compare_exchange_weak(exchange->inflight, &total, others + size));
    exchange->reserved = size;
    return true;
}

static void release_body(struct exchange *exchange)
{
    blob_finish(&exchange->request.body);
    *exchange->inflight -= exchange->reserved;
    exchange->reserved = 0;
}

static bool begin_body(struct exchange *exchange, uint64_t declared)
{
    struct http_request *request = &exchange->request;
    if (!request->has_body &&
        (!strcmp(request->method, "GET") || !strcmp(request->method, "HEAD"))) {
        request->body.data = (const uint8_t *)"";
        return true;
    }
    bool is_large = declared > MIN(MEMORY_BODY_BYTES, budget_limit(ACCOUNT_BUFFERS));
    return reserve(exchange, declared) &&
           blob_begin(&request->body, is_large ? BLOB_ON_DISK : BLOB_BUFFERED, &exchange->err);
}

/* The buffer holds each name and each value as a string, one after the other. */
void http_reply_header(struct http_reply *reply, const char *name, const char *format, ...)
{
    char *value;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&value, format, args);
    va_end(args);
    if (length < 0)
        exit(EXIT_OUT_OF_MEMORY);

    buffer_append(&reply->headers, name, strlen(name) + 1);
    for (int i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)value[i];
        if (byte < ' ' || byte > '~')
            buffer_printf(&reply->headers, "%%%02X", byte);
        else
            *BUFFER_PUSH(&reply->headers, uint8_t) = byte;
    }
    *BUFFER_PUSH(&reply->headers, char) = '\0';
    free(value);
}

static void add_headers(struct MHD_Response *response, const struct buffer *headers)
{
    for (size_t at = 0; at < headers->size;) {
        const char *name = (const char *)headers->data + at, *value = name + strlen(name) + 1;
        MHD_add_response_header(response, name, value);
        at += strlen(name) + strlen(value) + 2;
    }
}

/* HTTP/1.0 has no chunks and ends a body by closing, so only a reset can tell of a fault. */
static void reset_connection(int socket)
{
    struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    (void)connect(socket, &nowhere, sizeof nowhere);
}

static bool refill(struct exchange *exchange)
{
    const struct http_stream *stream = &exchange->reply.stream;
    exchange->pending.size = exchange->pending_sent = 0;
    /* The time that a stream takes is not the client's idleness. */
    double left_ms = watchdog_timer_pause(exchange->timer);
    bool ok = !stream->read || stream->read(stream->context, &exchange->pending);
    watchdog_timer_set(exchange->timer, left_ms);
    if (!ok && exchange->is_http_1_0)
        reset_connection(exchange->socket);
    return ok;
}

static void count_sent(struct exchange *exchange, size_t size)
{
    exchange->outcome.bytes_out += size;
    watchdog_timer_extend(exchange->timer, allowance_ms(exchange, size));
}

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    struct exchange *exchange = context;
    if (exchange->pending_sent == exchange->pending.size && !refill(exchange))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (exchange->pending.size == 0)
        return MHD_CONTENT_READER_END_OF_STREAM;
    size_t size = MIN(room, exchange->pending.size - exchange->pending_sent);
    memcpy(out, exchange->pending.data + exchange->pending_sent, size);
    exchange->pending_sent += size;
    count_sent(exchange, size);
    return (ssize_t)size;
}

/* A 304 must not state a length of 0, since the cached body has another length. */
static bool has_unknown_length(const struct http_reply *reply)
{
    return reply->stream.read || reply->status == MHD_HTTP_NOT_MODIFIED;
}

static struct MHD_Response *create_response(struct exchange *exchange)
{
    const struct http_reply *reply = &exchange->reply;
    if (has_unknown_length(reply))
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream,
                                                 exchange, NULL);
    /* From memory, the headers and the body leave in one system call. */
    if (reply->blob.data)
        return MHD_create_response_from_buffer(reply->blob.size, (void *)reply->blob.data,
                                               MHD_RESPMEM_PERSISTENT);
    return MHD_create_response_from_buffer(reply->text.size, reply->text.data,
                                           MHD_RESPMEM_PERSISTENT);
}

/* Queues the reply, which must not change until the request ends. */
static bool send_reply(struct exchange *exchange)
{
    const struct http_desc *desc = exchange->desc;
    bool is_head = !strcmp(exchange->request.method, "HEAD");
    if (desc->amend)
        desc->amend(desc->context, &exchange->request, &exchange->reply);
    start_transfer(exchange);
    count_sent(exchange, is_head ? 0 : exchange->reply.blob.size + exchange->reply.text.size);

    struct MHD_Response *response = create_response(exchange);
    if (!response)
        return false;
    add_headers(response, &exchange->reply.headers);
    /* libmicrohttpd 0.9.75 would follow the headers with a last chunk. This closes instead. */
    if (has_unknown_length(&exchange->reply) && (is_head || !exchange->reply.stream.read))
        MHD_set_response_options(response, MHD_RF_HTTP_1_0_COMPATIBLE_STRICT, MHD_RO_END);
    unsigned status = exchange->reply.status ? exchange->reply.status : MHD_HTTP_OK;
    exchange->outcome.status = status;
    bool queued = MHD_queue_response(exchange->connection, status, response) == MHD_YES;
    MHD_destroy_response(response);
    return queued;
}

/* Releases what a reply holds, and zeroes it. */
static void reply_finish(struct http_reply *reply)
{
    if (reply->stream.close)
        reply->stream.close(reply->stream.context);
    buffer_finish(&reply->headers);
    buffer_finish(&reply->text);
    blob_finish(&reply->blob);
    *reply = (struct http_reply){0};
}

static bool refuse(struct exchange *exchange)
{
    reply_finish(&exchange->reply);
    exchange->desc->refuse(exchange->desc->context, &exchange->request, &exchange->err,
                           &exchange->reply);
    return send_reply(exchange);
}

/* The strings are copied, since libmicrohttpd may reuse its own before it reports the request's
 * end. */
static void keep_request_line(struct exchange *exchange, const char *method, const char *path)
{
    buffer_printf(&exchange->strings, "%s%c%s", method, '\0', path);
    exchange->request.method = (const char *)exchange->strings.data;
    exchange->request.path = exchange->request.method + strlen(method) + 1;
}

bool exchange_begin(struct exchange *exchange, const char *method, const char *path,
                    const char *version)
{
    const struct http_desc *desc = exchange->desc;
    struct http_request *request = &exchange->request;
    keep_request_line(exchange, method, path);
    exchange->is_http_1_0 = !strcmp(version, MHD_HTTP_VERSION_1_0);
    read_query(exchange);

    const char *length = http_request_header(request, "Content-Length");
    uint64_t declared = length ? strtoull(length, NULL, 10) : 0;
    request->has_body = declared > 0 || http_request_header(request, "Transfer-Encoding");
    start_transfer(exchange);
    if (desc->begin)
        desc->begin(desc->context, request);
    bool admitted = exchange->err.code == ERR_NONE &&
                    desc->admit(desc->context, request, &exchange->limit, &exchange->err) &&
                    check_size(exchange, declared) && begin_body(exchange, declared);
    if (admitted)
        return true;
    error_record(&exchange->err, ERR_INTERNAL, "the request was refused without a reason");
    /* Replying now closes the connection, so a request with no body is refused later. */
    exchange->body_unread = request->has_body;
    return !request->has_body || refuse(exchange);
}

static bool store(struct exchange *exchange, const void *data, size_t size)
{
    uint64_t total = exchange->request.body.size + size;
    return check_size(exchange, total) && reserve(exchange, total) &&
           (total <= MEMORY_BODY_BYTES ||
            blob_move(&exchange->request.body, BLOB_ON_DISK, &exchange->err)) &&
           blob_write(&exchange->request.body, data, size, &exchange->err);
}

bool exchange_receive(struct exchange *exchange, const void *data, size_t size)
{
    exchange->outcome.bytes_in += size;
    watchdog_timer_extend(exchange->timer, allowance_ms(exchange, size));
    /* libmicrohttpd takes no reply in the middle of a body, so a refusal waits for its end. */
    if (exchange->err.code != ERR_NONE)
        return clock_now_ms() < exchange->drop_deadline_ms;
    if (!store(exchange, data, size)) {
        release_body(exchange);
        exchange->drop_deadline_ms = clock_now_ms() + DROP_MS;
    }
    return true;
}

bool exchange_answer(struct exchange *exchange)
{
    const struct http_desc *desc = exchange->desc;
    struct http_request *request = &exchange->request;
    watchdog_timer_pause(exchange->timer);
    bool handled = exchange->err.code == ERR_NONE &&
                   (request->body.data || blob_seal(&request->body, &exchange->err)) &&
                   desc->handle(desc->context, request, &exchange->reply, &exchange->err);
    return handled ? send_reply(exchange) : refuse(exchange);
}

static void record_disconnect(struct exchange *exchange, enum MHD_RequestTerminationCode reason)
{
    struct error *err = &exchange->err;
    if (watchdog_timer_expiry(exchange->timer) == EXPIRY_DEADLINE)
        error_record(err, ERR_TOO_SLOW, "the client was slower than --min-rate-kb");
    else if (watchdog_timer_expiry(exchange->timer) == EXPIRY_IDLE)
        error_record(err, ERR_TOO_SLOW, "the client stalled for longer than --idle-timeout");
    else if (reason == MHD_REQUEST_TERMINATED_DAEMON_SHUTDOWN)
        error_record(err, ERR_SHUTTING_DOWN, "the request outlasted --grace");
    else
        error_record(err, ERR_CLIENT_LEFT, "the connection broke before the reply had ended");
}

void exchange_end(struct exchange *exchange, enum MHD_RequestTerminationCode reason)
{
    const struct http_desc *desc = exchange->desc;
    struct http_outcome *outcome = &exchange->outcome;
    if (reason != MHD_REQUEST_TERMINATED_COMPLETED_OK || !outcome->status)
        record_disconnect(exchange, reason);
    if (!outcome->status)
        outcome->status = error_status(exchange->err.code);
    outcome->err = &exchange->err;
    outcome->duration_ms = clock_now_ms() - exchange->request.started_ms;

    /* The request's resources are released before its end is reported. */
    reply_finish(&exchange->reply);
    release_body(exchange);
    if (desc->end)
        desc->end(desc->context, &exchange->request, outcome);
}

/* Closing on unread bytes resets the connection, and a client that is still sending would see that
 * instead of the reply. */
static void drop_body(int socket)
{
    double deadline_ms = clock_now_ms() + DROP_MS;
    struct pollfd polled = {.fd = socket, .events = POLLIN};
    char dropped[65536];
    shutdown(socket, SHUT_WR);
    while (clock_now_ms() < deadline_ms && poll(&polled, 1, DROP_PAUSE_MS) > 0)
        if (recv(socket, dropped, sizeof dropped, MSG_DONTWAIT) <= 0)
            break;
}

void exchange_destroy(struct exchange *exchange)
{
    const struct http_limits *limits = &exchange->desc->limits;
    /* The next request's first line may come after a pause. */
    watchdog_timer_set(exchange->timer,
                       ((double)limits->idle_timeout_s + limits->header_timeout_s) * 1e3);
    free((char *)exchange->request.target);
    free(exchange->request.notes);
    buffer_finish(&exchange->strings);
    buffer_finish(&exchange->query);
    buffer_finish(&exchange->pending);
    if (exchange->body_unread)
        drop_body(exchange->socket);
    free(exchange);
}
