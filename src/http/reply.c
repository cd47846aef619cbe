#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "http/exchange.h"

/* The stretch that libmicrohttpd asks for when it cannot send chunks. */
enum { STREAM_BLOCK_BYTES = 64 * 1024 };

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
    double left_ms = watched_pause(exchange->watched);
    bool ok = !stream->read || stream->read(stream->context, &exchange->pending);
    watched_allow(exchange->watched, left_ms);
    if (!ok && exchange->is_http_1_0)
        reset_connection(exchange->socket);
    return ok;
}

static void count_sent(struct exchange *exchange, size_t size)
{
    exchange->outcome.bytes_out += size;
    watched_extend(exchange->watched, exchange_allowance_ms(exchange, size));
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

/* A 304 may state no length but that of the body it stands for. */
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

bool reply_send(struct exchange *exchange)
{
    const struct http_desc *desc = exchange->desc;
    bool is_head = !strcmp(exchange->request.method, "HEAD");
    if (desc->amend)
        desc->amend(desc->context, &exchange->request, &exchange->reply);
    exchange_start_transfer(exchange);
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

void reply_finish(struct http_reply *reply)
{
    if (reply->stream.close)
        reply->stream.close(reply->stream.context);
    buffer_finish(&reply->headers);
    buffer_finish(&reply->text);
    blob_finish(&reply->blob);
    *reply = (struct http_reply){0};
}
