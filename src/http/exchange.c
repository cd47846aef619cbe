#include "http/exchange.h"

#include <inttypes.h>
#include <netdb.h>
#include <poll.h>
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

static const struct exchange *exchange_of(const struct http_request *request)
{
    return (const struct exchange *)request;
}

const char *http_request_header(const struct http_request *request, const char *name)
{
    return MHD_lookup_connection_value(exchange_of(request)->connection, MHD_HEADER_KIND, name);
}

bool http_request_abandoned(const struct http_request *request)
{
    struct pollfd watch = {.fd = exchange_of(request)->socket, .events = POLLRDHUP};
    return poll(&watch, 1, 0) > 0;
}

struct exchange *exchange_create(const struct http_desc *desc, struct MHD_Connection *connection,
                                 atomic_uint_least64_t *inflight, const char *target)
{
    struct exchange *exchange = NEW(struct exchange);
    exchange->desc = desc;
    exchange->connection = connection;
    exchange->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    exchange->watched =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    exchange->inflight = inflight;
    exchange->request.target = memory_strdup(target ? target : "");
    exchange->request.started_ms = clock_now_ms();
    exchange->request.notes = memory_alloc(1, desc->notes_size);
    getnameinfo(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
        sizeof(struct sockaddr_in6), exchange->request.client, sizeof exchange->request.client,
        NULL, 0, NI_NUMERICHOST);
    watched_allow(exchange->watched, desc->limits.header_timeout_s * 1e3);
    if (target && strstr(target, "%00"))
        error_record(&exchange->err, ERR_BAD_REQUEST,
                     "the URL holds %%00, a zero byte, which no path or field can; remove it");
    return exchange;
}

double exchange_allowance_ms(const struct exchange *exchange, uint64_t bytes)
{
    int64_t rate_kb = exchange->desc->limits.min_rate_kb;
    return rate_kb ? (double)bytes / 1024 / (double)rate_kb * 1e3 : NO_DEADLINE;
}

void exchange_start_transfer(struct exchange *exchange)
{
    watched_allow(exchange->watched,
                  exchange->desc->limits.slow_grace_s * 1e3 + exchange_allowance_ms(exchange, 0));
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
    exchange->backing = declared > MEMORY_BODY_BYTES ? BLOB_ON_DISK : BLOB_IN_MEMORY;
    return reserve(exchange, declared) &&
           blob_begin(&request->body, exchange->backing, &exchange->err);
}

static bool refuse(struct exchange *exchange)
{
    reply_finish(&exchange->reply);
    exchange->desc->refuse(exchange->desc->context, &exchange->request, &exchange->err,
                           &exchange->reply);
    return reply_send(exchange);
}

/* Copied, since libmicrohttpd may reuse its own before it reports the request's end. */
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
    exchange_start_transfer(exchange);
    if (desc->begin)
        desc->begin(desc->context, request);
    bool admitted = exchange->err.code == ERR_NONE &&
                    desc->admit(desc->context, request, &exchange->limit, &exchange->err) &&
                    check_size(exchange, declared) && begin_body(exchange, declared);
    if (admitted)
        return true;
    error_record(&exchange->err, ERR_INTERNAL, "the request was refused without a reason");
    /* A reply at this point costs the connection, so one with no body to avoid comes later. */
    exchange->body_unread = request->has_body;
    return !request->has_body || refuse(exchange);
}

static bool move_to_disk(struct exchange *exchange)
{
    struct blob *body = &exchange->request.body, memory = *body;
    *body = (struct blob){0};
    exchange->backing = BLOB_ON_DISK;
    bool ok = blob_seal(&memory, &exchange->err) &&
              blob_begin(body, BLOB_ON_DISK, &exchange->err) &&
              blob_write(body, memory.data, memory.size, &exchange->err);
    blob_finish(&memory);
    return ok;
}

static bool store(struct exchange *exchange, const void *data, size_t size)
{
    uint64_t total = exchange->request.body.size + size;
    bool outgrown = exchange->backing == BLOB_IN_MEMORY && total > MEMORY_BODY_BYTES;
    return check_size(exchange, total) && reserve(exchange, total) &&
           (!outgrown || move_to_disk(exchange)) &&
           blob_write(&exchange->request.body, data, size, &exchange->err);
}

bool exchange_receive(struct exchange *exchange, const void *data, size_t size)
{
    exchange->outcome.bytes_in += size;
    watched_extend(exchange->watched, exchange_allowance_ms(exchange, size));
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
    watched_pause(exchange->watched);
    bool handled = exchange->err.code == ERR_NONE &&
                   (request->body.data || blob_seal(&request->body, &exchange->err)) &&
                   desc->handle(desc->context, request, &exchange->reply, &exchange->err);
    return handled ? reply_send(exchange) : refuse(exchange);
}

static void explain_break(struct exchange *exchange, enum MHD_RequestTerminationCode reason)
{
    struct error *err = &exchange->err;
    if (watched_cut(exchange->watched) == CUT_LATE)
        error_record(err, ERR_TOO_SLOW, "the client was slower than --min-rate-kb");
    else if (watched_cut(exchange->watched) == CUT_SILENT)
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
        explain_break(exchange, reason);
    if (!outcome->status)
        outcome->status = error_status(exchange->err.code);
    outcome->err = &exchange->err;
    outcome->duration_ms = clock_now_ms() - exchange->request.started_ms;

    /* Whoever learns of the end finds the request's place and bytes free. */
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
    struct pollfd watch = {.fd = socket, .events = POLLIN};
    char dropped[65536];
    shutdown(socket, SHUT_WR);
    while (clock_now_ms() < deadline_ms && poll(&watch, 1, DROP_PAUSE_MS) > 0)
        if (recv(socket, dropped, sizeof dropped, MSG_DONTWAIT) <= 0)
            break;
}

void exchange_destroy(struct exchange *exchange)
{
    const struct http_limits *limits = &exchange->desc->limits;
    /* The next request's first line may come after a pause. */
    watched_allow(exchange->watched,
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
