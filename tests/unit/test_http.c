#include "unit.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "http/http.h"

#define KEEP_ALIVE " HTTP/1.1\r\nHost: localhost\r\n"
#define CLOSE KEEP_ALIVE "Connection: close\r\n"

static struct http_server *server;
static atomic_int reads, closes;
static struct buffer received;
static char megabyte[MIB];

static bool admit(void *context, const struct http_request *request, struct http_body_limit *limit,
                  struct error *err)
{
    (void)context;
    *limit = (struct http_body_limit){strcmp(request->path, "/large") ? 10 : 100 * MIB, "--max"};
    return strcmp(request->path, "/locked") != 0 || fail(err, ERR_UNAUTHORIZED, "locked");
}

static bool read_stream(void *context, struct buffer *out)
{
    const struct http_request *request = context;
    if (reads++ > 0)
        return !strstr(request->path, "broken");
    if (strstr(request->path, "slow"))
        usleep(1300 * 1000);
    buffer_printf(out, "piece");
    return true;
}

static void close_stream(void *context)
{
    (void)context;
    closes++;
}

static bool handle(void *context, const struct http_request *request, struct http_reply *reply,
                   struct error *err)
{
    (void)context;
    reply->status = 200;
    http_reply_header(reply, "Path", "%s", request->path);
    if (strstr(request->path, "stream")) {
        reply->stream = (struct http_stream){read_stream, close_stream, (void *)request};
        return !strstr(request->path, "refused") || fail(err, ERR_LIMIT, "refused");
    }
    for (size_t i = 0; i < request->query_count; i++)
        buffer_printf(&reply->text, "[%s|%s]", request->query[i].name, request->query[i].value);
    bool in_memory = request->body.fd && fcntl(request->body.fd, F_GET_SEALS) > F_SEAL_SEAL;
    buffer_printf(&reply->text, "%zu %s <%.*s>", request->body.size, in_memory ? "memory" : "other",
                  (int)MIN(request->body.size, 10), request->body.data);
    return true;
}

static void refuse(void *context, const struct http_request *request, const struct error *err,
                   struct http_reply *reply)
{
    (void)context;
    (void)request;
    reply->status = error_status(err->code);
    buffer_printf(&reply->text, "%s: %s", error_wire_code(err->code), err->detail);
}

static int start(void **state)
{
    (void)state;
    struct error err = {0};
    reads = closes = 0;
    server = http_server_create(&(struct http_desc){.listen = "127.0.0.1:0",
                                                    .limits = {.max_connections = 16,
                                                               .idle_timeout_s = 1,
                                                               .header_timeout_s = 60,
                                                               .max_inflight_mb = 1024},
                                                    .admit = admit,
                                                    .handle = handle,
                                                    .refuse = refuse},
                                &err);
    return server && http_server_start(server, &err) ? 0 : -1;
}

static int stop(void **state)
{
    (void)state;
    http_server_destroy(server);
    server = NULL;
    buffer_finish(&received);
    return 0;
}

static void send_all(int fd, const char *data, size_t size)
{
    assert_int_equal(send(fd, data, size, MSG_NOSIGNAL), size);
}

static int send_request(const char *text)
{
    long port = strtol(strchr(http_server_address(server), ':') + 1, NULL, 10);
    struct sockaddr_in to = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&to, sizeof to), 0);
    send_all(fd, text, strlen(text));
    return fd;
}

/* Reads to the end of the connection. False when that is a reset. */
static bool receive(int fd)
{
    ssize_t size;
    received.size = 0;
    while ((size = read(fd, buffer_reserve(&received, 4096), 4096)) > 0)
        received.size += (size_t)size;
    buffer_append(&received, "", 1);
    close(fd);
    return size == 0;
}

static bool has_received(const char *text)
{
    return strstr((char *)received.data, text);
}

static void expect(int fd, const char *text)
{
    assert_true(receive(fd));
    if (!has_received(text))
        assert_string_equal((char *)received.data, text);
}

static void answers_each_request(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"GET /?a=1%2C2&flag&&b=x+y&" CLOSE "\r\n", "\r\n\r\n[a|1,2][flag|][b|x y]0 other <>"},
        {"GET /a%0D%0Ab:%C3%A9" CLOSE "\r\n", "Path: /a%0D%0Ab:%C3%A9\r\n"},
        {"GET /a%00b" CLOSE "\r\n", "bad_request"},
        {"GET /?a=%00" CLOSE "\r\n", "bad_request"},
        {"GET /locked" KEEP_ALIVE "\r\nGET /next" CLOSE "\r\n", "Path: /next"},
        {"PUT /" CLOSE "\r\n", "0 memory <>"},
        {"PUT /" CLOSE "Content-Length: 10\r\n\r\n0123456789", "10 memory <0123456789>"},
        {"PUT /" CLOSE "Content-Length: 11\r\n\r\n", "10 bytes; send less, or raise --max"},
        {"PUT /" CLOSE "Content-Length: 11\r\nExpect: 100-continue\r\n\r\n", "HTTP/1.1 413"},
        {"PUT /" CLOSE "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n", "<abc>"},
        {"PUT /" CLOSE "Transfer-Encoding: chunked\r\n\r\n6\r\nabcdef\r\n5\r\nghijk\r\n0\r\n\r\n",
         "body_too_large"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect(send_request(cases[i][0]), cases[i][1]);
}

static void a_client_that_keeps_sending_reads_its_refusal(void **state)
{
    (void)state;
    int fd = send_request("PUT /" CLOSE "Content-Length: 33554432\r\n\r\n");
    for (int i = 0; i < 32; i++)
        send_all(fd, megabyte, MIB);
    expect(fd, "body_too_large");
}

static void a_large_chunked_body_moves_to_disk(void **state)
{
    (void)state;
    int fd = send_request("PUT /large" CLOSE "Transfer-Encoding: chunked\r\n\r\n2\r\nab");
    for (int i = 0; i < 64; i++) {
        send_all(fd, "\r\n100000\r\n", 10);
        send_all(fd, megabyte, MIB);
    }
    send_all(fd, "\r\n0\r\n\r\n", 7);
    expect(fd, "67108866 other <ab>");
}

static void only_a_whole_stream_looks_whole(void **state)
{
    expect(send_request("GET /stream" CLOSE "\r\n"), "5\r\npiece\r\n0\r\n\r\n");
    reads = 0;
    expect(send_request("GET /broken-stream" CLOSE "\r\n"), "5\r\npiece\r\n");
    assert_false(has_received("\r\n0\r\n"));
    reads = 0;
    assert_false(receive(send_request("GET /broken-stream HTTP/1.0\r\n\r\n")));
    stop(state);
    assert_int_equal(closes, 3);
}

static void an_unsent_stream_is_closed_unread(void **state)
{
    expect(send_request("HEAD /stream" KEEP_ALIVE "\r\n"), "HTTP/1.1 200");
    assert_string_equal(strstr((char *)received.data, "\r\n\r\n"), "\r\n\r\n");
    expect(send_request("GET /refused-stream" CLOSE "\r\n"), "limit_exceeded");
    assert_false(has_received("Path:"));
    stop(state);
    assert_int_equal(reads, 0);
    assert_int_equal(closes, 2);
}

static void a_slow_stream_outlasts_the_idle_timeout_and_a_drain(void **state)
{
    (void)state;
    int fd = send_request("GET /slow-stream" KEEP_ALIVE "\r\nGET /next" CLOSE "\r\n");
    while (reads == 0)
        usleep(1000);
    http_server_drain(server, 60000);
    assert_int_equal(closes, 1);
    expect(fd, "piece\r\n0\r\n\r\nHTTP/1.1 503");
    assert_true(has_received("shutting_down"));
}

static void a_bad_or_taken_address_is_named(void **state)
{
    (void)state;
    assert_true(http_server_is_loopback(server));
    const char *bad[] = {"8080",
                         ":8080",
                         "127.0.0.1:",
                         "127.0.0.1:65536",
                         "127.0.0.1:http",
                         "::1:0",
                         http_server_address(server)};
    for (size_t i = 0; i < LENGTH(bad); i++) {
        struct error err = {0};
        assert_null(http_server_create(&(struct http_desc){.listen = bad[i]}, &err));
        assert_non_null(strstr(err.detail, bad[i]));
    }
}

#define SERVED(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SERVED(answers_each_request),
        SERVED(a_client_that_keeps_sending_reads_its_refusal),
        SERVED(a_large_chunked_body_moves_to_disk),
        SERVED(only_a_whole_stream_looks_whole),
        SERVED(an_unsent_stream_is_closed_unread),
        SERVED(a_slow_stream_outlasts_the_idle_timeout_and_a_drain),
        SERVED(a_bad_or_taken_address_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
